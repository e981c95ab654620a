// What a kind of job must supply to take part. It knows of the faults only which nodes stayed up.
import type { Random } from '../sim/random.ts';
import type { Absences } from './absences.ts';
import type { CommandResult } from './cluster.ts';

/** Makes one job, whose tasks leave their traces in `folder`. */
export type JobKind = (folder: string, random: Random) => Job;

export interface Job {
  /** For `heddle`. The command must follow the job, and take `--detach` and `-D`. */
  args: string[];
  shouldSucceed: boolean;
  hasStarted(): boolean;
  /** Called once the cluster is idle. */
  judge(evidence: Evidence): Verdict;
}

export interface Evidence {
  absences: Pick<Absences, 'stayedUp' | 'heardBy'>;
  /** Unset if the job was detached. */
  follower: (CommandResult & { endedMs: number }) | undefined;
}

export interface Verdict {
  tasks: number;
  /** Excused or not. */
  reruns: number;
  violations: string[];
}
