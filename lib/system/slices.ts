// Long work on a daemon's one thread, done a slice at a time so that heartbeats and scheduling go on in between.
import { setImmediate } from 'node:timers/promises';

export const SLICE_MS = 10;

/** Calls `each` on every item. Work that fits in one slice never waits for the event loop. */
export async function inSlices<Item>(items: Iterable<Item>, each: (item: Item) => void): Promise<void> {
  let endMs = performance.now() + SLICE_MS;
  for (const item of items) {
    each(item);
    if (performance.now() < endMs) continue;
    await setImmediate();
    endMs = performance.now() + SLICE_MS;
  }
}

export function* batchesOf<Item>(items: readonly Item[], size: number): Iterable<Item[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}
