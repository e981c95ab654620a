import type { Configuration } from '../config/configuration.ts';
import { jobKeys } from '../config/keys/job.ts';
import type { Resource } from '../protocol/messages.ts';
import { namedAmount } from '../resources.ts';
import { DISK_RESOURCES, type StorageNeeds, storageEnvironment, storageNeed, storageNeedsIn } from './storage.ts';

/**
 * What one of a job's containers wants: by the job's keys, then by its own variables, which win.
 * One that counts against a kind of disk and names none prefers that kind.
 */
export function jobStorage(
  configuration: Configuration,
  size?: Resource,
  environment: Record<string, string> = {},
): StorageNeeds {
  const counted = (['SSD', 'DISK'] as const).find((type) => size && namedAmount(size, DISK_RESOURCES[type]) > 0);
  const ofKeys = {
    localStorage: storageNeed(
      configuration.get(jobKeys.localStorage) ?? counted,
      configuration.get(jobKeys.ensuresLocalStorage),
    ),
    logStorage: storageNeed(configuration.get(jobKeys.logStorage), configuration.get(jobKeys.ensuresLogStorage)),
  };
  return storageNeedsIn({ ...storageEnvironment(ofKeys), ...environment });
}
