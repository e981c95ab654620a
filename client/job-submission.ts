import type { Configuration } from '../lib/config/configuration.ts';
import { jobKeys } from '../lib/config/keys/job.ts';
import { type Resource, Submission } from '../lib/protocol/messages.ts';
import { jobStorage } from '../lib/storage/job-storage.ts';
import { storageEnvironment } from '../lib/storage/storage.ts';

/** The scheduler may grant more than was asked for, and a small limit would then end an AppMaster that fits. */
const LEAST_HEAP_MB = 512;

/**
 * A NodeManager sets both variables for an AppMaster's container, from its own installation. Left alone, V8 would size
 * its heap by the machine, and let it grow to four times what is alive.
 */
function masterCommand({ memoryMb }: Resource): string {
  const heapMb = Math.max(memoryMb, LEAST_HEAP_MB);
  return `exec "$HEDDLE_NODE" --max-old-space-size=${heapMb} --max-semi-space-size=4 "$HEDDLE_APPMASTER"`;
}

/** A submission for Heddle's own AppMaster: what the job keys say of any kind of job, and then `own`. */
export function jobSubmission(
  configuration: Configuration,
  masterResource: Resource,
  own: Partial<Submission>,
): Submission {
  const masterStorage = jobStorage(configuration, masterResource);
  return Submission.create({
    queue: configuration.get(jobKeys.queue),
    labelExpression: configuration.get(jobKeys.labelExpression),
    // In MapReduce a blank label for the AppMaster counts as none.
    masterAsk: {
      ...masterStorage,
      resource: masterResource,
      labelExpression: configuration.get(jobKeys.masterLabelExpression) || undefined,
    },
    masterSpec: {
      command: masterCommand(masterResource),
      tag: 'AppMaster',
      literalEnvironment: storageEnvironment(masterStorage),
    },
    maxAttempts: configuration.get(jobKeys.masterAttempts),
    viewAcl: configuration.get(jobKeys.viewAcl),
    modifyAcl: configuration.get(jobKeys.modifyAcl),
    startTimeoutMs: configuration.get(jobKeys.startTimeoutMs),
    keepContainers: configuration.get(jobKeys.recovers),
    ...own,
  });
}
