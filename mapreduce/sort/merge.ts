import { taskKeys } from '../../lib/config/keys/task.ts';
import { removeIfPossible } from '../local-disks.ts';
import { comparePairs, type Pair, type Records } from '../records.ts';
import type { Task } from '../task.ts';
import { type Run, RunReader, writeRun } from './run-file.ts';

/** Shortens sorted records, keeping their order. */
export type Combine = (records: Records) => Records;

export const bytesOf = (runs: readonly Run[]): number => runs.reduce((sum, run) => sum + run.bytes, 0);

/** Merges the smallest runs on disk, and removes them, until the rest can be merged at once. */
export function mergeDown(task: Task, runs: readonly Run[], combine?: Combine): Run[] {
  const factor = task.configuration.get(taskKeys.sortFactor);
  const left = [...runs];
  while (left.length > factor) {
    left.sort((a, b) => a.bytes - b.bytes);
    // The first pass takes just enough that all later ones are full, which rewrites the fewest bytes.
    const taken = left.splice(0, ((left.length - 2) % (factor - 1)) + 2);
    const partitions = mergedPartitions(task, taken, () => task.reporter.tick(), combine);
    left.push(writeRun(task, task.disks.placeScratch(bytesOf(taken)), partitions));
    for (const { path } of taken) removeIfPossible(path);
    task.reporter.advance((runs.length - left.length) / (runs.length - factor));
  }
  return left;
}

/** Each partition's records, from all of `runs`. `onProgress` is told how much of them has been read. */
export function* mergedPartitions(
  task: Task,
  runs: readonly Run[],
  onProgress: (fraction: number) => void,
  combine: Combine = (records) => records,
): Generator<Records> {
  const totalBytes = bytesOf(runs);
  let readBytes = 0;
  const onRead = (bytes: number) => {
    readBytes += bytes;
    onProgress(readBytes / totalBytes);
  };
  for (const index of runs[0]?.partitions.keys() ?? []) {
    const readers = runs.flatMap(({ path, partitions }) => {
      const partition = partitions[index];
      return partition?.bytes ? [new RunReader(task, path, partition, onRead)] : [];
    });
    yield combine(merged(readers));
  }
}

interface Head {
  reader: RunReader;
  /** A reader lends the same one each time. */
  pair: Pair;
}

function merged(readers: readonly RunReader[]): Records {
  const heap = readers
    .flatMap((reader) => {
      const pair = reader.next();
      return pair ? [{ reader, pair }] : [];
    })
    .sort((a, b) => comparePairs(a.pair, b.pair));
  let isTopLent = false;
  return () => {
    if (isTopLent && heap.length > 0) {
      const top = heap[0] as Head;
      const head = top.reader.next() ? top : (heap.pop() as Head);
      if (heap.length > 0) siftDown(heap, head);
    }
    isTopLent = true;
    return heap[0]?.pair;
  };
}

/** Puts `head` in the place of the top, and restores the heap. */
function siftDown(heap: Head[], head: Head): void {
  let at = 0;
  for (let child = 1; child < heap.length; child = 2 * at + 1) {
    if (child + 1 < heap.length && comparePairs((heap[child + 1] as Head).pair, (heap[child] as Head).pair) < 0)
      child++;
    const least = heap[child] as Head;
    if (comparePairs(head.pair, least.pair) <= 0) break;
    heap[at] = least;
    at = child;
  }
  heap[at] = head;
}
