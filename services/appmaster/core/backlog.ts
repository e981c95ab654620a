import type { Ask } from '../../../lib/protocol/messages.ts';
import { ANYWHERE, type Order, type Steering } from './blacklist/policy.ts';
import type { Task } from './task.ts';

// Ids here count a stage's own asks. `AskPlan.askIds` spreads them out, so that stages share none.
const BULK_ASK_ID = 0;

/** Each plan steers every retry that it is shown, so it is shown no more than this. Each grant brings up another. */
export const MOST_RETRIES_IN_PLAN = 500;

export interface AskPlan {
  /** For a first attempt. Its id and count are set here. */
  ask: Ask;
  retryPriority: number;
  askIds: { first: number; step: number };
  /** Be told which nodes could run the tasks, even if the blacklist has no need of it. */
  listsNodes: boolean;
}

interface OpenOrder {
  order: Order;
  /** How many more containers it may take before the next plan. */
  left: number;
}

const accepts = ({ avoided, preferred, onlyPreferred }: Steering, node: string) =>
  onlyPreferred ? preferred.includes(node) : !avoided.includes(node);

/** The tasks that wait for a container, and the asks that stand for them. */
export class Backlog {
  unstarted: readonly Task[] = [];
  private next = 0;
  /** Those that are due, in the order in which they became so. */
  private readonly retries = new Set<Task>();
  /** All pauses are equally long, so these are in order too. */
  private readonly pausing = new Set<Task>();
  /** By ask id. */
  private open = new Map<number, OpenOrder>();
  /** An order that stays the same keeps its id, and with it its place in line. */
  private ids = new Map<string, number>();

  constructor(private readonly plan: AskPlan) {}

  get firstAttempts(): number {
    return this.unstarted.length - this.next;
  }

  owns(askId: number): boolean {
    const { first, step } = this.plan.askIds;
    return askId % step === first;
  }

  /** How many containers are asked for: in all, or for retries. */
  asked(only?: 'retries'): number {
    let count = 0;
    for (const { order, left } of this.open.values()) if (!only || only in order) count += left;
    return count;
  }

  /** Whether a container on this node would be taken. */
  accepts(node: string): boolean {
    return [...this.open.values()].some(({ order, left }) => left > 0 && accepts(order.steering, node));
  }

  addRetry(task: Task, nowMs: number): void {
    (task.notBeforeMs > nowMs ? this.pausing : this.retries).add(task);
  }

  /** Those that have been due for longest. */
  dueRetries(nowMs: number): Task[] {
    for (const task of this.pausing) {
      if (task.notBeforeMs > nowMs) break;
      this.pausing.delete(task);
      this.retries.add(task);
    }
    const due: Task[] = [];
    for (const task of this.retries) if (due.push(task) === MOST_RETRIES_IN_PLAN) break;
    return due;
  }

  /** When the next retry that is pausing may run. */
  get nextDueMs(): number | undefined {
    const [next] = this.pausing;
    return next?.notBeforeMs;
  }

  /** The orders may have changed since this container was granted, so it goes to any task that its node suits. */
  take(askId: number, node: string): Task | undefined {
    for (const open of [this.open.get(Math.floor(askId / this.plan.askIds.step)), ...this.open.values()]) {
      if (!open || open.left === 0 || !accepts(open.order.steering, node)) continue;
      const task = this.takeFor(open.order);
      if (!task) continue;
      open.left--;
      return task;
    }
    return undefined;
  }

  /** Every ask that is open or has just closed, for at most `room` containers in all. */
  asks([bulk, ...special]: readonly Order[], room: number, listsNodes: boolean): Ask[] {
    const earlier = this.open;
    const orders = special.filter((order) => countOf(order) > 0);
    const ids = this.idsFor(orders);
    this.open = new Map();
    let roomLeft = room;
    // Retries go first, so that a doomed job fails early.
    for (const [place, order] of [...orders, ...(bulk ? [bulk] : [])].entries()) {
      const left = Math.min(countOf(order), roomLeft);
      roomLeft -= left;
      this.open.set(ids[place] ?? BULK_ASK_ID, { order, left });
    }
    const closed = [...earlier.keys()]
      .filter((id) => !this.open.has(id))
      .map((id) => this.askOf(id, ANYWHERE, 0, false));
    return [
      ...closed,
      ...Array.from(this.open, ([id, { order, left }]) => this.askOf(id, order.steering, left, listsNodes)),
    ];
  }

  private askOf(
    id: number,
    { avoided, preferred, onlyPreferred, isPrecious }: Steering,
    count: number,
    listsNodes: boolean,
  ): Ask {
    const isBulk = id === BULK_ASK_ID;
    const { ask, askIds, retryPriority } = this.plan;
    return {
      ...ask,
      id: askIds.first + id * askIds.step,
      count,
      priority: isBulk ? ask.priority : retryPriority,
      avoidedNodes: [...avoided],
      preferredNodes: [...preferred],
      onlyPreferred,
      isPrecious,
      listsNodes: (listsNodes || this.plan.listsNodes) && isBulk,
    };
  }

  private idsFor(orders: readonly Order[]): number[] {
    const seen = new Map<string, number>();
    const keys = orders.map((order) => {
      const { avoided, preferred, onlyPreferred } = order.steering;
      const likeness = `${'retries' in order} ${onlyPreferred} ${onlyPreferred ? preferred : avoided}`;
      seen.set(likeness, (seen.get(likeness) ?? 0) + 1);
      return `${likeness} ${seen.get(likeness)}`;
    });
    const taken = new Set(keys.map((key) => this.ids.get(key)));
    let spare = BULK_ASK_ID;
    const unusedId = () => {
      for (spare++; taken.has(spare); ) spare++;
      return spare;
    };
    this.ids = new Map(keys.map((key) => [key, this.ids.get(key) ?? unusedId()]));
    return [...this.ids.values()];
  }

  private takeFor(order: Order): Task | undefined {
    if ('firstAttempts' in order) return this.firstAttempts > 0 ? this.unstarted[this.next++] : undefined;
    const task = order.retries.shift();
    return !task || this.retries.delete(task) ? task : this.takeFor(order);
  }
}

const countOf = (order: Order) => ('retries' in order ? order.retries.length : order.firstAttempts);
