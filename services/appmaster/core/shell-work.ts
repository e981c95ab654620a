import type { Configuration } from '../../../lib/config/configuration.ts';
import { indexRanges, MOST_TASKS } from '../../../lib/index-ranges.ts';
import { jobStorage } from '../../../lib/job-storage.ts';
import { Ask, type JobFile, type ShellJob } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { storageEnvironment } from '../../../lib/storage.ts';
import type { Work } from './work.ts';

// On the command's own line, so that the line numbers in bash's errors stay right.
const ENTER_DIRECTORY = 'cd -- "$HEDDLE_CWD" || exit; ';

export function shellWork(job: ShellJob, files: JobFile[], configuration: Configuration): Work {
  const { taskCount, workingDirectory } = job;
  if (taskCount < 1 || taskCount > MOST_TASKS) {
    throw new HeddleError({
      code: 'BAD_JOB',
      detail: `it has ${taskCount} tasks, and may have from 1 to ${MOST_TASKS}`,
    });
  }
  const indices =
    job.indices === '' ? Array.from({ length: taskCount }, (_, index) => index) : indexRanges.parse(job.indices);
  if (!indices || (indices.at(-1) ?? 0) >= taskCount) {
    throw new HeddleError({ code: 'BAD_JOB', detail: `its indices must be ranges below ${taskCount}` });
  }
  const storage = jobStorage(configuration, job.resource, job.environment);
  const environment = { ...job.environment, ...storageEnvironment(storage) };
  return {
    indices,
    ask: Ask.create({ resource: job.resource, priority: job.priority, ...storage }),
    keepsGoing: job.keepGoing,
    launchSpec: (index, attempt) => ({
      command: workingDirectory ? ENTER_DIRECTORY + job.command : job.command,
      environment: {},
      literalEnvironment: {
        ...environment,
        ...(workingDirectory && { HEDDLE_CWD: workingDirectory }),
        HEDDLE_TASK_INDEX: String(index),
        HEDDLE_TASK_COUNT: String(taskCount),
        HEDDLE_TASK_ATTEMPT: String(attempt),
        YARN_SHELL_ID: String(index + 1),
      },
      tag: '',
      files,
      takesNotes: false,
      silenceLimitMs: 0,
    }),
  };
}
