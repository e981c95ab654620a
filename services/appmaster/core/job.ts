import type { Inheritance, News } from '../../../client/master/master-client.ts';
import { type AttemptIdParts, formatTaskAttemptId, parseTaskAttemptId } from '../../../lib/ids.ts';
import { formatIndexRanges } from '../../../lib/index-ranges.ts';
import { ExitStatus, endedByCluster } from '../../../lib/protocol/exit-status.ts';
import type {
  ContainerReport,
  FinalStatus,
  Grant,
  JobEvent,
  JobProgress,
  Reason,
} from '../../../lib/protocol/messages.ts';
import { NEVER_STARTED_DIAGNOSTICS } from '../../../lib/protocol/never-started.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { counted } from '../../../lib/reasons/wording.ts';
import { Backlog } from './backlog.ts';
import type { BlacklistPolicy } from './blacklist/policy.ts';
import { type Effect, LOGGERS } from './effects.ts';
import type { Outbox } from './outbox.ts';
import { type Attempt, type Failure, newTask, type Task } from './task.ts';
import type { RetryRules, Work } from './work.ts';

// A refused launch is the cluster's doing and costs nothing, but a task must not go round for ever.
const FREE_REFUSED_LAUNCHES = 3;
// Many disks may die in a row, but not this many: then it is the task's files that fit on none.
const FREE_DISK_REFUSALS = 50;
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

  constructor(
    private readonly id: AttemptIdParts,
    private readonly work: Work,
    private readonly rules: RetryRules,
    private readonly blacklist: BlacklistPolicy,
    inheritance: Inheritance,
    private readonly outbox: Outbox,
  ) {
    this.tasks = work.indices.map(newTask);
    this.inherit(inheritance.containers);
    const waiting = this.tasks.filter(({ state }) => state === 'waiting');
    this.backlog = new Backlog(
      waiting.filter(({ failedOn }) => failedOn.length === 0),
      work.ask,
    );
    for (const task of waiting) if (task.failedOn.length > 0) this.retry(task, outbox.now());
    const kept = `${this.succeeded} finished and ${this.running.size} running tasks`;
    const message =
      id.attempt === 1
        ? `Started with ${counted(this.tasks.length, 'task')}`
        : `Attempt ${id.attempt} took over ${kept}`;
    this.outbox.log('INFO', LOGGERS.master, message);
    this.outbox.record({ kind: 'MASTER_STARTED', message });
  }

  onNews(news: News): void {
    if (this.finished) return;
    this.blacklist.onNews(news);
    if (news.$case === 'grant') this.onGrant(news.value);
    if (news.$case === 'completion') this.onCompletion(news.value);
    if (news.$case === 'refusal') this.finish('FAILED', news.value.reason?.message ?? '');
    if (news.$case === 'preemption')
      this.outbox.log('INFO', LOGGERS.allocator, `${news.value.containerId} is marked for preemption`);
  }

  onLaunchRefused(containerId: string, { message, retryable }: Reason): void {
    const attempt = this.running.get(containerId);
    if (!attempt || this.finished) return;
    const ending = { node: attempt.node, exitStatus: ExitStatus.LAUNCH_FAILED, diagnostics: message };
    // The node may have started it and failed to say so, and then the task must not run elsewhere too.
    if (retryable) {
      attempt.refusal = ending;
      this.outbox.add({ kind: 'revoke', containerId });
      return;
    }
    this.running.delete(containerId);
    this.outbox.add({ kind: 'release', containerId });
    this.onRefused(attempt, ending, FREE_REFUSED_LAUNCHES);
  }

  plan(): Effect[] {
    if (!this.finished) this.decide();
    return this.outbox.take();
  }

  private decide(): void {
    const isDone = this.succeeded + this.failed === this.tasks.length;
    if (this.firstFailure && (isDone || !this.work.keepsGoing)) {
      const nodes = this.blacklist.conclude();
      const verdict = nodes ? `\n${explain({ code: 'ALL_NODES_LISTED', nodes }).message}` : '';
      this.finish('FAILED', this.failureReport(this.firstFailure.attempt, this.firstFailure.failure) + verdict);
      return;
    }
    if (isDone) {
      this.finish('SUCCEEDED', '');
      return;
    }
    const { runningLimit } = this.rules;
    const room = runningLimit > 0 ? Math.max(runningLimit - this.running.size, 0) : this.tasks.length;
    const { backlog, blacklist, running } = this;
    const nowMs = this.outbox.now();
    const orders = blacklist.direct({
      firstAttempts: backlog.firstAttempts,
      retries: backlog.dueRetries(nowMs),
      running,
    });
    for (const ask of backlog.asks(orders, room, blacklist.needsNodes)) this.outbox.add({ kind: 'ask', ask });
    const atMs = backlog.nextDueMs(nowMs);
    if (atMs !== undefined) this.outbox.add({ kind: 'wake', atMs });
    this.reportProgress();
  }

  /** A container's tag names its task attempt, so earlier attempts' containers tell all that happened. */
  private inherit(containers: readonly ContainerReport[]): void {
    const byIndex = new Map(containers.length > 0 ? this.tasks.map((task) => [task.index, task]) : []);
    const attemptIn = ({ id: containerId, node, tag, grantedMs: startedMs }: ContainerReport): Attempt | undefined => {
      const task = byIndex.get(parseTaskAttemptId(tag)?.task ?? -1);
      return task?.state === 'waiting' ? { id: tag, task, containerId, node, startedMs } : undefined;
    };
    const witness = this.blacklist.remembers ? this.blacklist : undefined;
    for (const container of containers.filter(({ state }) => state === 'COMPLETE')) {
      const attempt = attemptIn(container);
      if (!attempt || endedByCluster(container.exitStatus)) continue;
      this.outbox.replay(container.finishedMs, () => {
        if (container.exitStatus === ExitStatus.SUCCESS) this.onSucceeded(attempt, witness);
        else if (!this.charge(attempt, container, witness)) this.giveUp(attempt, container);
      });
    }
    for (const container of containers.filter(({ state }) => state !== 'COMPLETE')) {
      const attempt = attemptIn(container);
      if (attempt) this.run(attempt);
      else this.outbox.add({ kind: 'release', containerId: container.id });
    }
  }

  private onGrant(grant: Grant): void {
    const { containerId, node } = grant;
    const isShunned = this.blacklist.shuns(node);
    if (isShunned)
      this.outbox.log(
        'INFO',
        LOGGERS.allocator,
        `Got allocated container on a blacklisted  host ${node}. Releasing container ${containerId}`,
      );
    const task = isShunned ? undefined : this.backlog.take(grant.askId, node);
    if (!task) {
      this.outbox.add({ kind: 'release', containerId });
      return;
    }
    const number = (this.id.attempt - 1) * ATTEMPT_NUMBERS_PER_MASTER + task.started++;
    const id = formatTaskAttemptId({ applicationId: this.id.applicationId, task: task.index, attempt: number });
    this.run({ id, task, containerId, node, startedMs: this.outbox.now() });
    this.outbox.add({ kind: 'launch', grant, spec: { ...this.work.launchSpec(task.index, number), tag: id } });
    this.outbox.log('INFO', LOGGERS.allocator, `Assigned container ${containerId} to ${id}`);
  }

  private run(attempt: Attempt): void {
    attempt.task.state = 'running';
    this.running.set(attempt.containerId, attempt);
  }

  private onCompletion(container: ContainerReport): void {
    const attempt = this.running.get(container.id);
    if (!attempt) return;
    this.running.delete(container.id);
    if (container.exitStatus === ExitStatus.DISKS_FAILED) {
      this.onRefused(attempt, container, FREE_DISK_REFUSALS);
      return;
    }
    // An unanswered start is a refusal only if its node lived to say so.
    if (attempt.refusal && container.diagnostics === NEVER_STARTED_DIAGNOSTICS) {
      this.onRefused(attempt, attempt.refusal, FREE_REFUSED_LAUNCHES);
      return;
    }
    if (container.startedMs > 0) attempt.task.refusedLaunches = 0;
    if (container.exitStatus === ExitStatus.SUCCESS) this.onSucceeded(attempt, this.blacklist);
    else if (endedByCluster(container.exitStatus)) this.onKilled(attempt, container);
    else this.onFailed(attempt, container);
  }

  private onSucceeded(attempt: Attempt, witness: BlacklistPolicy | undefined): void {
    attempt.task.state = 'succeeded';
    this.succeeded++;
    witness?.onSucceeded(attempt);
  }

  private onRefused(attempt: Attempt, ending: Failure, free: number): void {
    if (++attempt.task.refusedLaunches > free) this.onFailed(attempt, ending);
    else this.onKilled(attempt, ending);
  }

  private onKilled(attempt: Attempt, ending: Failure): void {
    this.outbox.log('INFO', LOGGERS.allocator, `${attempt.id} was killed, and will run again: ${ending.diagnostics}`);
    this.recordEnding('ATTEMPT_KILLED', attempt, ending);
    this.retry(attempt.task, this.outbox.now());
  }

  private onFailed(attempt: Attempt, failure: Failure): void {
    this.outbox.log('FATAL', LOGGERS.listener, `Task: ${attempt.id} - exited : ${failure.diagnostics}`);
    this.recordEnding('ATTEMPT_FAILED', attempt, failure);
    if (this.charge(attempt, failure, this.blacklist)) {
      this.retry(attempt.task, this.outbox.now() + this.rules.intervalMs);
      return;
    }
    this.giveUp(attempt, failure);
    this.recordEnding('TASK_FAILED', attempt, { ...failure, diagnostics: '' });
  }

  /** Counts a failure against its task, and says whether the task may run again. */
  private charge(attempt: Attempt, { exitStatus }: Failure, witness: BlacklistPolicy | undefined): boolean {
    const failures = attempt.task.failedOn.push(attempt.node);
    witness?.onFailed(attempt);
    return failures < this.rules.attempts && (this.rules.exitCodes?.includes(exitStatus) ?? true);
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
    this.outbox.log('INFO', LOGGERS.master, `The job ended as ${status}`);
    this.outbox.record({
      kind: 'JOB_FINISHED',
      message: status,
      counters: { tasks: this.tasks.length, succeeded, failed },
    });
    const unfinishedIndices = formatIndexRanges(
      this.tasks.filter(({ state }) => state !== 'succeeded').map(({ index }) => index),
    );
    this.outbox.add({ kind: 'finish', outcome: { status, diagnostics, unfinishedIndices } });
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
    if (wording !== this.lastProgress) this.outbox.add({ kind: 'progress', progress });
    this.lastProgress = wording;
  }

  private recordEnding(kind: JobEvent['kind'], { id, task, containerId, node }: Attempt, ending: Failure): void {
    const { exitStatus, diagnostics: message } = ending;
    this.outbox.record({ kind, task: task.index, taskAttemptId: id, containerId, node, exitStatus, message });
  }
}
