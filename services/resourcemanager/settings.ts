import type { Acl } from '../../lib/auth/acl.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { accessKeys } from '../../lib/config/keys/access.ts';
import { jobKeys, jobSettings } from '../../lib/config/keys/job.ts';
import { resourceManagerKeys as keys } from '../../lib/config/keys/resourcemanager.ts';
import { type Policy, policyOf } from '../../lib/policy.ts';
import type { NodeLabel } from '../../lib/protocol/messages.ts';
import type { SchedulerConfig } from '../../lib/queues/queue-config.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';

/** What the core needs of the configuration, read once. */
export interface Settings {
  policy: Policy;
  scheduler: SchedulerConfig;
  admins: Acl;
  labels: NodeLabel[];
  assumedLabels: NodeLabel[];
  labelAssignments: ReadonlyMap<string, string>;
  heartbeatMs: number;
  /** How often deadlines are checked. Nothing else waits for it. */
  tickMs: number;
  nodeExpiryMs: number;
  masterExpiryMs: number;
  grantExpiryMs: number;
  recoveryWaitMs: number;
  masterAttempts: number;
  mostMasterAttempts: number;
  keptApplications: number;
  setAside: { jobs: number; users: number; memoryMs: number; probeAfterMs: number };
  /** For the keys that a job leaves unset. */
  jobDefaults: Record<string, string>;
}

export function settingsOf(configuration: Configuration): Settings {
  const nodeExpiryMs = configuration.get(keys.nodeExpiryMs);
  const masterExpiryMs = configuration.get(keys.masterExpiryMs);
  const grantExpiryMs = configuration.get(keys.grantExpiryMs);
  // Whatever the key says, several beats must fit in an expiry, or healthy peers would be lost.
  const heartbeatMs = Math.min(
    configuration.get(keys.heartbeatMs),
    Math.floor(Math.min(nodeExpiryMs, masterExpiryMs) / 4),
  );
  const masterAttempts = configuration.get(keys.masterAttempts);
  const policy = policyOf(configuration);
  const scheduler = schedulerConfigOf(configuration).config;
  const { enabled, intervalMs } = scheduler.preemption;
  return {
    policy,
    scheduler,
    admins: configuration.get(accessKeys.admins),
    labels: configuration.get(keys.labels),
    assumedLabels: configuration.get(keys.assumedLabels),
    labelAssignments: new Map(Object.entries(configuration.get(keys.labelAssignments))),
    heartbeatMs,
    tickMs: Math.min(heartbeatMs, grantExpiryMs / 4, enabled ? intervalMs : heartbeatMs),
    nodeExpiryMs,
    masterExpiryMs,
    grantExpiryMs,
    recoveryWaitMs: configuration.get(keys.recoveryWaitMs),
    masterAttempts,
    mostMasterAttempts: configuration.get(keys.mostMasterAttempts) ?? masterAttempts,
    setAside: {
      jobs: configuration.get(keys.setAsideJobs),
      users: configuration.get(keys.setAsideUsers),
      memoryMs: configuration.get(keys.blameMemoryMs),
      probeAfterMs: configuration.get(keys.probeAfterMs),
    },
    jobDefaults: { [jobKeys.blacklistPolicy.name]: policy.blacklist, ...jobSettings(configuration) },
    keptApplications: configuration.get(keys.keptApplications),
  };
}
