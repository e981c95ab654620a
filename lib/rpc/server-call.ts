// One gRPC call, on its HTTP/2 stream. grpc-js's server puts two more streams and a promise in each message's way,
// has one size limit for all callers, and never resets a stream.
import { constants, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import { decode, encode } from '../protocol/codec.ts';
import type { Reason } from '../protocol/messages.ts';
import type { Method } from './definitions.ts';
import { framed, MessageSplitter } from './framing.ts';
import { CallFailure, Status, trailersOf } from './status.ts';

/** Time for a peer to take its answer and end its own side. */
const LINGER_MS = 1000;

const MS_OF_UNIT: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const HEADERS = {
  ':status': 200,
  'content-type': 'application/grpc+proto',
  'grpc-accept-encoding': 'identity,deflate,gzip',
};

/** Ends a call that has been told nothing yet. */
export function refuse(stream: ServerHttp2Stream, failure: Reason | CallFailure | undefined): void {
  stream.respond({ ...HEADERS, ...trailersOf(failure) }, { endStream: true });
  dismiss(stream);
}

function dismiss(stream: ServerHttp2Stream): void {
  if (stream.readableEnded) return;
  stream.resume();
  setTimeout(() => stream.close(), LINGER_MS).unref();
}

export interface Requests<Request> {
  message(request: Request): void;
  /** The caller has ended its side. */
  end(): void;
}

export class ServerCall<Request = unknown, Response = unknown> {
  private hasEnded = false;
  private isPaused = false;
  /** Undefined once they have been called. */
  private overListeners: (() => void)[] | undefined = [];
  private readOn = () => {};

  constructor(
    private readonly stream: ServerHttp2Stream,
    private readonly headers: IncomingHttpHeaders,
    readonly method: Method,
  ) {
    stream.on('close', () => this.over());
  }

  get isOpen(): boolean {
    return !this.hasEnded && !this.stream.closed && !this.stream.destroyed;
  }

  /** Follows every ending, once the answer has left or the caller has. */
  whenOver(listener: () => void): void {
    if (this.overListeners) this.overListeners.push(listener);
    else listener();
  }

  /** Ends the call when its `grpc-timeout` has passed, or at once if that cannot be read. */
  keepDeadline(): void {
    const timeout = this.headers['grpc-timeout']?.toString();
    if (timeout === undefined) return;
    const [, count, unit = ''] = /^(\d+)(.)$/.exec(timeout) ?? [];
    const timeoutMs = Number(count) * (MS_OF_UNIT[unit] ?? Number.NaN);
    if (Number.isNaN(timeoutMs)) {
      this.end(new CallFailure(Status.INTERNAL, 'grpc-timeout must be digits and one of the units H, M, S, m, u, n'));
    } else if (timeoutMs <= LONGEST_TIMER_MS) {
      const timer = setTimeout(() => this.expire(), timeoutMs).unref();
      this.whenOver(() => clearTimeout(timer));
    }
  }

  whenDrained(listener: () => void): void {
    this.stream.on('drain', listener);
  }

  /** Until this is called, HTTP/2's window holds the caller back. */
  read(mostBytes: number, requests: Requests<Request>): void {
    const { stream } = this;
    const splitter = new MessageSplitter(mostBytes, this.headers['grpc-encoding']?.toString());
    this.readOn = () => {
      while (!this.isPaused && !this.hasEnded) {
        const request = this.nextFrom(splitter);
        if (request === undefined) break;
        requests.message(request);
      }
      if (!stream.readableEnded || this.isPaused || !this.isOpen) return;
      this.readOn = () => {};
      if (splitter.hasUnreadBytes) this.end(new CallFailure(Status.INTERNAL, 'The request ends within a message'));
      else requests.end();
    };
    stream.on('end', () => this.readOn());
    stream.on('data', (chunk: Buffer) => {
      if (this.hasEnded) return;
      splitter.push(chunk);
      this.readOn();
    });
  }

  /** No further request is handed over until `work` is done. */
  async pauseFor(work: Promise<void>): Promise<void> {
    this.isPaused = true;
    this.stream.pause();
    await work;
    this.isPaused = false;
    this.stream.resume();
    this.readOn();
  }

  /** False asks the writer to wait for `whenDrained`. */
  write(response: Response, sent?: () => void): boolean {
    const { stream } = this;
    const bytes = this.isOpen && this.bytesOf(response);
    if (!bytes) return false;
    if (!stream.headersSent) stream.respond(HEADERS, { waitForTrailers: true });
    return stream.write(bytes, sent);
  }

  /** Resolves once the response has left or the call is over, so that a stalled reader has one response held for it. */
  send(response: Response): Promise<void> {
    return new Promise((resolve) => {
      const done = () => {
        this.stream.off('close', done);
        resolve();
      };
      this.stream.on('close', done);
      this.write(response, done);
      if (!this.isOpen) done();
    });
  }

  end(failure?: Reason | CallFailure): void {
    const { stream } = this;
    if (!this.isOpen) return;
    this.hasEnded = true;
    if (!stream.headersSent) {
      refuse(stream, failure);
      process.nextTick(() => this.over());
      return;
    }
    stream.once('wantTrailers', () => {
      stream.sendTrailers(trailersOf(failure));
      dismiss(stream);
      this.over();
    });
    stream.end();
  }

  private expire(): void {
    this.end(new CallFailure(Status.DEADLINE_EXCEEDED, 'Deadline exceeded'));
    // The trailers wait behind whatever a stalled reader has not taken.
    setTimeout(() => this.stream.close(constants.NGHTTP2_CANCEL), LINGER_MS).unref();
  }

  private nextFrom(splitter: MessageSplitter): Request | undefined {
    try {
      const bytes = splitter.next();
      return bytes && (decode(this.method.requestType, bytes) as Request);
    } catch (error) {
      this.end(error instanceof CallFailure ? error : new CallFailure(Status.INTERNAL, 'Error deserializing request'));
      return undefined;
    }
  }

  private bytesOf(response: Response): Buffer | undefined {
    try {
      return framed(encode(this.method.responseType, response));
    } catch {
      this.end(new CallFailure(Status.INTERNAL, 'Error serializing response'));
      return undefined;
    }
  }

  private over(): void {
    const listeners = this.overListeners ?? [];
    this.overListeners = undefined;
    for (const listener of listeners) listener();
  }
}
