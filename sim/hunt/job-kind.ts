// The kinds of job in a hunt. The faults and the checks know nothing of them.
import type { FinalStatus, Submission } from '../../lib/protocol/messages.ts';
import type { TaskResult, TaskRun } from '../program.ts';
import type { Trial } from './trial.ts';

export interface DrawnJob {
  submission: Submission;
  task(run: TaskRun): TaskResult;
  /** How it must end, unless it is killed. */
  status: FinalStatus;
  /** The tasks that must have run to success by then. */
  mustSucceed: number[];
  /** Its AppMaster has causes of its own to run a task again. */
  repeatsTasks?: boolean;
  /** Throws if what the job has left is wrong. */
  checkEnding?(applicationId: string): void;
}

/** `settings` say where the job goes, and give it attempts enough to outlast any faults. */
export type JobKind = (trial: Trial, settings: Record<string, string>, name: string) => DrawnJob;

export const FLAKY = 1;
export const BROKEN = 2;
// With a launch that failed, and the signals.
export const RETRIED_EXIT_CODES = [FLAKY, -1, 137, 143];
