import type { TaskType } from '../../../../lib/ids.ts';
import { JOB_COUNTERS } from '../../../../lib/mapreduce/job-counters.ts';
import { type Resource, TaskNote } from '../../../../lib/protocol/messages.ts';
import type { Outbox } from '../outbox.ts';
import type { Fate, Stage } from '../stage.ts';
import type { Attempt, Task } from '../task.ts';
import type { Counters } from './counters.ts';

/** A task's own process writes its note, so it may be anything. */
export function noteIn(bytes: Uint8Array | undefined): TaskNote | undefined {
  try {
    return bytes && TaskNote.decode(bytes);
  } catch {
    return undefined;
  }
}

export interface Running {
  partition: string;
  note?: TaskNote | undefined;
}

/** What one stage's attempts have reported and left. */
export class Ledger {
  /** By container id. */
  readonly running = new Map<string, Running>();
  /** Each task's latest success, which stays while the task runs again. */
  readonly results = new Map<Task, Attempt>();
  /** Where its containers have been. */
  readonly partitions = new Set<string>();
  /** As granted, once any has been. */
  size: Resource;
  private readonly counts = { launched: 0, succeeded: 0, failed: 0, killed: 0 };
  private spentMs = 0;

  constructor(
    private readonly type: TaskType,
    asked: Resource,
    private readonly outbox: Outbox,
    private readonly counters: Counters,
  ) {
    this.size = asked;
  }

  onStarted({ containerId }: Attempt, { partition, resource }: { partition: string; resource?: Resource | undefined }) {
    this.counts.launched++;
    this.running.set(containerId, { partition });
    this.partitions.add(partition);
    if (resource?.memoryMb) this.size = resource;
  }

  onEnded(attempt: Attempt, fate: Fate, note: Uint8Array | undefined): void {
    this.counts[fate]++;
    if (this.running.delete(attempt.containerId) && attempt.startedMs > 0)
      this.spentMs += Math.max(this.outbox.now() - attempt.startedMs, 0);
    if (fate !== 'succeeded') return;
    this.results.set(attempt.task, attempt);
    this.counters.record(attempt.task, noteIn(note));
  }

  /** In thousandths, so that it is not reported at every note. Only ended tasks make it 1: an attempt may fail at its very end. */
  fractionOf({ tasks, succeeded, failed }: Stage, mostFailed: number): number {
    let done = succeeded + Math.min(failed, mostFailed);
    if (done >= tasks.length) return 1;
    for (const { note } of this.running.values()) done += Math.min(Math.max(note?.progress || 0, 0), 1);
    return Math.min(Math.floor((1000 * done) / tasks.length + 1e-9), 999) / 1000;
  }

  /** The attempt that stands for each task that has not failed. */
  chosen(): Attempt[] {
    return [...this.results.values()].filter(({ task }) => task.state !== 'failed');
  }

  /** As in Hadoop, those that are zero are left out. */
  jobCounters(): [name: string, value: number][] {
    const { counts, size } = this;
    const names = JOB_COUNTERS[this.type];
    const spentMs = Math.round(this.spentMs);
    const all: [string, number][] = [
      [names.failed, counts.failed],
      [names.killed, counts.killed],
      [names.launched, counts.launched],
      [names.ms, spentMs],
      [names.vcoreMs, spentMs * size.vcores],
      [names.megabyteMs, Math.min(spentMs * size.memoryMb, Number.MAX_SAFE_INTEGER)],
    ];
    return all.filter(([, value]) => value > 0);
  }
}

/** One that has said nothing yet has fetched nothing. */
export const isShuffling = ({ note }: Running): boolean => !note || note.isShuffling || note.progress === 0;
