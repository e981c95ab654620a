import { coalesced } from '../clock.ts';
import { systemClock } from '../system/clock.ts';

const GATHER_MS = 4;

/**
 * Waking for each frame costs more than serving it. So a server with thousands of busy connections reads them at most
 * every few milliseconds, and blocks for what is left of that time. A loop that has other work never blocks.
 */
export class Gathering {
  private readonly neverSignalled = new Int32Array(new SharedArrayBuffer(4));
  private untilMs = 0;

  /** Call on each frame. The wait follows once all that has arrived is read. */
  readonly waitForMore = coalesced(systemClock, () => {
    const leftMs = this.untilMs - performance.now();
    if (leftMs > 0) Atomics.wait(this.neverSignalled, 0, 0, leftMs);
    this.untilMs = performance.now() + GATHER_MS;
  });

  /** Skips the next wait. */
  hurry(): void {
    this.untilMs = 0;
  }
}
