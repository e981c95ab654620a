// One application, as Hadoop's clients read it.
import type * as Hadoop from '../../../lib/hadoop/messages.ts';
import { toHadoopApplicationId, toHadoopAttemptId, toHadoopResource } from '../../../lib/hadoop/records.ts';
import type { ApplicationReport, MasterEndpoint } from '../../../lib/protocol/messages.ts';
import { MEMORY, NOTHING, plus, VCORES } from '../../../lib/resources.ts';
import { trackingUrlOf } from '../http/rest/application-info.ts';
import { sumOf, totalOf } from '../http/rest/totals.ts';

const NONE = 'N/A';
const LOG_AGGREGATION_DISABLED = 1;

/** The command-line classes print the original link, so an application without one gets its page there too. */
export const whereToFind = (web: string, applicationId: string, endpoint: MasterEndpoint | undefined) => ({
  host: endpoint?.host || NONE,
  rpcPort: endpoint?.rpcPort ?? -1,
  trackingUrl: trackingUrlOf(web, applicationId),
  originalTrackingUrl: endpoint?.trackingUrl || trackingUrlOf(web, applicationId),
});

const secondsOf = (memory: number, vcores: number): Hadoop.LongPair[] => [
  { key: MEMORY, value: memory },
  { key: VCORES, value: vcores },
];

function usageOf(application: ApplicationReport): Hadoop.ResourceUsageReport {
  const { used = NOTHING, uses, memoryMbSeconds, vcoreSeconds } = application;
  const reserved = totalOf(uses, (use) => use.reserved);
  return {
    numUsedContainers: application.liveContainers,
    numReservedContainers: sumOf(uses, (use) => use.reservedContainers),
    usedResources: toHadoopResource(used),
    reservedResources: toHadoopResource(reserved),
    neededResources: toHadoopResource(plus(used, reserved)),
    memorySeconds: memoryMbSeconds,
    vcoreSeconds,
    resourceSeconds: secondsOf(memoryMbSeconds, vcoreSeconds),
    // Heddle counts preempted containers, and not their sizes.
    preemptedResourceSeconds: secondsOf(0, 0),
  };
}

export function hadoopApplicationReport(application: ApplicationReport, web: string): Hadoop.ApplicationReport {
  const { id, attempts, startedMs } = application;
  const attempt = attempts.at(-1);
  return {
    applicationId: toHadoopApplicationId(id),
    user: application.user,
    queue: application.queue,
    name: application.name,
    ...whereToFind(web, id, application.endpoint),
    yarnApplicationState: application.state,
    finalApplicationStatus: `APP_${application.finalStatus}`,
    diagnostics: application.diagnostics,
    submitTime: startedMs,
    startTime: startedMs,
    launchTime: attempts.find(({ registeredMs }) => registeredMs > 0)?.registeredMs ?? 0,
    finishTime: application.finishedMs,
    appResourceUsage: usageOf(application),
    currentApplicationAttemptId: attempt && toHadoopAttemptId(attempt.id),
    progress: application.progress?.fraction ?? 0,
    applicationType: application.type,
    applicationTags: application.tags,
    logAggregationStatus: LOG_AGGREGATION_DISABLED,
    unmanagedApplication: false,
    priority: { priority: application.priority },
    appNodeLabelExpression: application.labelExpression ?? '<Not set>',
    amNodeLabelExpression: application.masterLabelExpression || '<DEFAULT_PARTITION>',
  };
}
