import type { Inheritance, News, PastContainer } from '../../../client/master/master-client.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { jobKeys } from '../../../lib/config/keys/job.ts';
import type { AttemptIdParts } from '../../../lib/ids.ts';
import type { Grant, JobFile, JobProgress, MasterRegistered, Reason } from '../../../lib/protocol/messages.ts';
import { sameData } from '../../../lib/protocol/same-data.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { counted } from '../../../lib/reasons/wording.ts';
import { type Effect, LOGGERS } from './effects.ts';
import type { Outbox } from './outbox.ts';
import type { Stage } from './stage.ts';

// Each report costs the ResourceManager a turn, and each watcher an update. A small step waits this long after the last.
const PROGRESS_PAUSE_MS = 100;
const SMALL_STEP = 0.01;
const TASK_NOUNS = { m: 'map', r: 'reduce' } as const;

/** What every kind of job does with its stages. Give it news, then call `plan` for what to do. */
export abstract class Job {
  protected abstract readonly stages: readonly Stage[];
  /** Once its tasks no longer matter, it hears no more of them. */
  protected isDecided = false;
  private reported: { progress: JobProgress; atMs: number } | undefined;

  constructor(protected readonly outbox: Outbox) {}

  onNews(news: News): void {
    if (this.isDecided) return;
    for (const stage of this.stages) stage.onNews(news);
    if (news.$case === 'grant') this.onGrant(news.value);
    if (news.$case === 'refusal' && news.value.reason) this.conclude(news.value.reason);
    if (news.$case === 'preemption')
      this.outbox.log('INFO', LOGGERS.allocator, `${news.value.containerId} is marked for preemption`);
  }

  onLaunchRefused(containerId: string, reason: Reason): void {
    if (!this.isDecided) for (const stage of this.stages) stage.onLaunchRefused(containerId, reason);
  }

  plan(): Effect[] {
    if (!this.isDecided) this.decide();
    return this.outbox.take();
  }

  /** The application has ended, and no AppMaster will follow. Calls `done` once all that can be is cleared away. */
  abandon(done: () => void): void {
    this.isDecided = true;
    done();
  }

  /** Concludes, or asks for containers. */
  protected abstract decide(): void;

  /** Leads to `finish`. Without a failure, the tasks have done their work. */
  protected abstract conclude(failure: Reason | undefined): void;

  protected onGrant(grant: Grant): void {
    this.stages.find(({ backlog }) => backlog.owns(grant.askId))?.onGrant(grant);
  }

  /** Call once the stages have begun. Lets go of the inherited containers that none has adopted. */
  protected announce(masterAttempt: number, inherited: readonly PastContainer[]): void {
    for (const { id, state } of inherited) {
      if (state !== 'COMPLETE' && !this.stages.some(({ running }) => running.has(id)))
        this.outbox.add({ kind: 'release', containerId: id });
    }
    const { total, succeeded, running } = this.progress();
    const message =
      masterAttempt === 1
        ? `Started with ${counted(total, 'task')}`
        : `Attempt ${masterAttempt} took over ${succeeded} finished and ${running} running tasks`;
    this.outbox.log('INFO', LOGGERS.master, message);
    this.outbox.record({ kind: 'MASTER_STARTED', message });
  }

  protected progress(): JobProgress {
    const progress = { fraction: 0, total: 0, running: 0, succeeded: 0, failed: 0 };
    for (const { tasks, running, succeeded, failed } of this.stages) {
      progress.total += tasks.length;
      progress.running += this.isDecided ? 0 : running.size;
      progress.succeeded += succeeded;
      progress.failed += failed;
    }
    progress.fraction = (progress.succeeded + progress.failed) / progress.total;
    return progress;
  }

  protected reportProgress(): void {
    const { outbox, reported } = this;
    const progress = this.progress();
    if (reported && sameData(progress, reported.progress)) return;
    if (reported && !this.isDecided && isSmallStep(reported.progress, progress)) {
      const atMs = reported.atMs + PROGRESS_PAUSE_MS;
      if (atMs > outbox.now()) {
        outbox.add({ kind: 'wake', atMs });
        return;
      }
    }
    this.reported = { progress, atMs: outbox.now() };
    outbox.add({ kind: 'progress', progress });
  }

  /** Why a stage fails the job. Undefined unless one of its tasks has used up its attempts. */
  protected failureOf({ firstFailure, blacklist }: Stage): Reason | undefined {
    if (!firstFailure) return undefined;
    const { id, task } = firstFailure.attempt;
    const { node, exitStatus, diagnostics } = firstFailure.failure;
    const [maps, reduces] = this.stages;
    const reason = explain({
      code: 'TASK_FAILED',
      taskId: id.replace(/^attempt(.*)_\d+$/, 'task$1'),
      task: task.index,
      noun: reduces ? TASK_NOUNS[task.type] : 'task',
      attempts: task.failedOn.length,
      nodes: [...new Set(task.failedOn)],
      node,
      exitStatus,
      diagnostics,
      failedMaps: maps?.failed ?? 0,
      failedReduces: reduces?.failed,
    });
    const nodes = blacklist.conclude();
    if (nodes) reason.message += `\n${explain({ code: 'ALL_NODES_LISTED', nodes }).message}`;
    return reason;
  }

  protected finish(
    failure: Reason | undefined,
    { counters, unfinishedIndices }: { counters?: Record<string, number>; unfinishedIndices?: string },
  ): void {
    this.isDecided = true;
    this.reportProgress();
    const { total: tasks, succeeded, failed } = this.progress();
    const status = failure ? 'FAILED' : 'SUCCEEDED';
    this.outbox.log('INFO', LOGGERS.master, `The job ended as ${status}`);
    this.outbox.record({
      kind: 'JOB_FINISHED',
      message: status,
      counters: { tasks, succeeded, failed, ...counters },
      reasonCode: failure?.code,
    });
    this.outbox.add({ kind: 'finish', outcome: { status, diagnostics: failure?.message ?? '', unfinishedIndices } });
  }
}

/** No step of a job with few tasks is small. */
function isSmallStep(from: JobProgress, to: JobProgress): boolean {
  const tasks = Math.abs(to.succeeded + to.failed - from.succeeded - from.failed) + Math.abs(to.running - from.running);
  return Math.max(tasks, 1) < to.total * SMALL_STEP;
}

/** What a job starts from. */
export interface Briefing {
  id: AttemptIdParts;
  /** The AppMaster's own. */
  node: string;
  configuration: Configuration;
  files: JobFile[];
  registration: MasterRegistered;
  /** All that earlier AppMasters left, even if the job is not to keep it. */
  inheritance: Inheritance;
  outbox: Outbox;
}

export const keptOf = ({ configuration, inheritance }: Briefing): Inheritance =>
  configuration.get(jobKeys.recovers) ? inheritance : { containers: [], events: [] };

/** Those of a shell job's tasks, and of maps. */
export const retryRulesOf = (configuration: Configuration) => ({
  attempts: configuration.get(jobKeys.taskAttempts),
  retryExitCodes: configuration.get(jobKeys.retryExitCodes),
  retryIntervalMs: configuration.get(jobKeys.retryIntervalMs),
  runningLimit: configuration.get(jobKeys.runningLimit),
});
