import type { Ask } from '../../../lib/protocol/messages.ts';
import type { Task } from './task.ts';

const FIRST_ATTEMPTS = 0;
const RETRIES = 1;

/** The tasks that wait for a container, and the asks that stand for them. */
export class Backlog {
  private next = 0;
  private retries: Task[] = [];

  constructor(
    private readonly firstAttempts: readonly Task[],
    private readonly template: Ask,
  ) {}

  addRetry(task: Task): void {
    this.retries.push(task);
  }

  /** The task that a grant for this ask is for. Undefined if it is no longer needed. */
  take(askId: number, nowMs: number): Task | undefined {
    if (askId === FIRST_ATTEMPTS)
      return this.next < this.firstAttempts.length ? this.firstAttempts[this.next++] : undefined;
    const place = this.retries.findIndex(({ notBeforeMs }) => notBeforeMs <= nowMs);
    return place < 0 ? undefined : this.retries.splice(place, 1)[0];
  }

  /** Every ask, for at most `room` containers in all. Retries go first, so that a doomed job fails early. */
  asks(room: number, nowMs: number): Ask[] {
    const retries = Math.min(this.retries.filter(({ notBeforeMs }) => notBeforeMs <= nowMs).length, room);
    return [
      { ...this.template, id: RETRIES, priority: this.template.priority - 1, count: retries },
      { ...this.template, id: FIRST_ATTEMPTS, count: Math.min(this.firstAttempts.length - this.next, room - retries) },
    ];
  }

  /** When the next retry that is pausing may run. */
  nextDueMs(nowMs: number): number | undefined {
    return this.retries.find(({ notBeforeMs }) => notBeforeMs > nowMs)?.notBeforeMs;
  }
}
