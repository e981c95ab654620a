import { MapOutputIndex } from '../../lib/protocol/messages.ts';
import type { Pair, Sink } from '../records.ts';
import type { Task } from '../task.ts';
import { bytesOf, type Combine, mergeDown, mergedPartitions } from './merge.ts';
import { type Run, writeRun } from './run-file.ts';
import { SortBuffer } from './sort-buffer.ts';

/** Sorts a map's records in bounded memory, spilling as it must, into `file.out` and its index. */
export class MapOutput implements Sink {
  private readonly buffer: SortBuffer;
  private readonly spills: Run[] = [];

  /** `combine` is applied wherever spills are merged. */
  constructor(
    private readonly task: Task,
    limitBytes: number,
    private readonly combine?: Combine,
  ) {
    this.buffer = new SortBuffer(limitBytes, task.job.reduceCount);
  }

  write(pair: Pair): void {
    if (this.buffer.isFull) this.spill();
    this.buffer.add(pair);
  }

  close(): void {
    const last = this.spill();
    const { path, bytes, partitions } = this.spills.length === 1 ? last : this.mergeSpills();
    this.task.disks.publish(path, MapOutputIndex.encode(MapOutputIndex.create({ partitions })).finish());
    this.task.reporter.counts.mapOutputMaterializedBytes = bytes;
  }

  private spill(): Run {
    const { task, buffer } = this;
    const path = task.disks.placeScratch(buffer.usedBytes);
    const run = writeRun(
      task,
      path,
      buffer.takeSorted(() => task.reporter.tick()),
    );
    this.spills.push(run);
    return run;
  }

  private mergeSpills(): Run {
    const { task, combine } = this;
    task.reporter.beginPhase(5 / 6);
    const runs = mergeDown(task, this.spills, combine);
    task.reporter.beginPhase(1);
    const partitions = mergedPartitions(task, runs, (fraction) => task.reporter.advance(fraction), combine);
    return writeRun(task, task.disks.placeScratch(bytesOf(runs)), partitions);
  }
}
