// Shows a running job: its tasks' output, its progress, its failed attempts and why it waits.
import type { JobListener } from '../../client/follow.ts';
import type { OutputFile } from '../../client/follow-output.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import type { ApplicationReport, ContainerReport, JobEvent, JobProgress, Reason } from '../../lib/protocol/messages.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { counted } from '../../lib/reasons/wording.ts';
import { describeEvent, describeMasterEnd } from '../reports/events.ts';
import { isFallback } from '../reports/storage.ts';
import { type Destination, LineWriter, type Terminal } from './terminal.ts';

/** A shorter wait is part of normal scheduling. */
const NOTABLE_WAIT_MS = 500;
const FIRST_PROGRESS_MS = 2000;
const PROGRESS_EVERY_MS = 10_000;
const TOLD_EVENTS = new Set<JobEvent['kind']>([
  'ATTEMPT_FAILED',
  'ATTEMPT_KILLED',
  'NODE_LISTED',
  'NODE_RELEASED',
  'NODE_ON_TRIAL',
  'LAST_ATTEMPT_HELD',
  'NODE_BLAMED',
]);

export interface ViewOptions {
  /** Where tasks' stdout goes. */
  stdout: Destination;
  /** Whether a line for that destination begins with its task's index. */
  isPrefixed(destination: Destination): boolean;
}

export class JobView implements JobListener {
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
    this.nextProgressMs = now() + FIRST_PROGRESS_MS;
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
    if (!TOLD_EVENTS.has(event.kind)) return;
    // The node names the disk first, and the description has only the task's last words.
    const [disk = '', ...rest] = event.exitStatus === ExitStatus.DISKS_FAILED ? event.message.trim().split('\n') : [];
    this.terminal.say(rest.length > 0 ? `${describeEvent(event)}\n${disk}` : describeEvent(event));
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
    const progress = describeProgress(this.application.progress);
    if (this.terminal.error.isTTY) this.terminal.showStatus(progress || 'Starting');
    else if (progress !== this.toldProgress && progress !== '' && this.now() >= this.nextProgressMs) {
      this.terminal.say(progress);
      this.toldProgress = progress;
      this.nextProgressMs = this.now() + PROGRESS_EVERY_MS;
    }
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

/** Empty until the AppMaster has counted its tasks. */
export function describeProgress(progress: JobProgress | undefined): string {
  if (!progress?.total) return '';
  const { succeeded, total, running, failed } = progress;
  const others = [running > 0 ? `, ${running} running` : '', failed > 0 ? `, ${failed} failed` : ''];
  return `${succeeded} of ${counted(total, 'task')} succeeded${others.join('')}`;
}
