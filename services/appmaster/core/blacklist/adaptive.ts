// Heddle's blacklist. listings.ts judges nodes; this decides what to ask for, given those verdicts.
import type { News } from '../../../../client/master/master-client.ts';
import { explain } from '../../../../lib/reasons/reasons.ts';
import type { Outbox } from '../outbox.ts';
import type { Attempt, Task } from '../task.ts';
import { Listings } from './listings.ts';
import {
  ANYWHERE,
  type BlacklistPolicy,
  type BlacklistRules,
  note,
  type Order,
  type Steering,
  sendChange,
  unsteered,
  type Waiting,
} from './policy.ts';
import { type Choice, chooseFor, nearSurvivor } from './steering.ts';

const only = (node: string): Steering => ({ avoided: [], preferred: [node], onlyPreferred: true });

export class AdaptiveBlacklist implements BlacklistPolicy {
  readonly remembers = true;
  /** A job that meets no failure costs the ResourceManager nothing. */
  needsNodes = false;
  private readonly listings: Listings;
  /** The list as the ResourceManager has it. */
  private sent: ReadonlySet<string> = new Set();
  private readonly heldSinceMs = new Map<Task, number>();
  /** While every usable node is listed: the one task that may run, and where. */
  private trial: { task: Task | undefined; node: string } | undefined;
  /** By where a task has failed. They hold until the listings' version changes. */
  private choices = { version: -1, open: [] as string[], byHistory: new Map<string, Choice>() };

  constructor(
    private readonly rules: BlacklistRules,
    private readonly outbox: Outbox,
  ) {
    this.listings = new Listings(rules, outbox);
  }

  onNews(news: News): void {
    if (news.$case !== 'askNodes') return;
    this.listings.usable = news.value.nodes;
    this.listings.version++;
  }

  onSucceeded(attempt: Attempt): void {
    this.heldSinceMs.delete(attempt.task);
    this.listings.onSucceeded(attempt);
  }

  onFailed(attempt: Attempt): void {
    this.needsNodes = true;
    this.heldSinceMs.delete(attempt.task);
    this.listings.onFailed(attempt);
  }

  shuns(node: string): boolean {
    return this.listings.evidence.records.get(node)?.state === 'listed' && node !== this.trial?.node;
  }

  direct(waiting: Waiting): Order[] {
    const atMs = this.listings.expire();
    if (atMs !== undefined) this.outbox.add({ kind: 'wake', atMs });
    const orders = this.ordersFor(waiting);
    this.sendList();
    return orders;
  }

  conclude(): string[] | undefined {
    const { usable = [] } = this.listings;
    this.trial = undefined;
    this.sendList();
    return usable.length > 0 && this.listings.open().length === 0 ? [...usable] : undefined;
  }

  private ordersFor(waiting: Waiting): Order[] {
    const { usable, version } = this.listings;
    if (!this.needsNodes) return unsteered(waiting);
    // The names are one round trip away, and a retry is too dear to send blind.
    if (!usable) return [{ steering: ANYWHERE, firstAttempts: waiting.firstAttempts }];
    if (this.choices.version !== version) this.choices = { version, open: this.listings.open(), byHistory: new Map() };
    if (usable.length > 0 && this.choices.open.length === 0) return this.trialOrders(waiting, usable);
    this.trial = undefined;
    // With no usable node at all, the ResourceManager says why the job waits.
    if (usable.length === 0) return unsteered(waiting);

    const onProbation = [...this.listings.troubled]
      .filter(({ state, name }) => state === 'probation' && usable.includes(name))
      .map(({ name }) => name);
    return [
      { steering: { ...ANYWHERE, avoided: onProbation }, firstAttempts: waiting.firstAttempts },
      ...this.retryOrders(waiting, onProbation),
      ...this.probeOrders(waiting, onProbation),
    ];
  }

  private retryOrders(waiting: Waiting, onProbation: readonly string[]): Order[] {
    const orders = new Map<Steering, Task[]>();
    const choices = waiting.retries.map((task) => [task, this.choiceFor(task, onProbation)] as const);
    let othersMayProve =
      waiting.firstAttempts > 0 || waiting.running.size > 0 || choices.some(([, choice]) => !choice.couldGainByWaiting);
    for (const [task, choice] of choices) {
      if (choice.couldGainByWaiting && othersMayProve && this.holds(task)) continue;
      // If all are last attempts, one goes first and the rest wait on it.
      othersMayProve = true;
      const steering = choice.couldGainByWaiting ? nearSurvivor(choice, waiting.running.values()) : choice.steering;
      const tasks = orders.get(steering) ?? [];
      orders.set(steering, tasks);
      tasks.push(task);
    }
    return Array.from(orders, ([steering, retries]) => ({ steering, retries }));
  }

  private choiceFor(task: Task, onProbation: readonly string[]): Choice {
    const { open, byHistory } = this.choices;
    const isLast = this.isLast(task);
    const unlisted = task.failedOn.filter((node) => !this.shuns(node)).sort();
    const history = `${isLast} ${unlisted}`;
    const choice = byHistory.get(history) ?? chooseFor(unlisted, isLast, open, onProbation, this.listings.evidence);
    byHistory.set(history, choice);
    return choice;
  }

  /** A node on probation gets one task at a time, and only one with attempts to spare. */
  private probeOrders({ firstAttempts, running }: Waiting, onProbation: readonly string[]): Order[] {
    if (onProbation.length === 0 || this.rules.taskAttempts < 2) return [];
    const busy = new Set(Array.from(running.values(), ({ node }) => node));
    const idle = onProbation.filter((node) => !busy.has(node)).slice(0, firstAttempts);
    return idle.map((node) => ({ steering: only(node), firstAttempts: 1 }));
  }

  /** One task goes on trying, so the job fails when it has used its attempts, and no sooner than it would with no list. */
  private trialOrders({ retries, firstAttempts, running }: Waiting, usable: readonly string[]): Order[] {
    const nothing: Order = { steering: ANYWHERE, firstAttempts: 0 };
    const { trial } = this;
    const isUnderWay =
      trial &&
      (trial.task ? trial.task.state === 'running' : [...running.values()].some(({ node }) => node === trial.node));
    if (isUnderWay) return [nothing];
    const task = retries.reduce<Task | undefined>(
      (most, each) => (most && most.failedOn.length >= each.failedOn.length ? most : each),
      undefined,
    );
    const isHeld = task && this.isLast(task) && running.size > 0 && this.holds(task);
    if (isHeld || (!task && firstAttempts === 0)) return [nothing];

    const badness = (node: string) =>
      this.listings.evidence.failureRate(node) + (task?.failedOn.filter((failed) => failed === node).length ?? 0);
    const node = usable.reduce((least, each) => (badness(each) < badness(least) ? each : least));
    if (trial?.node !== node || trial.task !== task) {
      const { message } = explain({ code: 'NODE_ON_TRIAL', node, nodes: [...usable] });
      note(this.outbox, message);
      this.outbox.record({ kind: 'NODE_ON_TRIAL', node, task: task?.index, message });
    }
    this.trial = { task, node };
    return [nothing, task ? { steering: only(node), retries: [task] } : { steering: only(node), firstAttempts: 1 }];
  }

  private isLast({ failedOn }: Task): boolean {
    return failedOn.length > 0 && failedOn.length === this.rules.taskAttempts - 1;
  }

  /** The wait has a bound, because the tasks that it waits on may never end. */
  private holds(task: Task): boolean {
    const { outbox, rules } = this;
    const sinceMs = this.heldSinceMs.get(task) ?? outbox.now();
    const atMs = sinceMs + rules.lastAttemptWaitMs;
    if (atMs <= outbox.now()) return false;
    if (!this.heldSinceMs.has(task)) {
      const { message } = explain({ code: 'LAST_ATTEMPT_HELD', task: task.index, waitMs: rules.lastAttemptWaitMs });
      outbox.record({ kind: 'LAST_ATTEMPT_HELD', task: task.index, message });
    }
    this.heldSinceMs.set(task, sinceMs);
    outbox.add({ kind: 'wake', atMs });
    return true;
  }

  private sendList(): void {
    const { sent } = this;
    const listed = new Set([...this.listings.troubled].map(({ name }) => name).filter((name) => this.shuns(name)));
    this.sent = listed;
    const change = {
      additions: [...listed].filter((name) => !sent.has(name)),
      removals: [...sent].filter((name) => !listed.has(name)),
    };
    sendChange(this.outbox, this.rules.applicationId, change);
  }
}
