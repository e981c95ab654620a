import { type Exit, ExitStatus, endedAsMeant, endedByCluster } from '../protocol/exit-status.ts';
import type { MetricSample } from '../protocol/messages.ts';
import { type Labels, sample } from './metric.ts';

/** Counts containers by how they ended, in a few kinds, since an exit status can be any of hundreds. */
export class Endings {
  private readonly counts = { succeeded: 0, failed: 0, over_limit: 0, stopped: 0, preempted: 0, aborted: 0 };

  add(exit: Exit): void {
    this.counts[outcomeOf(exit)]++;
  }

  samples(labels: Labels = {}): MetricSample[] {
    return Object.entries(this.counts).map(([outcome, count]) => sample(count, { ...labels, outcome }));
  }
}

function outcomeOf(exit: Exit) {
  switch (exit.exitStatus) {
    case ExitStatus.SUCCESS:
      return 'succeeded';
    case ExitStatus.PREEMPTED:
      return 'preempted';
    case ExitStatus.KILLED_EXCEEDED_PMEM:
    case ExitStatus.KILLED_FOR_EXCESS_LOGS:
      return 'over_limit';
    case ExitStatus.KILLED_BY_APPMASTER:
    case ExitStatus.KILLED_AFTER_APP_COMPLETION:
      return endedAsMeant(exit) ? 'stopped' : 'failed';
    default:
      return endedByCluster(exit.exitStatus) ? 'aborted' : 'failed';
  }
}
