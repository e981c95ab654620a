import type { Configuration } from '../lib/config/configuration.ts';
import { jobSettings } from '../lib/config/keys/job.ts';
import { Ask, type JobFile, type Resource, ShellJob, type Submission } from '../lib/protocol/messages.ts';
import { resource } from '../lib/resources.ts';
import { jobStorage } from '../lib/storage/job-storage.ts';
import { jobSubmission } from './job-submission.ts';

/** The distributed shell's size. The scheduler rounds it up to its minimum. */
export const DEFAULT_TASK_RESOURCE: Resource = resource(10, 1);
/** Its 100 MB would get an AppMaster killed for its memory, where the minimum is that small. */
export const DEFAULT_MASTER_RESOURCE: Resource = resource(256, 1);

/**
 * A shell job for Heddle's own AppMaster. The queue, labels and attempts come from the job keys in
 * `configuration`; the rest of the submission, such as its name and user, is the caller's to set.
 * Its `files` must be sent with `uploadFiles` first.
 */
export function shellSubmission(
  given: Partial<ShellJob>,
  configuration: Configuration,
  masterResource = DEFAULT_MASTER_RESOURCE,
  files: JobFile[] = [],
): Submission {
  const shell = ShellJob.create({ taskCount: 1, resource: DEFAULT_TASK_RESOURCE, ...given });
  return jobSubmission(configuration, masterResource, {
    name: 'DistributedShell',
    type: 'YARN',
    plannedAsks: [
      Ask.create({
        count: shell.taskCount,
        resource: shell.resource,
        ...jobStorage(configuration, shell.resource, shell.environment),
      }),
    ],
    job: { configuration: jobSettings(configuration), shell, files },
  });
}
