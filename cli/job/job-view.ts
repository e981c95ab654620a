// Shows a running job: its tasks' output, its progress, its failed attempts and why it waits.
import type { JobListener } from '../../client/follow.ts';
import type { OutputFile } from '../../client/follow-output.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import type { ApplicationReport, ContainerReport, JobEvent, JobProgress, Reason } from '../../lib/protocol/messages.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { counted } from '../../lib/reasons/wording.ts';
import { type Destination, LineWriter, type Terminal } from './terminal.ts';

/** A shorter wait is part of normal scheduling. */
const NOTABLE_WAIT_MS = 500;
const FIRST_PROGRESS_MS = 2000;
const PROGRESS_EVERY_MS = 10_000;
const LONGEST_DETAIL = 200;

export interface ViewOptions {
  /** Where tasks' stdout goes. */
  stdout: Destination;
  /** Whether a line for that destination begins with its task's index. */
  isPrefixed(destination: Destination): boolean;
}

export class JobView implements JobListener {
  private readonly writers = new Map<string, Record<OutputFile, LineWriter>>();
  private readonly nodesWithLoss = new Set<string>();
  private application: ApplicationReport | undefined;
  /** When each of the present reasons was first seen, by code. */
  private waitingSinceMs = new Map<string, number>();
  private toldCodes = new Set<string>();
  private toldProgress = '';
  private nextProgressMs: number;

  constructor(
    private readonly terminal: Terminal,
    private readonly options: ViewOptions,
    private readonly now: () => number,
  ) {
    this.nextProgressMs = now() + FIRST_PROGRESS_MS;
  }

  report(application: ApplicationReport): void {
    const known = this.application?.attempts.length ?? 1;
    for (const { id, diagnostics } of application.attempts.slice(Math.max(known, 1) - 1, -1)) {
      this.terminal.say(`The AppMaster (${id}) ended, and another takes over${detailOf(diagnostics)}`);
    }
    this.application = application;
    const since = (code: string) => this.waitingSinceMs.get(code) ?? this.now();
    this.waitingSinceMs = new Map(application.reasons.map(({ code }) => [code, since(code)]));
  }

  event({ kind, task, taskAttemptId, node, exitStatus, message }: JobEvent): void {
    if (kind === 'NODE_LISTED' || kind === 'NODE_RELEASED') this.terminal.say(message);
    if (kind !== 'ATTEMPT_FAILED' && kind !== 'ATTEMPT_KILLED') return;
    const attempt = (parseTaskAttemptId(taskAttemptId)?.attempt ?? 0) + 1;
    const how = kind === 'ATTEMPT_FAILED' ? `failed on ${node} with exit code ${exitStatus}` : `was stopped on ${node}`;
    const onlyRepeatsCode = message.trimEnd().endsWith(`exit code ${exitStatus}.`);
    this.terminal.say(`Task ${task}, attempt ${attempt}, ${how}${detailOf(onlyRepeatsCode ? '' : message)}`);
  }

  output(container: ContainerReport, file: OutputFile, data: Buffer): Promise<void> {
    const writers = this.writers.get(container.id) ?? {
      stdout: this.writerFor(container, this.options.stdout),
      stderr: this.writerFor(container, this.terminal.error),
    };
    this.writers.set(container.id, writers);
    return writers[file].write(data);
  }

  async outputEnded({ id, node }: ContainerReport, loss: Reason | undefined): Promise<void> {
    for (const writer of Object.values(this.writers.get(id) ?? {})) await writer.flush();
    this.writers.delete(id);
    if (!loss || this.nodesWithLoss.has(node)) return;
    this.nodesWithLoss.add(node);
    this.terminal.say(explain({ code: 'OUTPUT_INCOMPLETE', node, containerId: id, detail: loss.message }).message);
  }

  /** Call a few times a second. */
  refresh(): void {
    if (!this.application) return;
    this.tellReasons(this.application.reasons);
    const progress = describeProgress(this.application.progress);
    if (this.terminal.error.isTTY) this.terminal.showStatus(progress || 'Starting');
    else if (progress !== this.toldProgress && progress !== '' && this.now() >= this.nextProgressMs) {
      this.terminal.say(progress);
      this.toldProgress = progress;
      this.nextProgressMs = this.now() + PROGRESS_EVERY_MS;
    }
  }

  private tellReasons(reasons: readonly Reason[]): void {
    const notable = reasons.filter(({ code }) => this.now() - (this.waitingSinceMs.get(code) ?? 0) >= NOTABLE_WAIT_MS);
    const news = notable.filter(({ code }) => !this.toldCodes.has(code));
    if (news.length === 0) return;
    for (const { message } of news) this.terminal.say(`Waiting: ${message}`);
    this.toldCodes = new Set(notable.map(({ code }) => code));
  }

  private writerFor({ tag, id }: ContainerReport, destination: Destination): LineWriter {
    const prefix = this.options.isPrefixed(destination) ? `[${parseTaskAttemptId(tag)?.task ?? id}] ` : '';
    return new LineWriter(this.terminal, destination, prefix);
  }
}

/** Empty until the AppMaster has counted its tasks. */
export function describeProgress(progress: JobProgress | undefined): string {
  if (!progress?.total) return '';
  const { succeeded, total, running, failed } = progress;
  const others = [running > 0 ? `, ${running} running` : '', failed > 0 ? `, ${failed} failed` : ''];
  return `${succeeded} of ${counted(total, 'task')} succeeded${others.join('')}`;
}

/** The last line of a container's diagnostics is the last of its stderr, if it wrote any. */
function detailOf(diagnostics: string): string {
  const line = diagnostics.trim().split('\n').at(-1) ?? '';
  return line === '' ? '.' : `: ${line.length > LONGEST_DETAIL ? `${line.slice(0, LONGEST_DETAIL)}…` : line}`;
}
