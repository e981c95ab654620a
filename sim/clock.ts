import type { Cancel, Clock } from '../lib/clock.ts';

/** One that was cancelled leaves a gap. */
type Timers = ((() => void) | undefined)[];

/** Time that passes only when it is told to. Things due at the same moment run in the order they were set. */
export class VirtualClock implements Clock {
  /** Runs after every callback. */
  afterStep: () => void = () => {};
  /** The timers of each moment, by its distance from the start: small integers make the quickest keys. */
  private readonly timers = new Map<number, Timers>();
  /** The keys of `timers`, latest first. */
  private readonly times: number[] = [];
  private readonly startMs: number;
  private ready: (() => void)[] = [];

  constructor(private nowMs = 1_700_000_000_000) {
    this.startMs = nowMs;
  }

  readonly now = (): number => this.nowMs;

  after(delayMs: number, run: () => void): Cancel {
    const atMs = this.nowMs - this.startMs + Math.max(Math.ceil(delayMs), 0);
    const due = this.timers.get(atMs) ?? this.open(atMs);
    const index = due.push(run) - 1;
    return () => {
      due[index] = undefined;
    };
  }

  soon(run: () => void): void {
    this.ready.push(run);
  }

  /** Runs all that is due within `spanMs`, stopping early once `isDone`. Returns whether it was. */
  advance(spanMs: number, isDone: () => boolean = () => false): boolean {
    const endMs = this.nowMs + spanMs;
    for (this.runReady(); !isDone(); this.runReady()) {
      const atMs = this.times.at(-1);
      if (atMs === undefined || this.startMs + atMs > endMs) {
        this.nowMs = endMs;
        return false;
      }
      this.nowMs = this.startMs + atMs;
      const due = this.timers.get(atMs) ?? [];
      this.times.pop();
      this.timers.delete(atMs);
      for (let index = 0; index < due.length; index++) {
        const timer = due[index];
        due[index] = undefined;
        if (timer) this.step(timer);
      }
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

  private open(atMs: number): Timers {
    const due: Timers = [];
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
