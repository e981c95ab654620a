// Long work on a daemon's one thread, done a slice at a time so that heartbeats and scheduling go on in between.
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** It begins when it is made. */
export class Slice {
  private endMs = performance.now() + SLICE_MS;

  get isOver(): boolean {
    return performance.now() >= this.endMs;
  }

  /** Lets other work in, and begins again. */
  async next(): Promise<void> {
    await setImmediate();
    this.endMs = performance.now() + SLICE_MS;
  }
}

/** Calls `each` on every item. Work that fits in one slice never waits for the event loop. */
export async function inSlices<Item>(items: Iterable<Item>, each: (item: Item) => void): Promise<void> {
  const slice = new Slice();
  for (const item of items) {
    each(item);
    if (slice.isOver) await slice.next();
  }
}

export function* batchesOf<Item>(items: readonly Item[], size: number): Iterable<Item[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}
