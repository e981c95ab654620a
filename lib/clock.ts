export type Cancel = () => void;

/** Time, as everything that also runs in the simulator sees it. */
export interface Clock {
  now(): number;
  after(delayMs: number, run: () => void): Cancel;
  /** Runs once this turn's input has all been read, so that work can be batched without waiting. */
  soon(run: () => void): void;
}

/** Returns a trigger that runs `work` once, soon, however often it is pulled before then. */
export function coalesced(clock: Clock, work: () => void): () => void {
  let due = false;
  const run = () => {
    due = false;
    work();
  };
  return () => {
    if (due) return;
    due = true;
    clock.soon(run);
  };
}

export function every(clock: Clock, periodMs: number, work: () => void): Cancel {
  const run = () => {
    cancel = clock.after(periodMs, run);
    work();
  };
  let cancel = clock.after(periodMs, run);
  return () => cancel();
}

// The last moment that a Date can hold. It is also below what a message can carry exactly.
const LAST_MOMENT_MS = 8.64e15;

/** A span that people give as "for ever" must still make a time that can be sent, stored and printed. */
export const deadline = (nowMs: number, spanMs: number): number => Math.min(nowMs + spanMs, LAST_MOMENT_MS);
