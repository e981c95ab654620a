// Heddle's blacklist. listings.ts judges nodes; this decides what one stage asks for, given those verdicts.
import type { News } from '../../../../client/master/master-client.ts';
import type { TaskType } from '../../../../lib/ids.ts';
import { explain } from '../../../../lib/reasons/reasons.ts';
import type { Outbox } from '../outbox.ts';
import type { Attempt, Task } from '../task.ts';
import type { Listings } from './listings.ts';
import {
  ANYWHERE,
  type BlacklistPolicy,
  type BlacklistRules,
  note,
  type Order,
  type Steering,
  unsteered,
  type Waiting,
} from './policy.ts';
import { type Choice, chooseFor, type Nodes, nearSurvivor } from './steering.ts';

const NO_FIRST_ATTEMPTS: Order = { steering: ANYWHERE, firstAttempts: 0 };

const only = (node: string): Steering => ({ ...ANYWHERE, preferred: [node], onlyPreferred: true });

export class AdaptiveBlacklist implements BlacklistPolicy {
  readonly remembers = true;
  private readonly heldSinceMs = new Map<Task, number>();
  /** While no usable node is open: the one task that may run, and where. */
  private trial: { task: Task | undefined; node: string } | undefined;
  /** The nodes that were all listed when a trial failed, until a task succeeds. */
  private allFailed: string[] | undefined;
  /** These hold until the listings' version changes. Choices are by where a task has failed. */
  private known: Nodes & { version: number; choices: Map<string, Choice> } = {
    version: -1,
    open: [],
    onProbation: [],
    choices: new Map(),
  };

  constructor(
    private readonly rules: BlacklistRules & { type: TaskType; taskAttempts: number },
    private readonly listings: Listings,
    private readonly outbox: Outbox,
  ) {}

  /** A job that has attempts to spare and meets no failure costs the ResourceManager nothing. */
  get needsNodes(): boolean {
    return this.rules.taskAttempts === 1 || this.listings.hasFailures;
  }

  onNews(news: News): void {
    if (news.$case === 'askNodes') this.listings.setUsable(this.rules.type, news.value.nodes);
  }

  onSucceeded(attempt: Attempt): void {
    this.allFailed = undefined;
    this.heldSinceMs.delete(attempt.task);
    this.listings.onSucceeded(attempt);
  }

  onFailed(attempt: Attempt): void {
    this.heldSinceMs.delete(attempt.task);
    this.listings.onFailed(attempt);
  }

  shuns(node: string): boolean {
    return this.listings.evidence.records.get(node)?.state === 'listed' && node !== this.trial?.node;
  }

  direct(waiting: Waiting): Order[] {
    // The job keeps going, and one task at a time would only make its failures slow.
    if (this.trial?.task?.state === 'failed') {
      this.allFailed = this.conclude();
      this.listings.suspend();
    }
    this.wakeAt(this.listings.review(waiting.running.values()));
    const orders = this.ordersFor(waiting);
    this.sendList();
    return this.aroundTrials(orders);
  }

  conclude(): string[] | undefined {
    const { type } = this.rules;
    const usable = this.listings.usable.get(type) ?? [];
    this.trial = undefined;
    this.sendList();
    return usable.length > 0 && this.listings.usableIn(type, 'open').length === 0 ? [...usable] : this.allFailed;
  }

  private ordersFor(waiting: Waiting): Order[] {
    const { listings } = this;
    const { version } = listings;
    const { type } = this.rules;
    const usable = listings.usable.get(type);
    const { firstAttempts } = waiting;
    const bulk = { ...ANYWHERE, isPrecious: this.rules.taskAttempts === 1 };
    // With no usable node at all, the ResourceManager says why the job waits.
    if (!this.needsNodes || usable?.length === 0) return unsteered(waiting);
    // The names are one round trip away, and a retry is too dear to send blind.
    if (!usable) return [{ steering: bulk, firstAttempts }];
    if (this.known.version !== version) {
      this.known = {
        version,
        open: listings.usableIn(type, 'open'),
        onProbation: listings.usableIn(type, 'probation'),
        choices: new Map(),
      };
    }
    const { open, onProbation } = this.known;
    if (open.length === 0 && !(onProbation.length > 0 && this.hasProbe(waiting)))
      return this.trialOrders(waiting, usable);
    this.trial = undefined;
    if (open.length === 0) return [NO_FIRST_ATTEMPTS, ...this.probeOrders(waiting)];
    return [
      { steering: { ...bulk, avoided: onProbation }, firstAttempts },
      ...this.retryOrders(waiting),
      ...this.probeOrders(waiting),
    ];
  }

  private retryOrders(waiting: Waiting): Order[] {
    const orders = new Map<Steering, Task[]>();
    const choices = waiting.retries.map((task) => [task, this.choiceFor(task)] as const);
    let othersMayProve =
      waiting.firstAttempts > 0 || waiting.running.size > 0 || choices.some(([, choice]) => !choice.couldGainByWaiting);
    for (const [task, choice] of choices) {
      if (choice.couldGainByWaiting && othersMayProve && this.holds(task)) continue;
      // If all are last attempts, one goes first and the rest wait on it.
      othersMayProve = true;
      const steered = choice.couldGainByWaiting ? nearSurvivor(choice, waiting.running.values()) : choice.steering;
      // The nodes that it is steered to may be full for good.
      const steering = this.wakeAt(task.notBeforeMs + this.rules.steeringWaitMs) ? steered : choice.relaxed;
      const tasks = orders.get(steering) ?? [];
      orders.set(steering, tasks);
      tasks.push(task);
    }
    return Array.from(orders, ([steering, retries]) => ({ steering, retries }));
  }

  private choiceFor(task: Task): Choice {
    const { choices } = this.known;
    const isLast = this.isLast(task);
    const unlisted = task.failedOn.filter((node) => !this.shuns(node)).sort();
    const history = `${isLast} ${unlisted}`;
    const choice = choices.get(history) ?? chooseFor(unlisted, isLast, this.known, this.listings.evidence);
    choices.set(history, choice);
    return choice;
  }

  private hasProbe({ firstAttempts, retries }: Waiting): boolean {
    return (firstAttempts > 0 && this.rules.taskAttempts > 1) || retries.some((task) => !this.isLast(task));
  }

  /** A node on probation gets one task at a time, and only one with attempts to spare. */
  private probeOrders(waiting: Waiting): Order[] {
    const { onProbation } = this.known;
    if (onProbation.length === 0 || !this.hasProbe(waiting)) return [];
    const busy = new Set(Array.from(waiting.running.values(), ({ node }) => node));
    const idle = onProbation.filter((node) => !busy.has(node));
    const spare = waiting.retries.filter((task) => !this.isLast(task));
    return idle.flatMap((node, place): Order[] => {
      if (place < waiting.firstAttempts) return [{ steering: only(node), firstAttempts: 1 }];
      const [task] = spare.splice(
        Math.max(
          spare.findIndex(({ failedOn }) => !failedOn.includes(node)),
          0,
        ),
        1,
      );
      return task ? [{ steering: only(node), retries: [task] }] : [];
    });
  }

  /** One task goes on trying, so the job fails when it has used its attempts, and no sooner than it would with no list. */
  private trialOrders({ retries, firstAttempts, running }: Waiting, usable: readonly string[]): Order[] {
    const { trial } = this;
    // It has gone to the back of the line, which may be out of sight.
    const again = trial?.task?.state === 'waiting' ? [trial.task] : [];
    const isPausing = again.some(({ notBeforeMs }) => notBeforeMs > this.outbox.now());
    const isRunning = trial?.task
      ? trial.task.state === 'running'
      : [...running.values()].some(({ node }) => node === trial?.node);
    if (isPausing || isRunning) return [NO_FIRST_ATTEMPTS];
    const task = [...retries, ...again].reduce<Task | undefined>(
      (most, each) => (most && most.failedOn.length >= each.failedOn.length ? most : each),
      undefined,
    );
    const isHeld = task && this.isLast(task) && running.size > 0 && this.holds(task);
    if (isHeld || (!task && firstAttempts === 0)) return [NO_FIRST_ATTEMPTS];

    const badness = (node: string) =>
      this.listings.evidence.failureRate(node) + (task?.failedOn.filter((failed) => failed === node).length ?? 0);
    const node = usable.reduce((least, each) => (badness(each) < badness(least) ? each : least));
    if (trial?.node !== node || trial.task !== task) {
      const { message } = explain({ code: 'NODE_ON_TRIAL', node, nodes: [...usable] });
      note(this.outbox, message);
      this.outbox.record({ kind: 'NODE_ON_TRIAL', node, task: task?.index, message });
    }
    this.trial = { task, node };
    return [
      NO_FIRST_ATTEMPTS,
      task ? { steering: only(node), retries: [task] } : { steering: only(node), firstAttempts: 1 },
    ];
  }

  private isLast({ failedOn }: Task): boolean {
    return failedOn.length === this.rules.taskAttempts - 1;
  }

  /** The wait has a bound, because the tasks that it waits on may never end. */
  private holds(task: Task): boolean {
    const { outbox, rules } = this;
    const sinceMs = this.heldSinceMs.get(task) ?? outbox.now();
    if (!this.wakeAt(sinceMs + rules.lastAttemptWaitMs)) return false;
    if (!this.heldSinceMs.has(task)) {
      const { message } = explain({ code: 'LAST_ATTEMPT_HELD', task: task.index, waitMs: rules.lastAttemptWaitMs });
      outbox.record({ kind: 'LAST_ATTEMPT_HELD', task: task.index, message });
    }
    this.heldSinceMs.set(task, sinceMs);
    return true;
  }

  /** Asks for another plan at that time. False if it has passed. */
  private wakeAt(atMs: number): boolean {
    const isAhead = atMs > this.outbox.now();
    if (isAhead) this.outbox.add({ kind: 'wake', atMs });
    return isAhead;
  }

  private sendList(): void {
    const { listings, trial, rules } = this;
    if (trial) listings.onTrial.set(rules.type, trial.node);
    else listings.onTrial.delete(rules.type);
    listings.send();
  }

  /** Another stage's trial takes its node off the job's list, so this stage's asks must avoid it by name. */
  private aroundTrials(orders: Order[]): Order[] {
    const shunned = [...this.listings.onTrial.values()].filter((node) => this.shuns(node));
    if (shunned.length === 0) return orders;
    return orders.map((order) => ({
      ...order,
      steering: { ...order.steering, avoided: [...new Set([...order.steering.avoided, ...shunned])] },
    }));
  }
}
