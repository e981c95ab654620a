import { mapReduceMasterKeys, reduceKeys } from '../../../../lib/config/keys/stages.ts';
import type { TaskType } from '../../../../lib/ids.ts';
import { taskAsk } from '../../../../lib/mapreduce/asks.ts';
import { taskCommand } from '../../../../lib/mapreduce/command.ts';
import { MOST_TASKS } from '../../../../lib/protocol/limits.ts';
import type { MapReduceJob } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { storageEnvironment } from '../../../../lib/storage/storage.ts';
import { type Briefing, retryRulesOf } from '../job.ts';
import type { StageWork } from '../stage.ts';

// Hadoop's. Lower goes first, and a reduce that runs again goes before the other reduces.
const RETRY_PRIORITIES = { m: 5, r: 9 };

/** The maps or the reduces of a job. `failedMaps` gives the indices that a reducer is not to wait for. */
export function stageWork(type: TaskType, job: MapReduceJob, briefing: Briefing, failedMaps: () => string): StageWork {
  const { configuration, files, registration } = briefing;
  const isMap = type === 'm';
  const count = isMap ? job.mapCount : job.reduceCount;
  if (count < 0 || count > MOST_TASKS) {
    const detail = `it has ${count} ${isMap ? 'maps' : 'reduces'}, and may have from 0 to ${MOST_TASKS}`;
    throw new HeddleError({ code: 'BAD_JOB', detail });
  }
  if (job.outputDirectory !== '' && !job.outputDirectory.startsWith('/'))
    throw new HeddleError({ code: 'BAD_JOB', detail: 'its output folder must be an absolute path' });
  const ask = taskAsk(type, 0, configuration);
  const memoryMb = ask.resource?.memoryMb ?? 0;
  const silenceLimitMs = Math.max(configuration.get(mapReduceMasterKeys.taskTimeoutMs), 0);
  return {
    type,
    indices: Array.from({ length: count }, (_, index) => index),
    ask,
    retryPriority: RETRY_PRIORITIES[type],
    askIds: { first: isMap ? 0 : 1, step: 2 },
    listsNodes: job.mapCount > 0 && job.reduceCount > 0,
    ...retryRulesOf(configuration),
    ...(!isMap && {
      attempts: configuration.get(reduceKeys.attempts),
      runningLimit: configuration.get(reduceKeys.runningLimit),
    }),
    launchSpec: (_index, _number, attemptId) => ({
      command: taskCommand(memoryMb),
      environment: {},
      literalEnvironment: {
        ...storageEnvironment(ask),
        HEDDLE_TASK_ATTEMPT_ID: attemptId,
        HEDDLE_TASK_TOKEN: registration.taskToken,
        HEDDLE_TASK_MEMORY_MB: String(memoryMb),
        ...(!isMap && failedMaps() !== '' && { HEDDLE_FAILED_MAPS: failedMaps() }),
      },
      tag: '',
      files,
      takesNotes: true,
      silenceLimitMs,
    }),
  };
}
