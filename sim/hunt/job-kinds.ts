// The kinds of job in a hunt. The faults and the checks know nothing of them.
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import type { FinalStatus, Submission } from '../../lib/protocol/messages.ts';
import { resource } from '../../lib/resources.ts';
import type { TaskResult, TaskRun } from '../cluster.ts';
import type { Trial } from './trial.ts';

export interface DrawnJob {
  submission: Submission;
  task(run: TaskRun): TaskResult;
  /** How it must end, unless it is killed. */
  status: FinalStatus;
  /** The tasks that must have run to success by then. */
  mustSucceed: number[];
}

/** `settings` say where the job goes, and give it attempts enough to outlast any faults. */
type JobKind = (trial: Trial, settings: Record<string, string>) => DrawnJob;

/** Outlasts the loss and return of its node, so that a stale copy does not just end by itself. */
const LONG_TASK_MS = 25_000;
const FLAKY = 1;
const BROKEN = 2;
// With a launch that failed, and the signals.
const RETRIED_EXIT_CODES = [FLAKY, -1, 137, 143];

const shellJob: JobKind = (trial, settings) => {
  const { random } = trial;
  const taskCount = random.integer(1, 10);
  const longestMs = random.pick([100, 2000, 2000, 8000]);
  const longTasks = random.pick([0, 0, 1, 4]);
  const flakiness = random.pick([0, 0, 0.3]);
  const badNode = random.chance(0.2) ? random.pick(trial.layout.nodes).name : undefined;
  const broken = random.chance(0.15) ? random.integer(0, taskCount - 1) : undefined;
  const keepGoing = random.chance(0.5);
  const configuration = Configuration.of({ ...settings, 'heddle.task.retry-exit-codes': RETRIED_EXIT_CODES.join() });
  const shell = { command: 'pretend', taskCount, keepGoing, resource: resource(random.pick([1024, 2048]), 1) };
  const sound = [...Array(taskCount).keys()].filter((task) => task !== broken);
  return {
    submission: shellSubmission(shell, configuration),
    task({ node, task }) {
      if (task === broken) return { durationMs: random.integer(1, longestMs), exitCode: BROKEN };
      const fails = !trial.isCalm && (node === badNode || random.chance(flakiness));
      if (fails) return { durationMs: random.integer(200, 1500), exitCode: FLAKY };
      return { durationMs: task < longTasks ? LONG_TASK_MS : random.integer(1, longestMs), exitCode: 0 };
    },
    status: broken === undefined ? 'SUCCEEDED' : 'FAILED',
    mustSucceed: broken === undefined || keepGoing ? sound : [],
  };
};

export const JOB_KINDS: readonly JobKind[] = [shellJob];
