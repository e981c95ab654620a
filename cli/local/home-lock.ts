import { setTimeout as pause } from 'node:timers/promises';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { lockDirectory } from '../../lib/system/lock.ts';

const LONGEST_PAUSE_MS = 100;

/** Waits for any other `up` or `down` in this home, each of which ends within its own time limits. */
export async function withHomeLock<T>(home: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const tryLock = () =>
    lockDirectory(home).catch((error) => {
      throw new HeddleError({ code: 'HOME_UNUSABLE', home, detail: messageOf(error) });
    });
  let release = await tryLock();
  while (!release) {
    // Two that try at the same moment both give way, so they must not try again in step.
    await pause(Math.random() * LONGEST_PAUSE_MS, undefined, { signal });
    release = await tryLock();
  }
  try {
    return await work();
  } finally {
    release();
  }
}
