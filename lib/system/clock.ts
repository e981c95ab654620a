import type { Clock } from '../clock.ts';
import { Histogram } from '../metrics/histogram.ts';

/** The event loop's delay, sampled by the timers that a daemon sets anyway, so that measuring never wakes it. */
export const timerLateness = new Histogram([2, 5, 10, 25, 50, 100, 250, 1000, 5000]);

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, run) {
    const waitMs = Math.min(delayMs, LONGEST_TIMER_MS);
    const dueMs = performance.now() + Math.max(waitMs, 0);
    const timer = setTimeout(() => {
      timerLateness.observe(performance.now() - dueMs);
      run();
    }, waitMs);
    return () => clearTimeout(timer);
  },
  soon: (run) => void setImmediate(run),
};
