import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';

const LONGEST_WAIT_MS = 60_000;

/** A program that can be started again with the same arguments. */
export class Daemon {
  /** Both of its outputs, over all of its runs. */
  output = '';
  private child: ChildProcess | undefined;
  private exited: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly program: string,
    private readonly args: readonly string[],
    private readonly options: { cwd: string; env: NodeJS.ProcessEnv },
  ) {}

  get isRunning(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  start(...moreArgs: string[]): void {
    const child = spawn(this.program, [...this.args, ...moreArgs], { ...this.options, stdio: 'pipe' });
    const note = (text: unknown) => {
      this.output += text;
    };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', note);
    this.child = child;
    this.exited = once(child, 'exit').catch(note);
  }

  signal(signal: NodeJS.Signals): void {
    if (this.isRunning) this.child?.kill(signal);
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.signal(signal);
    this.signal('SIGCONT');
    await this.exited;
  }
}

/** Resolves to the first answer that is neither empty nor a rejection. */
export async function until<Answer>(what: string, ask: () => Promise<Answer | undefined | false>): Promise<Answer> {
  const deadlineMs = Date.now() + LONGEST_WAIT_MS;
  while (Date.now() < deadlineMs) {
    const answer = await ask().catch(() => undefined);
    if (answer) return answer;
    await setTimeout(25);
  }
  throw new Error(`Waited in vain for ${what}.`);
}
