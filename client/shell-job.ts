import type { Configuration } from '../lib/config/configuration.ts';
import { jobKeys, jobSettings } from '../lib/config/keys/job.ts';
import { jobStorage } from '../lib/job-storage.ts';
import { Ask, type JobFile, type Resource, ShellJob, Submission } from '../lib/protocol/messages.ts';
import { resource } from '../lib/resources.ts';
import { storageEnvironment } from '../lib/storage.ts';

/** The distributed shell's size. The scheduler rounds it up to its minimum. */
export const DEFAULT_TASK_RESOURCE: Resource = resource(10, 1);
/** Its 100 MB would get an AppMaster killed for its memory, where the minimum is that small. */
export const DEFAULT_MASTER_RESOURCE: Resource = resource(256, 1);

/** A NodeManager sets both variables for an AppMaster's container, from its own installation. */
const MASTER_COMMAND = 'exec "$HEDDLE_NODE" "$HEDDLE_APPMASTER"';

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
  const masterStorage = jobStorage(configuration, masterResource);
  return Submission.create({
    name: 'DistributedShell',
    type: 'YARN',
    queue: configuration.get(jobKeys.queue),
    labelExpression: configuration.get(jobKeys.labelExpression),
    // In MapReduce a blank label for the AppMaster counts as none.
    masterAsk: {
      ...masterStorage,
      resource: masterResource,
      labelExpression: configuration.get(jobKeys.masterLabelExpression) || undefined,
    },
    masterSpec: { command: MASTER_COMMAND, tag: 'AppMaster', literalEnvironment: storageEnvironment(masterStorage) },
    maxAttempts: configuration.get(jobKeys.masterAttempts),
    startTimeoutMs: configuration.get(jobKeys.startTimeoutMs),
    keepContainers: configuration.get(jobKeys.recovers),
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
