import type { Cancel, Clock } from '../lib/clock.ts';

/** Time that passes only when it is told to. Things due at the same moment run in the order they were set. */
export class VirtualClock implements Clock {
  /** Runs after every callback. */
  afterStep: () => void = () => {};
  private readonly timers = new Map<number, Set<() => void>>();
  /** The keys of `timers`, latest first. */
  private readonly times: number[] = [];
  private ready: (() => void)[] = [];

  constructor(private nowMs = 1_700_000_000_000) {}

  readonly now = (): number => this.nowMs;

  after(delayMs: number, run: () => void): Cancel {
    const atMs = this.nowMs + Math.max(Math.ceil(delayMs), 0);
    const due = this.timers.get(atMs) ?? this.open(atMs);
    const timer = () => run();
    due.add(timer);
    return () => due.delete(timer);
  }

  soon(run: () => void): void {
    this.ready.push(run);
  }

  /** Runs all that is due within `spanMs`, stopping early once `isDone`. Returns whether it was. */
  advance(spanMs: number, isDone: () => boolean = () => false): boolean {
    const endMs = this.nowMs + spanMs;
    for (this.runReady(); !isDone(); this.runReady()) {
      const atMs = this.times.at(-1);
      if (atMs === undefined || atMs > endMs) {
        this.nowMs = endMs;
        return false;
      }
      this.nowMs = atMs;
      const due = this.timers.get(atMs) ?? [];
      this.times.pop();
      this.timers.delete(atMs);
      for (const timer of due) this.step(timer);
    }
    return true;
  }

  private runReady(): void {
    while (this.ready.length > 0) {
      const batch = this.ready;
      this.ready = [];
      for (const run of batch) this.step(run);
    }
  }

  private step(run: () => void): void {
    run();
    this.afterStep();
  }

  private open(atMs: number): Set<() => void> {
    const due = new Set<() => void>();
    this.timers.set(atMs, due);
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.times[middle] ?? 0) > atMs) low = middle + 1;
      else high = middle;
    }
    this.times.splice(low, 0, atMs);
    return due;
  }
}
