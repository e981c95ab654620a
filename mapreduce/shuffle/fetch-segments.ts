import { indexRanges } from '../../lib/job/index-ranges.ts';
import { log, type Task } from '../task.ts';
import type { Segment } from './segment-file.ts';

/** Brings a reducer's partition to its disks, and keeps its note meanwhile. */
export async function fetchSegments(task: Task): Promise<Segment[]> {
  // Loaded here, so that a map never pays for gRPC.
  const { fetchPartition } = await import('./fetch.ts');
  const { reporter, disks, job } = task;
  const { counts } = reporter;
  let lastPath = '';
  try {
    return await fetchPartition({
      resourceManager: task.variable('HEDDLE_RESOURCEMANAGER'),
      token: task.variable('HEDDLE_TASK_TOKEN'),
      configuration: task.configuration,
      mapCount: job.mapCount,
      skippedMaps: indexRanges.parse(task.environment.HEDDLE_FAILED_MAPS ?? '') ?? [],
      partition: task.id.task,
      place() {
        // The size is not known yet, so the mean of those so far stands for it.
        lastPath = disks.placeScratch(counts.reduceShuffleBytes / Math.max(counts.shuffledMaps, 1));
        return lastPath;
      },
      progress({ maps, bytes, failures }) {
        counts.shuffledMaps = maps;
        counts.failedShuffles = failures;
        counts.reduceShuffleBytes = bytes;
        counts.fileBytesWritten = bytes;
        reporter.advance(maps / Math.max(job.mapCount, 1));
      },
      unfetchable: (attemptIds) => reporter.setUnfetchable(attemptIds),
      log: (line) => log(`${line}\n`),
    });
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? disks.failure(lastPath, error) : error;
  }
}
