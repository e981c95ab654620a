import type { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { jobKeys, jobSettings } from '../../lib/config/keys/job.ts';
import { mapKeys, mapReduceMasterKeys, reduceKeys } from '../../lib/config/keys/stages.ts';
import { taskKeys } from '../../lib/config/keys/task.ts';
import { taskAsk } from '../../lib/mapreduce/asks.ts';
import type { JobFile, MapReduceJob, Submission } from '../../lib/protocol/messages.ts';
import { resource } from '../../lib/resources.ts';
import { jobSubmission } from '../job-submission.ts';

const MASTER_READS = [jobKeys, mapKeys, reduceKeys, mapReduceMasterKeys, { counters: taskKeys.mostCounters }].flatMap(
  (keys) => Object.values<Key<unknown>>(keys),
);

/**
 * A MapReduce job for Heddle's own AppMaster. Its `files`, the plan among them, must be sent with `uploadFiles`
 * first. The output folder's parent must exist: an AppMaster that cannot see it is on another file system.
 */
export function mapReduceSubmission(job: MapReduceJob, configuration: Configuration, files: JobFile[]): Submission {
  const keys = mapReduceMasterKeys;
  const asks = [taskAsk('m', job.mapCount, configuration), taskAsk('r', job.reduceCount, configuration)];
  return jobSubmission(configuration, resource(configuration.get(keys.memoryMb), configuration.get(keys.vcores)), {
    name: configuration.get(keys.name) || 'MapReduce',
    type: 'MAPREDUCE',
    // Hadoop's DEFAULT, which is 0, leaves it to the queue.
    priority: configuration.get(keys.priority) || undefined,
    plannedAsks: asks.filter(({ count }) => count > 0),
    job: { configuration: jobSettings(configuration, MASTER_READS), mapReduce: job, files },
  });
}
