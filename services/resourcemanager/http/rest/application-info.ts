// One application, as Hadoop shows it.
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import { type Fields, float, repeated } from '../../../../lib/http/hadoop/wire.ts';
import { parseApplicationId } from '../../../../lib/ids.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { ApplicationReport, Ask, QueueReport } from '../../../../lib/protocol/messages.ts';
import { MEMORY, NOTHING, VCORES } from '../../../../lib/resources.ts';
import { systemClock } from '../../../../lib/system/clock.ts';
import { isOver, Nodes } from './lookups.ts';
import type { Call } from './route.ts';
import { percentOf, totalOf } from './totals.ts';

/** What an application's fields need beside its own report. */
export interface Surroundings {
  origin: string;
  nodes: Nodes;
  queues: QueueReport[];
}

export async function surroundingsOf(call: Call): Promise<Surroundings> {
  const [nodes, { queues }] = await Promise.all([Nodes.of(call), call.cluster.listQueues({})]);
  return { origin: call.origin, nodes, queues };
}

export const trackingUrlOf = (origin: string, applicationId: string): string => `${origin}/proxy/${applicationId}/`;

export const elapsedMs = (startedMs: number, finishedMs: number): number =>
  Math.max((finishedMs || systemClock.now()) - startedMs, 0);

export function timeoutInfo(application: ApplicationReport): Fields {
  const { expiresMs } = application;
  if (expiresMs === 0) return { type: 'LIFETIME', expiryTime: 'UNLIMITED', remainingTimeInSeconds: -1 };
  return {
    type: 'LIFETIME',
    expiryTime: new Date(expiresMs).toISOString().replace('Z', '+0000'),
    remainingTimeInSeconds: isOver(application) ? 0 : Math.max(Math.floor((expiresMs - systemClock.now()) / 1000), 0),
  };
}

const secondsMap = (memory: number, vcores: number): Fields => ({
  entry: repeated([
    { key: MEMORY, value: String(memory) },
    { key: VCORES, value: String(vcores) },
  ]),
});

const requestInfo = (ask: Ask): Fields => ({
  priority: ask.priority,
  allocationRequestId: ask.id,
  resourceName: '*',
  capability: resourceInfo(ask.resource),
  numContainers: ask.count,
  relaxLocality: true,
  nodeLabelExpression: ask.labelExpression ?? '',
  executionTypeRequest: { executionType: 'GUARANTEED', enforceExecutionType: false },
});

function masterInfo(application: ApplicationReport, { origin, nodes }: Surroundings): Fields {
  const { id, user, attempts, endpoint } = application;
  const { node = '', masterContainerId = '', registeredMs = 0 } = attempts.at(-1) ?? {};
  const isTracked = isOver(application) || registeredMs > 0;
  return {
    trackingUI: !isTracked ? 'UNASSIGNED' : isOver(application) ? 'History' : 'ApplicationMaster',
    trackingUrl: isTracked ? trackingUrlOf(origin, id) : undefined,
    amContainerLogs: node ? nodes.logsOf(node, masterContainerId, user) : undefined,
    amHostHttpAddress: node ? nodes.webOf(node) : undefined,
    amRPCAddress: endpoint?.rpcPort === undefined ? undefined : `${endpoint.host}:${endpoint.rpcPort}`,
    masterNodeId: node,
  };
}

function usageInfo(application: ApplicationReport, { queues }: Surroundings): Fields {
  const { used = NOTHING, uses, memoryMbSeconds, vcoreSeconds } = application;
  const reserved = totalOf(uses, (use) => use.reserved);
  const whileLive = (amount: number) => (isOver(application) ? -1 : amount);
  const percentOfQueue = (path: string) => {
    const shares = queues.find((queue) => queue.path === path)?.shares ?? [];
    return float(
      isOver(application)
        ? 0
        : percentOf(
            used,
            totalOf(shares, (share) => share.guarantee),
          ),
    );
  };
  const preemptedMasters = application.attempts.filter(({ exitStatus }) => exitStatus === ExitStatus.PREEMPTED).length;
  return {
    allocatedMB: whileLive(used.memoryMb),
    allocatedVCores: whileLive(used.vcores),
    reservedMB: whileLive(reserved.memoryMb),
    reservedVCores: whileLive(reserved.vcores),
    runningContainers: whileLive(application.liveContainers),
    memorySeconds: memoryMbSeconds,
    vcoreSeconds,
    queueUsagePercentage: percentOfQueue(application.queue),
    clusterUsagePercentage: percentOfQueue('root'),
    resourceSecondsMap: secondsMap(memoryMbSeconds, vcoreSeconds),
    numNonAMContainerPreempted: Math.max(application.preemptedContainers - preemptedMasters, 0),
    numAMContainerPreempted: preemptedMasters,
    // Heddle counts preempted containers, and not their sizes.
    preemptedResourceMB: 0,
    preemptedResourceVCores: 0,
    preemptedMemorySeconds: 0,
    preemptedVcoreSeconds: 0,
    preemptedResourceSecondsMap: {},
  };
}

const partitionUsages = ({ uses }: ApplicationReport): Fields => ({
  resourceUsagesByPartition: uses.map((use) => ({
    partitionName: use.partition,
    used: resourceInfo(use.used),
    reserved: resourceInfo(use.reserved),
    pending: resourceInfo(use.pending),
    amUsed: resourceInfo(use.master),
    amLimit: resourceInfo(),
    userAmLimit: resourceInfo(),
  })),
});

export function applicationInfo(application: ApplicationReport, surroundings: Surroundings): Fields {
  const { id, startedMs, finishedMs, attempts } = application;
  return {
    id,
    user: application.user,
    name: application.name,
    queue: application.queue,
    state: application.state,
    finalStatus: application.finalStatus,
    progress: float(100 * (application.progress?.fraction ?? 0)),
    diagnostics: application.diagnostics,
    clusterId: parseApplicationId(id).clusterId,
    applicationType: application.type,
    applicationTags: application.tags.join(),
    priority: application.priority,
    startedTime: startedMs,
    launchTime: attempts.find(({ registeredMs }) => registeredMs > 0)?.registeredMs ?? 0,
    finishedTime: finishedMs,
    elapsedTime: elapsedMs(startedMs, finishedMs),
    ...masterInfo(application, surroundings),
    ...usageInfo(application, surroundings),
    logAggregationStatus: 'DISABLED',
    unmanagedApplication: false,
    appNodeLabelExpression: application.labelExpression ?? '',
    amNodeLabelExpression: application.masterLabelExpression,
    resourceInfo: isOver(application) ? undefined : partitionUsages(application),
    resourceRequests: application.openAsks.map(requestInfo),
    timeouts: { timeout: [timeoutInfo(application)] },
  };
}
