import type { Cancel, Clock } from '../lib/clock.ts';

/** One process's view of the clock. All that it does goes through here, so it can be paused or killed at any point. */
export class SimulatedProcess implements Clock {
  private alive = true;
  /** Defined while it is paused. */
  private backlog: (() => void)[] | undefined;
  private readonly onDeath = new Set<() => void>();

  constructor(private readonly clock: Clock) {}

  readonly now = (): number => this.clock.now();

  get isAlive(): boolean {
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
    else if (this.alive) run();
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
    this.alive = false;
    this.backlog = undefined;
    for (const run of this.onDeath) run();
    this.onDeath.clear();
  }
}
