import type { News, PastContainer } from '../../../client/master/master-client.ts';
import { type AttemptIdParts, formatTaskAttemptId, parseTaskAttemptId, type TaskType } from '../../../lib/ids.ts';
import { ExitStatus, endedByCluster } from '../../../lib/protocol/exit-status.ts';
import type { Ask, ContainerReport, Grant, JobEvent, LaunchSpec, Reason } from '../../../lib/protocol/messages.ts';
import { NEVER_STARTED_DIAGNOSTICS } from '../../../lib/protocol/never-started.ts';
import { type AskPlan, Backlog } from './backlog.ts';
import type { BlacklistPolicy } from './blacklist/policy.ts';
import { LOGGERS } from './effects.ts';
import type { Outbox } from './outbox.ts';
import { type Attempt, type Failure, newTask, type Task } from './task.ts';

// A refused launch is the cluster's doing and costs nothing, but a task must not go round for ever.
const FREE_REFUSED_LAUNCHES = 3;
// Many disks may die in a row, but not this many: then it is the task's files that fit on none.
const FREE_DISK_REFUSALS = 50;
// As in MapReduce, each AppMaster numbers its task attempts from a new thousand.
const ATTEMPT_NUMBERS_PER_MASTER = 1000;

export type Fate = 'succeeded' | 'failed' | 'killed';

/** What a kind of job says of one of its stages. */
export interface StageWork extends AskPlan {
  type: TaskType;
  /** Ascending. */
  indices: readonly number[];
  attempts: number;
  /** Unset if any failure earns a retry. */
  retryExitCodes?: readonly number[] | undefined;
  retryIntervalMs: number;
  /** 0 or less for no limit. */
  runningLimit: number;
  launchSpec(index: number, number: number, attemptId: string): LaunchSpec;
  /** Asked when a task that had succeeded, and was undone, has failed for good. True lets that success stand. */
  pardons?(task: Task): boolean;
  /** It hears of earlier AppMasters' attempts too. */
  observer?: {
    onStarted(attempt: Attempt, container: Pick<Grant, 'partition'> & { resource?: Ask['resource'] }): void;
    onEnded(attempt: Attempt, fate: Fate, note: Uint8Array | undefined): void;
  };
}

/** Tasks of one kind, and their attempts. */
export class Stage {
  readonly tasks: readonly Task[];
  readonly backlog: Backlog;
  /** By container id. */
  readonly running = new Map<string, Attempt>();
  succeeded = 0;
  /** Of the tasks that have used up their attempts, in the order in which they did. */
  readonly failedIndices: number[] = [];
  /** Why the first task to use up its attempts did. */
  firstFailure: { attempt: Attempt; failure: Failure } | undefined;

  constructor(
    private readonly id: AttemptIdParts,
    readonly work: StageWork,
    readonly blacklist: BlacklistPolicy,
    private readonly outbox: Outbox,
  ) {
    this.tasks = work.indices.map((index) => newTask(work.type, index));
    this.backlog = new Backlog(work);
  }

  get failed(): number {
    return this.failedIndices.length;
  }

  get waiting(): number {
    return this.tasks.length - this.succeeded - this.failed - this.running.size;
  }

  get isDone(): boolean {
    return this.succeeded + this.failed === this.tasks.length;
  }

  /**
   * A container's tag names its task attempt, so earlier attempts' containers tell all that happened.
   * `undone` has the successes that were taken back, by attempt id.
   */
  begin(containers: readonly PastContainer[], undone: ReadonlyMap<string, Fate> = new Map()): void {
    const byIndex = new Map(containers.length > 0 ? this.tasks.map((task) => [task.index, task]) : []);
    const attemptIn = (container: PastContainer): Attempt | undefined => {
      const { id: containerId, node, tag, grantedMs: startedMs } = container;
      const parts = parseTaskAttemptId(tag);
      const task = parts?.type === this.work.type ? byIndex.get(parts.task) : undefined;
      if (task?.state !== 'waiting') return undefined;
      const attempt = { id: tag, task, containerId, node, startedMs };
      this.work.observer?.onStarted(attempt, container);
      return attempt;
    };
    for (const container of containers.filter(({ state }) => state === 'COMPLETE')) {
      const attempt = attemptIn(container);
      if (attempt) this.outbox.replay(container.finishedMs, () => this.recall(attempt, container, undone));
    }
    for (const container of containers.filter(({ state }) => state !== 'COMPLETE')) {
      const attempt = attemptIn(container);
      if (attempt) this.run(attempt);
    }
    const waiting = this.tasks.filter(({ state }) => state === 'waiting');
    const isRetry = ({ failedOn, hasSucceeded }: Task) => hasSucceeded || failedOn.length > 0;
    this.backlog.unstarted = waiting.filter((task) => !isRetry(task));
    for (const task of waiting) if (isRetry(task)) this.retry(task, this.outbox.now());
  }

  /** Grants come through `onGrant`. */
  onNews(news: News): void {
    if (news.$case === 'askNodes' && !this.backlog.owns(news.value.askId)) return;
    this.blacklist.onNews(news);
    if (news.$case === 'completion') this.onCompletion(news.value);
  }

  onGrant(grant: Grant): void {
    const { containerId, node } = grant;
    const isShunned = this.blacklist.shuns(node);
    if (isShunned)
      this.log(`Got allocated container on a blacklisted  host ${node}. Releasing container ${containerId}`);
    const task = isShunned ? undefined : this.backlog.take(grant.askId, node);
    if (!task) {
      this.outbox.add({ kind: 'release', containerId });
      return;
    }
    const { applicationId } = this.id;
    const number = (this.id.attempt - 1) * ATTEMPT_NUMBERS_PER_MASTER + task.started++;
    const id = formatTaskAttemptId({ applicationId, type: task.type, task: task.index, attempt: number });
    const attempt = { id, task, containerId, node, startedMs: this.outbox.now() };
    this.run(attempt);
    this.work.observer?.onStarted(attempt, grant);
    this.outbox.add({ kind: 'launch', grant, spec: { ...this.work.launchSpec(task.index, number, id), tag: id } });
    this.log(`Assigned container ${containerId} to ${id}`);
  }

  onLaunchRefused(containerId: string, { message, retryable }: Reason): void {
    const attempt = this.running.get(containerId);
    if (!attempt) return;
    const ending = { node: attempt.node, exitStatus: ExitStatus.LAUNCH_FAILED, diagnostics: message };
    // The node may have started it and failed to say so, and then the task must not run elsewhere too.
    if (retryable) {
      attempt.refusal = ending;
      this.outbox.add({ kind: 'revoke', containerId });
      return;
    }
    this.release(attempt);
    this.onRefused(attempt, ending, FREE_REFUSED_LAUNCHES);
  }

  /** Asks for containers, so that at most `mostRunning` attempts run. */
  ask(mostRunning = Number.POSITIVE_INFINITY): void {
    const { backlog, blacklist, running, outbox } = this;
    const { runningLimit } = this.work;
    const room = Math.max(Math.min(runningLimit > 0 ? runningLimit : mostRunning, mostRunning) - running.size, 0);
    const nowMs = outbox.now();
    const { firstAttempts } = backlog;
    const orders = blacklist.direct({ firstAttempts, retries: backlog.dueRetries(nowMs), running });
    for (const ask of backlog.asks(orders, room, blacklist.needsNodes)) outbox.add({ kind: 'ask', ask });
    const atMs = backlog.nextDueMs;
    if (atMs !== undefined) outbox.add({ kind: 'wake', atMs });
  }

  /** Stops a running attempt, at no cost to its task. */
  kill(attempt: Attempt, diagnostics: string): void {
    this.release(attempt);
    this.onKilled(attempt, { node: attempt.node, exitStatus: ExitStatus.ABORTED, diagnostics });
  }

  /** Stops a running attempt, and counts it against its task and its node. */
  fail(attempt: Attempt, diagnostics: string): void {
    this.release(attempt);
    this.onFailed(attempt, { node: attempt.node, exitStatus: ExitStatus.ABORTED, diagnostics });
  }

  /** Runs a task again, since what its successful attempt left is gone. */
  undo(attempt: Attempt, fate: Exclude<Fate, 'succeeded'>, diagnostics: string): void {
    this.succeeded--;
    const ending = { node: attempt.node, exitStatus: ExitStatus.SUCCESS, diagnostics };
    // How long ago it started says nothing of how soon attempts fail on its node.
    if (fate === 'failed') this.onFailed({ ...attempt, startedMs: this.outbox.now() }, ending);
    else this.onKilled(attempt, ending);
  }

  private recall(attempt: Attempt, container: PastContainer, undone: ReadonlyMap<string, Fate>): void {
    const { observer } = this.work;
    const witness = this.blacklist.remembers ? this.blacklist : undefined;
    let fate: Fate | undefined = endedByCluster(container.exitStatus) ? 'killed' : 'failed';
    if (container.exitStatus === ExitStatus.SUCCESS) {
      this.onSucceeded(attempt, container, witness);
      fate = undone.get(attempt.id);
      if (!fate) return;
      this.succeeded--;
      attempt.task.state = 'waiting';
    }
    observer?.onEnded(attempt, fate, container.note);
    if (fate === 'failed' && !this.charge(attempt, container, witness)) this.giveUp(attempt, container);
  }

  private run(attempt: Attempt): void {
    attempt.task.state = 'running';
    this.running.set(attempt.containerId, attempt);
  }

  private release({ containerId }: Attempt): void {
    this.running.delete(containerId);
    this.outbox.add({ kind: 'release', containerId });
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
    if (container.exitStatus === ExitStatus.SUCCESS) this.onSucceeded(attempt, container, this.blacklist);
    else if (endedByCluster(container.exitStatus)) this.onKilled(attempt, container);
    else this.onFailed(attempt, container);
  }

  private onSucceeded(
    attempt: Attempt,
    { note }: Pick<ContainerReport, 'note'>,
    witness: BlacklistPolicy | undefined,
  ): void {
    attempt.task.state = 'succeeded';
    attempt.task.hasSucceeded = true;
    this.succeeded++;
    witness?.onSucceeded(attempt);
    this.work.observer?.onEnded(attempt, 'succeeded', note);
  }

  private onRefused(attempt: Attempt, ending: Failure, free: number): void {
    if (++attempt.task.refusedLaunches > free) this.onFailed(attempt, ending);
    else this.onKilled(attempt, ending);
  }

  private onKilled(attempt: Attempt, ending: Failure): void {
    this.log(`${attempt.id} was killed, and will run again: ${ending.diagnostics}`);
    this.recordEnding('ATTEMPT_KILLED', attempt, ending);
    this.work.observer?.onEnded(attempt, 'killed', undefined);
    this.retry(attempt.task, this.outbox.now());
  }

  private onFailed(attempt: Attempt, failure: Failure): void {
    this.outbox.log('FATAL', LOGGERS.listener, `Task: ${attempt.id} - exited : ${failure.diagnostics}`);
    this.recordEnding('ATTEMPT_FAILED', attempt, failure);
    this.work.observer?.onEnded(attempt, 'failed', undefined);
    if (this.charge(attempt, failure, this.blacklist)) {
      this.retry(attempt.task, this.outbox.now() + this.work.retryIntervalMs);
      return;
    }
    if (attempt.task.hasSucceeded && this.work.pardons?.(attempt.task)) {
      attempt.task.state = 'succeeded';
      this.succeeded++;
      return;
    }
    this.giveUp(attempt, failure);
    this.recordEnding('TASK_FAILED', attempt, { ...failure, diagnostics: '' });
  }

  /** Counts a failure against its task, and says whether the task may run again. */
  private charge(attempt: Attempt, { exitStatus }: Failure, witness: BlacklistPolicy | undefined): boolean {
    const failures = attempt.task.failedOn.push(attempt.node);
    witness?.onFailed(attempt);
    // Such a failure is the AppMaster's verdict, and no exit code of the task's.
    const isVerdict = exitStatus === ExitStatus.SUCCESS || exitStatus === ExitStatus.ABORTED;
    const mayRetry = isVerdict || (this.work.retryExitCodes?.includes(exitStatus) ?? true);
    return failures < this.work.attempts && mayRetry;
  }

  private giveUp(attempt: Attempt, failure: Failure): void {
    attempt.task.state = 'failed';
    this.failedIndices.push(attempt.task.index);
    this.firstFailure ??= { attempt, failure };
  }

  private retry(task: Task, notBeforeMs: number): void {
    Object.assign(task, { state: 'waiting', notBeforeMs });
    this.backlog.addRetry(task, this.outbox.now());
  }

  private log(text: string): void {
    this.outbox.log('INFO', LOGGERS.allocator, text);
  }

  private recordEnding(kind: JobEvent['kind'], { id, task, containerId, node }: Attempt, ending: Failure): void {
    const { exitStatus, diagnostics: message } = ending;
    this.outbox.record({ kind, task: task.index, taskAttemptId: id, containerId, node, exitStatus, message });
  }
}
