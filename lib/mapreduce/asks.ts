// What a MapReduce job's tasks ask for. The client announces it at submission, and the AppMaster asks for it.
import type { Configuration } from '../config/configuration.ts';
import { mapKeys, reduceKeys } from '../config/keys/stages.ts';
import type { TaskType } from '../ids.ts';
import { Ask } from '../protocol/messages.ts';
import { resource } from '../resources.ts';
import { jobStorage } from '../storage/job-storage.ts';

const USUAL_MEMORY_MB = 1024;
export const PRIORITIES = { m: 20, r: 10 };

/** For first attempts. An unset label falls through to the job's, in the ResourceManager. */
export function taskAsk(type: TaskType, count: number, configuration: Configuration): Ask {
  const keys = type === 'm' ? mapKeys : reduceKeys;
  const memoryMb = configuration.get(keys.memoryMb);
  const size = resource(memoryMb > 0 ? memoryMb : USUAL_MEMORY_MB, configuration.get(keys.vcores));
  return Ask.create({
    count,
    priority: PRIORITIES[type],
    resource: size,
    labelExpression: configuration.get(keys.labelExpression),
    ...jobStorage(configuration, size),
  });
}
