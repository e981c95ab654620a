// Shares stdout and stderr between many tasks' output, messages and a live progress line.

import type { Writable } from 'node:stream';
import { printableLines } from '../../lib/reasons/wording.ts';

/** A longer line is passed on in pieces. */
const LONGEST_LINE_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;
const ERASE_LINE = '\r\x1b[K';

export type Destination = Writable & { isTTY?: boolean; columns?: number };

export class Terminal {
  /** The writer whose unfinished line ends each destination. */
  private readonly openLines = new Map<Destination, object>();
  private written = Promise.resolve();
  private status = '';

  constructor(
    readonly out: Destination,
    readonly error: Destination,
  ) {}

  /** Starts on a fresh line, unless `writer` is continuing its own. Resolves once the bytes are taken. */
  write(destination: Destination, writer: object, bytes: Buffer, prefix = ''): Promise<void> {
    // On a terminal the two destinations share one cursor.
    const screen = destination.isTTY && this.error.isTTY ? this.error : destination;
    const opener = this.openLines.get(screen);
    if (screen === this.error) this.showStatus('');
    if (opener && opener !== writer) this.send(destination, '\n');
    this.send(destination, prefix ? prefixed(bytes, prefix, opener === writer) : bytes);
    if (bytes.at(-1) === NEWLINE) this.openLines.delete(screen);
    else this.openLines.set(screen, writer);
    return this.written;
  }

  say(message: string): void {
    void this.write(this.error, this, Buffer.from(`${printableLines(message)}\n`));
  }

  /** Only for a terminal. The next write erases it. */
  showStatus(text: string): void {
    if (text === this.status) return;
    if (this.openLines.delete(this.error)) this.send(this.error, '\n');
    this.status = text;
    // A line that wraps could not be erased.
    this.send(this.error, ERASE_LINE + text.slice(0, (this.error.columns || 80) - 1));
  }

  flushed(): Promise<void> {
    return this.written;
  }

  /** One write at a time, because both destinations may be the same pipe. A closed one swallows the rest. */
  private send(destination: Destination, data: Buffer | string): void {
    this.written = this.written.then(() => new Promise((resolve) => destination.write(data, () => resolve())));
  }
}

/** Holds back one file's unfinished line, so that no other task's output lands inside it. */
export class LineWriter {
  private held: Buffer[] = [];
  private heldBytes = 0;

  constructor(
    private readonly terminal: Terminal,
    private readonly destination: Destination,
    private readonly prefix: string,
  ) {}

  async write(data: Buffer): Promise<void> {
    const end = data.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      this.hold(data.subarray(0, end));
      await this.flush();
    }
    // A copy, or a few bytes would keep the whole chunk alive.
    this.hold(Buffer.from(data.subarray(end)));
    if (this.heldBytes >= LONGEST_LINE_BYTES) await this.flush();
  }

  async flush(): Promise<void> {
    const bytes = Buffer.concat(this.held);
    this.held = [];
    this.heldBytes = 0;
    if (bytes.length > 0) await this.terminal.write(this.destination, this, bytes, this.prefix);
  }

  private hold(bytes: Buffer): void {
    this.held.push(bytes);
    this.heldBytes += bytes.length;
  }
}

function prefixed(bytes: Buffer, prefix: string, continues: boolean): Buffer {
  // Latin-1 maps every byte to itself.
  const lines = bytes.toString('latin1').replace(/\n(?!$)/g, `\n${prefix}`);
  return Buffer.from(continues ? lines : prefix + lines, 'latin1');
}
