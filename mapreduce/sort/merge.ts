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

/**
 * A tournament in which each match keeps its loser, so only those of the last winner are played again. A heap would
 * compare waiting records at every step, which is slow when they are long and alike.
 */
function merged(readers: readonly RunReader[]): Records {
  const heads = readers.map((reader) => reader.next());
  // Match m is between the winners of 2m and 2m + 1. The readers follow the last match.
  const losers = new Int32Array(heads.length);
  const play = (match: number, reader: number): number => {
    const rival = losers[match] as number;
    if (!comesBefore(heads[rival], heads[reader])) return reader;
    losers[match] = reader;
    return rival;
  };
  const firstWinner = (match: number): number => {
    if (match >= heads.length) return match - heads.length;
    losers[match] = firstWinner(2 * match);
    return play(match, firstWinner(2 * match + 1));
  };
  let winner = firstWinner(1);
  let isLent = false;
  return () => {
    if (isLent && heads[winner]) {
      heads[winner] = readers[winner]?.next();
      for (let match = (heads.length + winner) >> 1; match > 0; match >>= 1) winner = play(match, winner);
    }
    isLent = true;
    return heads[winner];
  };
}

/** A reader that has ended comes last. */
function comesBefore(a: Pair | undefined, b: Pair | undefined): boolean {
  return a !== undefined && (b === undefined || comparePairs(a, b) < 0);
}
