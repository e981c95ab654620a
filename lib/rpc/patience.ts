// A call that is over its caller's quota was not acted on, so it is made again until there is room.
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../reasons/reasons.ts';

const PATIENCE_MS = 30_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

/** What it returns pauses after a refusal, or throws the error if waiting is of no use. */
function waiter(signal?: AbortSignal): (error: unknown) => Promise<void> {
  let [pauseMs, waitedMs] = [FIRST_PAUSE_MS, 0];
  return async (error) => {
    if (!hasCode(error, 'OVER_QUOTA') || waitedMs >= PATIENCE_MS) throw error;
    // Calls that were refused together must not come back together.
    await sleep(pauseMs * (0.5 + Math.random()), undefined, { signal });
    waitedMs += pauseMs;
    pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
  };
}

export async function callWithinQuota<Reply>(call: () => Promise<Reply>): Promise<Reply> {
  for (const waitOut = waiter(); ; ) {
    try {
      return await call();
    } catch (error) {
      await waitOut(error);
    }
  }
}

/** The refusal comes before any item, so none is repeated. */
export async function* streamWithinQuota<Item>(open: () => AsyncIterable<Item>, cancel?: AbortSignal) {
  for (const waitOut = waiter(cancel); ; ) {
    try {
      return yield* open();
    } catch (error) {
      await waitOut(error);
    }
  }
}
