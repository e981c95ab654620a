import type { Cancel, Clock } from '../lib/clock.ts';

/** One process's view of the clock. All that it does goes through here, so it can be paused or killed at any point. */
export class SimulatedProcess implements Clock {
  /** How many of its callbacks have run. */
  steps = 0;
  private alive = true;
  private effectsLeft = Number.POSITIVE_INFINITY;
  /** Defined while it is paused. */
  private backlog: (() => void)[] | undefined;
  private readonly onDeath = new Set<() => void>();

  constructor(private readonly clock: Clock) {}

  readonly now = (): number => this.clock.now();

  get isAlive(): boolean {
    return this.alive;
  }

  get isPaused(): boolean {
    return this.backlog !== undefined;
  }

  /** It will die just short of the effect after these, even in the middle of a step. */
  killAfter(effects: number): void {
    this.effectsLeft = effects;
  }

  /** Every port asks before each effect: the step that a process dies in runs to its end, but must leave no trace. */
  acts(): boolean {
    if (this.alive && this.effectsLeft-- === 0) this.kill();
    return this.alive;
  }

  after(delayMs: number, run: () => void): Cancel {
    let cancelled = false;
    const cancel = this.clock.after(delayMs, () => this.deliver(() => cancelled || run()));
    return () => {
      cancelled = true;
      cancel();
    };
  }

  soon(run: () => void): void {
    this.clock.soon(() => this.deliver(run));
  }

  /** Runs it now, when the process resumes, or never. */
  deliver(run: () => void): void {
    if (this.backlog) this.backlog.push(run);
    else if (this.alive) {
      this.steps++;
      run();
    }
  }

  whenKilled(run: () => void): Cancel {
    this.onDeath.add(run);
    return () => this.onDeath.delete(run);
  }

  pause(): void {
    if (this.alive) this.backlog ??= [];
  }

  resume(): void {
    const { backlog = [] } = this;
    this.backlog = undefined;
    for (const run of backlog) this.deliver(run);
  }

  kill(): void {
    if (!this.alive) return;
    this.alive = false;
    this.backlog = undefined;
    for (const run of this.onDeath) run();
    this.onDeath.clear();
  }
}
