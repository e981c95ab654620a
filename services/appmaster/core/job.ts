import type { Inheritance, News } from '../../../client/master/master-client.ts';
import { type AttemptIdParts, formatTaskAttemptId, parseTaskAttemptId } from '../../../lib/ids.ts';
import { formatIndexRanges } from '../../../lib/index-ranges.ts';
import { ExitStatus, endedByCluster } from '../../../lib/protocol/exit-status.ts';
import {
  type ContainerReport,
  type FinalStatus,
  type Grant,
  JobEvent,
  type JobProgress,
  type Reason,
} from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { Backlog } from './backlog.ts';
import { type Effect, LOGGERS, type LogLine } from './effects.ts';
import { type Attempt, type Failure, newTask, type Task } from './task.ts';
import type { RetryRules, Work } from './work.ts';

// A refused launch is the cluster's doing and costs nothing, but a task must not go round for ever.
const FREE_REFUSED_LAUNCHES = 3;
// As in MapReduce, each AppMaster numbers its task attempts from a new thousand.
const ATTEMPT_NUMBERS_PER_MASTER = 1000;

/** A job's tasks and their attempts. Give it news, then call `plan` for what to do. */
export class Job {
  private readonly tasks: Task[];
  private readonly backlog: Backlog;
  /** By container id. */
  private readonly running = new Map<string, Attempt>();
  private succeeded = 0;
  private failed = 0;
  /** Why the first task to use up its attempts did. */
  private firstFailure: { attempt: Attempt; failure: Failure } | undefined;
  private finished = false;
  private lastProgress = '';
  private effects: Effect[] = [];

  constructor(
    private readonly id: AttemptIdParts,
    private readonly work: Work,
    private readonly rules: RetryRules,
    inheritance: Inheritance,
    private readonly now: () => number,
  ) {
    this.tasks = work.indices.map(newTask);
    this.inherit(inheritance.containers);
    const waiting = this.tasks.filter(({ state }) => state === 'waiting');
    this.backlog = new Backlog(
      waiting.filter(({ failedOn }) => failedOn.length === 0),
      work.ask,
    );
    for (const task of waiting) if (task.failedOn.length > 0) this.backlog.addRetry(task);
    const kept = `${this.succeeded} finished and ${this.running.size} running tasks`;
    const message =
      id.attempt === 1 ? `Started with ${this.tasks.length} tasks` : `Attempt ${id.attempt} took over ${kept}`;
    this.log('INFO', LOGGERS.master, message);
    this.record({ kind: 'MASTER_STARTED', message });
  }

  onNews(news: News): void {
    if (this.finished) return;
    if (news.$case === 'grant') this.onGrant(news.value);
    if (news.$case === 'completion') this.onCompletion(news.value);
    if (news.$case === 'refusal') this.finish('FAILED', news.value.reason?.message ?? '');
    if (news.$case === 'preemption')
      this.log('INFO', LOGGERS.allocator, `${news.value.containerId} is marked for preemption`);
  }

  onLaunchRefused(containerId: string, { message }: Reason): void {
    const attempt = this.running.get(containerId);
    if (!attempt || this.finished) return;
    this.running.delete(containerId);
    this.effects.push({ kind: 'release', containerId });
    const ending = { node: attempt.node, exitStatus: ExitStatus.LAUNCH_FAILED, diagnostics: message };
    if (++attempt.task.refusedLaunches > FREE_REFUSED_LAUNCHES) this.onFailed(attempt, ending);
    else this.onKilled(attempt, ending);
  }

  plan(): Effect[] {
    if (!this.finished) this.decide();
    const { effects } = this;
    this.effects = [];
    return effects;
  }

  private decide(): void {
    const isDone = this.succeeded + this.failed === this.tasks.length;
    if (this.firstFailure && (isDone || !this.work.keepsGoing)) {
      this.finish('FAILED', this.failureReport(this.firstFailure.attempt, this.firstFailure.failure));
      return;
    }
    if (isDone) {
      this.finish('SUCCEEDED', '');
      return;
    }
    const { runningLimit } = this.rules;
    const room = runningLimit > 0 ? Math.max(runningLimit - this.running.size, 0) : this.tasks.length;
    for (const ask of this.backlog.asks(room, this.now())) this.effects.push({ kind: 'ask', ask });
    const atMs = this.backlog.nextDueMs(this.now());
    if (atMs !== undefined) this.effects.push({ kind: 'wake', atMs });
    this.reportProgress();
  }

  /** A container's tag names its task attempt, so earlier attempts' containers tell all that happened. */
  private inherit(containers: readonly ContainerReport[]): void {
    const byIndex = new Map(containers.length > 0 ? this.tasks.map((task) => [task.index, task]) : []);
    const rank = ({ state, exitStatus }: ContainerReport) => (state !== 'COMPLETE' ? 1 : exitStatus === 0 ? 0 : 2);
    for (const container of [...containers].sort((a, b) => rank(a) - rank(b))) {
      const { id: containerId, node, tag, exitStatus } = container;
      const task = byIndex.get(parseTaskAttemptId(tag)?.task ?? -1);
      const attempt = task && { id: tag, task, containerId, node };
      if (container.state !== 'COMPLETE') {
        if (attempt?.task.state === 'waiting') this.run(attempt);
        else this.effects.push({ kind: 'release', containerId });
      } else if (attempt?.task.state === 'waiting' && exitStatus === 0) {
        this.onSucceeded(attempt);
      } else if (attempt && exitStatus !== 0 && !endedByCluster(exitStatus)) {
        if (!this.charge(attempt, container) && attempt.task.state === 'waiting') this.giveUp(attempt, container);
      }
    }
  }

  private onGrant(grant: Grant): void {
    const { containerId, node } = grant;
    const task = this.backlog.take(grant.askId, this.now());
    if (!task) {
      this.effects.push({ kind: 'release', containerId });
      return;
    }
    const number = (this.id.attempt - 1) * ATTEMPT_NUMBERS_PER_MASTER + task.started++;
    const id = formatTaskAttemptId({ applicationId: this.id.applicationId, task: task.index, attempt: number });
    this.run({ id, task, containerId, node });
    this.effects.push({ kind: 'launch', grant, spec: { ...this.work.launchSpec(task.index, number), tag: id } });
    this.log('INFO', LOGGERS.allocator, `Assigned container ${containerId} to ${id}`);
  }

  private run(attempt: Attempt): void {
    attempt.task.state = 'running';
    this.running.set(attempt.containerId, attempt);
  }

  private onCompletion(container: ContainerReport): void {
    const attempt = this.running.get(container.id);
    if (!attempt) return;
    this.running.delete(container.id);
    if (container.startedMs > 0) attempt.task.refusedLaunches = 0;
    if (container.exitStatus === ExitStatus.SUCCESS) this.onSucceeded(attempt);
    else if (endedByCluster(container.exitStatus)) this.onKilled(attempt, container);
    else this.onFailed(attempt, container);
  }

  private onSucceeded({ task }: Attempt): void {
    task.state = 'succeeded';
    this.succeeded++;
  }

  private onKilled(attempt: Attempt, ending: Failure): void {
    this.log('INFO', LOGGERS.allocator, `${attempt.id} was killed, and will run again: ${ending.diagnostics}`);
    this.recordEnding('ATTEMPT_KILLED', attempt, ending);
    this.retry(attempt.task, 0);
  }

  private onFailed(attempt: Attempt, failure: Failure): void {
    this.log('FATAL', LOGGERS.listener, `Task: ${attempt.id} - exited : ${failure.diagnostics}`);
    this.recordEnding('ATTEMPT_FAILED', attempt, failure);
    if (this.charge(attempt, failure)) {
      this.retry(attempt.task, this.now() + this.rules.intervalMs);
      return;
    }
    this.giveUp(attempt, failure);
    this.recordEnding('TASK_FAILED', attempt, { ...failure, diagnostics: '' });
  }

  /** Counts a failure against its task, and says whether the task may run again. */
  private charge({ task, node }: Attempt, { exitStatus }: Failure): boolean {
    return task.failedOn.push(node) < this.rules.attempts && (this.rules.exitCodes?.includes(exitStatus) ?? true);
  }

  private giveUp(attempt: Attempt, failure: Failure): void {
    attempt.task.state = 'failed';
    this.failed++;
    this.firstFailure ??= { attempt, failure };
  }

  private retry(task: Task, notBeforeMs: number): void {
    Object.assign(task, { state: 'waiting', notBeforeMs });
    this.backlog.addRetry(task);
  }

  private failureReport({ id, task }: Attempt, { node, exitStatus, diagnostics }: Failure): string {
    const taskId = id.replace(/^attempt(.*)_\d+$/, 'task$1');
    const history = { task: task.index, attempts: task.failedOn.length, nodes: [...new Set(task.failedOn)] };
    return explain({ code: 'TASK_FAILED', taskId, ...history, node, exitStatus, diagnostics, failedTasks: this.failed })
      .message;
  }

  private finish(status: FinalStatus, diagnostics: string): void {
    this.finished = true;
    this.running.clear();
    this.reportProgress();
    const { succeeded, failed } = this;
    this.log('INFO', LOGGERS.master, `The job ended as ${status}`);
    this.record({ kind: 'JOB_FINISHED', message: status, counters: { tasks: this.tasks.length, succeeded, failed } });
    const unfinishedIndices = formatIndexRanges(
      this.tasks.filter(({ state }) => state !== 'succeeded').map(({ index }) => index),
    );
    this.effects.push({ kind: 'finish', outcome: { status, diagnostics, unfinishedIndices } });
  }

  private reportProgress(): void {
    const { succeeded, failed } = this;
    const total = this.tasks.length;
    const progress: JobProgress = {
      fraction: (succeeded + failed) / total,
      total,
      running: this.running.size,
      succeeded,
      failed,
    };
    const wording = `${progress.running} ${succeeded} ${failed}`;
    if (wording !== this.lastProgress) this.effects.push({ kind: 'progress', progress });
    this.lastProgress = wording;
  }

  private recordEnding(kind: JobEvent['kind'], { id, task, containerId, node }: Attempt, ending: Failure): void {
    const { exitStatus, diagnostics: message } = ending;
    this.record({ kind, task: task.index, taskAttemptId: id, containerId, node, exitStatus, message });
  }

  private record(event: Partial<JobEvent>): void {
    this.effects.push({ kind: 'event', event: JobEvent.create({ ...event, timeMs: this.now() }) });
  }

  private log(level: LogLine['level'], logger: string, text: string): void {
    this.effects.push({ kind: 'log', line: { level, logger, text } });
  }
}
