import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Missing } from '../measure.ts';

const KEPT_CHARACTERS = 1500;
/** Several times what the slowest request takes. A peer that hangs must not hold up the suite for good. */
const PATIENCE_MS = 15 * 60_000;

/** Lines to and from a peer's process. If it ends unasked, or never answers, the peer is missing. */
export class Conversation {
  private readonly lines: AsyncIterator<string>;
  private readonly closed: Promise<void>;
  private complaints = '';

  constructor(
    private readonly peer: ChildProcessWithoutNullStreams,
    private readonly patienceMs = PATIENCE_MS,
  ) {
    peer.stderr.setEncoding('utf8').on('data', (text: string) => this.complain(text));
    peer.on('error', ({ message }) => this.complain(`${message}. A peer needs Linux, with user namespaces.`));
    // One that has died says so by its missing answer.
    peer.stdin.on('error', () => {});
    this.closed = new Promise((resolve) => peer.once('close', () => resolve()));
    this.lines = createInterface(peer.stdout)[Symbol.asyncIterator]();
  }

  say(line: string): void {
    this.peer.stdin.write(`${line}\n`);
  }

  /** The next line that matches. A peer may print others, such as HyperQueue's banner. */
  async hear(answer: RegExp): Promise<string> {
    const impatience = setTimeout(() => {
      this.complain(`\nIt gave no answer in ${this.patienceMs / 1000} s.`);
      void this.stop();
    }, this.patienceMs);
    try {
      for (;;) {
        const line = await Promise.race([this.lines.next(), this.closed]);
        if (!line || line.done) break;
        if (answer.test(line.value)) return line.value;
      }
      await this.closed;
      throw new Missing(this.complaints.trim() || 'It ended without a word.');
    } finally {
      clearTimeout(impatience);
    }
  }

  stop(): Promise<void> {
    this.peer.kill('SIGKILL');
    return this.closed;
  }

  private complain(text: string): void {
    this.complaints = (this.complaints + text).slice(-KEPT_CHARACTERS);
  }
}
