import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { resource } from '../../lib/resources.ts';
import { BROKEN, FLAKY, type JobKind, RETRIED_EXIT_CODES } from './job-kind.ts';

/** Outlasts the loss and return of its node, so that a stale copy does not just end by itself. */
const LONG_TASK_MS = 25_000;

export const shellJob: JobKind = (trial, settings) => {
  const { random } = trial;
  const taskCount = random.integer(1, 10);
  const longestMs = random.pick([100, 2000, 2000, 8000]);
  const longTasks = random.pick([0, 0, 1, 4]);
  const flakiness = random.pick([0, 0, 0.3]);
  const badNode = random.chance(0.2) ? random.pick(trial.layout.nodes).name : undefined;
  const brokenTask = random.chance(0.15) ? random.integer(0, taskCount - 1) : undefined;
  const keepGoing = random.chance(0.5);
  const configuration = Configuration.of({ ...settings, 'heddle.task.retry-exit-codes': RETRIED_EXIT_CODES.join() });
  const shell = { command: 'pretend', taskCount, keepGoing, resource: resource(random.pick([1024, 2048]), 1) };
  const sound = [...Array(taskCount).keys()].filter((task) => task !== brokenTask);
  return {
    submission: shellSubmission(shell, configuration),
    task({ node, task }) {
      if (task === brokenTask) return { durationMs: random.integer(1, longestMs), exitCode: BROKEN };
      const fails = !trial.isCalm && (node === badNode || random.chance(flakiness));
      if (fails) return { durationMs: random.integer(200, 1500), exitCode: FLAKY };
      return { durationMs: task < longTasks ? LONG_TASK_MS : random.integer(1, longestMs), exitCode: 0 };
    },
    status: brokenTask === undefined ? 'SUCCEEDED' : 'FAILED',
    mustSucceed: brokenTask === undefined || keepGoing ? sound : [],
  };
};
