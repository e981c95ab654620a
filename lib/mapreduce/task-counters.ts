// The counters that every task keeps, in the order in which Hadoop shows them.
import type { TaskNote } from '../protocol/messages.ts';

/** Stored notes refer to these by their places, so a new one goes last. */
export const TASK_COUNTERS = {
  fileBytesRead: 'File System Counters\tFILE: Number of bytes read',
  fileBytesWritten: 'File System Counters\tFILE: Number of bytes written',
  mapInputRecords: 'Map-Reduce Framework\tMap input records',
  mapOutputRecords: 'Map-Reduce Framework\tMap output records',
  mapOutputBytes: 'Map-Reduce Framework\tMap output bytes',
  mapOutputMaterializedBytes: 'Map-Reduce Framework\tMap output materialized bytes',
  combineInputRecords: 'Map-Reduce Framework\tCombine input records',
  combineOutputRecords: 'Map-Reduce Framework\tCombine output records',
  reduceInputGroups: 'Map-Reduce Framework\tReduce input groups',
  reduceShuffleBytes: 'Map-Reduce Framework\tReduce shuffle bytes',
  reduceInputRecords: 'Map-Reduce Framework\tReduce input records',
  reduceOutputRecords: 'Map-Reduce Framework\tReduce output records',
  spilledRecords: 'Map-Reduce Framework\tSpilled Records',
  shuffledMaps: 'Map-Reduce Framework\tShuffled Maps ',
  failedShuffles: 'Map-Reduce Framework\tFailed Shuffles',
  mergedMapOutputs: 'Map-Reduce Framework\tMerged Map outputs',
  cpuMs: 'Map-Reduce Framework\tCPU time spent (ms)',
  peakMapMemoryBytes: 'Map-Reduce Framework\tPeak Map Physical memory (bytes)',
  peakReduceMemoryBytes: 'Map-Reduce Framework\tPeak Reduce Physical memory (bytes)',
  bytesRead: 'File Input Format Counters \tBytes Read',
  bytesWritten: 'File Output Format Counters \tBytes Written',
} as const;

const STANDARD_NAMES = Object.values(TASK_COUNTERS);

/** All of a note's counters, by name. */
export function* countersIn({ counters, standardCounts }: TaskNote): Generator<[name: string, value: number]> {
  yield* Object.entries(counters);
  for (const [place, name] of STANDARD_NAMES.entries()) {
    const value = standardCounts[place];
    if (value !== undefined) yield [name, value];
  }
}

/** A job's value of such a counter is the largest of its tasks'. Of any other, it is their sum. */
export const isPeakCounter = (name: string): boolean =>
  name === TASK_COUNTERS.peakMapMemoryBytes || name === TASK_COUNTERS.peakReduceMemoryBytes;
