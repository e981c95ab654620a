/**
 * Time that passes only while this process runs. Deadlines use it, so that a ResourceManager that was
 * suspended, or whose clock was set forward, expires nobody for a silence that was its own.
 */
export class AwakeClock {
  private awakeMs = 0;

  constructor(
    private readonly tickMs: number,
    private lastTickMs: number,
  ) {}

  /** As of the last tick. */
  get now(): number {
    return this.awakeMs;
  }

  tick(nowMs: number): void {
    const passedMs = Math.max(nowMs - this.lastTickMs, 0);
    // This late, it was suspended, and can have run for no more than one tick before that.
    this.awakeMs += passedMs > 2 * this.tickMs ? this.tickMs : passedMs;
    this.lastTickMs = nowMs;
  }

  /** Allows for `since` having been read up to a tick early. */
  hasPassed(since: number, spanMs: number): boolean {
    return this.awakeMs - since >= spanMs + this.tickMs;
  }
}
