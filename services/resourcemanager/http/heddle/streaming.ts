// An answer that goes on for as long as there is more to say, at the pace of its reader.
import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';

export class StreamedReply {
  /** Aborted once the reader has gone, or the answer has ended. */
  readonly over: AbortSignal;
  private readonly ending = new AbortController();
  private readonly response: ServerResponse;
  private drained: Promise<unknown> | undefined;

  constructor(reply: FastifyReply, headers: OutgoingHttpHeaders) {
    this.over = this.ending.signal;
    this.response = reply.hijack().raw;
    if (this.response.destroyed) this.ending.abort();
    this.response.once('close', () => this.ending.abort());
    // The last asks a proxy not to hold the bytes back.
    const usual = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff', 'x-accel-buffering': 'no' };
    this.response.writeHead(200, { ...usual, ...headers }).flushHeaders();
  }

  /** Resolves once there is room for more, so a sender that waits holds one piece however slow the reader is. */
  async send(piece: Uint8Array): Promise<void> {
    if (this.over.aborted || this.response.write(piece)) return;
    this.drained ??= once(this.response, 'drain', { signal: this.over })
      .catch(() => {})
      .finally(() => {
        this.drained = undefined;
      });
    await this.drained;
  }

  end(): void {
    this.ending.abort();
    this.response.end();
  }

  /** Tells the reader that what it got is not the whole. */
  cut(): void {
    this.response.destroy();
  }
}
