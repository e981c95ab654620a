// Shows a running job: its tasks' output, its progress, its failed attempts and why it waits.
import type { JobListener } from '../../client/follow.ts';
import type { OutputFile } from '../../client/follow-output.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import type { ApplicationReport, ContainerReport, JobEvent, JobProgress, Reason } from '../../lib/protocol/messages.ts';
import { splitStderr } from '../../lib/reasons/diagnostics.ts';
import { describeEvent, describeMasterEnd } from '../../lib/reasons/job-events.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { isFallback } from '../reports/storage.ts';
import { type Destination, LineWriter, type Terminal } from './terminal.ts';

/** A shorter wait is part of normal scheduling. */
const NOTABLE_WAIT_MS = 500;
const TOLD_EVENTS = new Set<JobEvent['kind']>([
  'ATTEMPT_FAILED',
  'ATTEMPT_KILLED',
  'NODE_LISTED',
  'NODE_RELEASED',
  'NODE_ON_TRIAL',
  'LAST_ATTEMPT_HELD',
  'NODE_BLAMED',
]);

export interface ProgressStyle {
  /** Empty while there is nothing to say. */
  describe(progress: JobProgress | undefined): string;
  /** Where there is no terminal, when the first line may come, and how often another. */
  firstMs: number;
  everyMs: number;
  /** Whether the final progress gets a line too. */
  showsLast: boolean;
}

export interface ViewOptions {
  progress: ProgressStyle;
  /** Whether tasks' output is shown at all. */
  showsOutput: boolean;
  /** Where tasks' stdout goes. */
  stdout: Destination;
  /** Whether a line for that destination begins with its task's index. */
  isPrefixed(destination: Destination): boolean;
}

export class JobView implements JobListener {
  /** The JOB_FINISHED event, once it has come. */
  ending: JobEvent | undefined;
  private readonly writers = new Map<string, Record<OutputFile, LineWriter>>();
  private readonly nodesWithLoss = new Set<string>();
  private readonly toldFallbacks = new Set<string>();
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
    this.nextProgressMs = now() + options.progress.firstMs;
  }

  get wantsOutput(): boolean {
    return this.options.showsOutput;
  }

  /** Whether all that the tasks wrote has been passed on. */
  get showsAllOutput(): boolean {
    return this.wantsOutput && this.nodesWithLoss.size === 0;
  }

  report(application: ApplicationReport): void {
    const known = this.application?.attempts.length ?? 1;
    for (const attempt of application.attempts.slice(Math.max(known, 1) - 1, -1)) {
      this.terminal.say(`${describeMasterEnd(attempt)}\nAnother takes over.`);
    }
    this.application = application;
    const since = (code: string) => this.waitingSinceMs.get(code) ?? this.now();
    this.waitingSinceMs = new Map(application.reasons.map(({ code }) => [code, since(code)]));
  }

  container({ id, node, isAppMaster, localStorage, logStorage }: ContainerReport): void {
    for (const [use, choice] of Object.entries({ work: localStorage, log: logStorage })) {
      if (isAppMaster || !choice?.asked || !isFallback(choice) || this.toldFallbacks.has(use)) continue;
      this.toldFallbacks.add(use);
      const facts = { containerId: id, node, use, asked: choice.asked.type, given: choice.given };
      this.terminal.say(explain({ code: 'STORAGE_FELL_BACK', ...facts }).message);
    }
  }

  event(event: JobEvent): void {
    if (event.kind === 'JOB_FINISHED') this.ending = event;
    if (!TOLD_EVENTS.has(event.kind)) return;
    const message = this.showsAllOutput ? splitStderr(event.message).rest : event.message;
    // The node names the disk first, and the description has only the task's last words.
    const [disk = '', ...rest] = event.exitStatus === ExitStatus.DISKS_FAILED ? message.trim().split('\n') : [];
    const description = describeEvent({ ...event, message }, this.application?.type);
    this.terminal.say(rest.length > 0 ? `${description}\n${disk}` : description);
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
    this.tellReasons(this.application);
    const progress = this.options.progress.describe(this.application.progress);
    if (this.terminal.error.isTTY) this.terminal.showStatus(progress || 'Starting');
    else if (progress !== this.toldProgress && progress !== '' && this.now() >= this.nextProgressMs) {
      this.terminal.say(progress);
      this.toldProgress = progress;
      this.nextProgressMs = this.now() + this.options.progress.everyMs;
    }
  }

  finish(): void {
    this.terminal.showStatus('');
    const { describe, showsLast } = this.options.progress;
    const progress = describe(this.application?.progress);
    if (showsLast && progress !== this.toldProgress) this.terminal.say(progress);
  }

  private tellReasons({ id, reasons }: ApplicationReport): void {
    const notable = reasons.filter(({ code }) => this.now() - (this.waitingSinceMs.get(code) ?? 0) >= NOTABLE_WAIT_MS);
    const news = notable.filter(({ code }) => !this.toldCodes.has(code));
    if (news.length === 0) return;
    for (const { message } of news) this.terminal.say(`Waiting: ${firstSentence(message)}`);
    if (this.toldCodes.size === 0) this.terminal.say(`For the cause and the remedy: heddle explain ${id}`);
    this.toldCodes = new Set(notable.map(({ code }) => code));
  }

  private writerFor({ tag, id }: ContainerReport, destination: Destination): LineWriter {
    const prefix = this.options.isPrefixed(destination) ? `[${parseTaskAttemptId(tag)?.task ?? id}] ` : '';
    return new LineWriter(this.terminal, destination, prefix);
  }
}
