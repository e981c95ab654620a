// The cluster as a whole.
import { userInfo } from 'node:os';
import type { Configuration } from '../../../../lib/config/configuration.ts';
import { clusterKeys } from '../../../../lib/config/keys/cluster.ts';
import { buildInfo } from '../../../../lib/http/hadoop/build-info.ts';
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import type { Fields } from '../../../../lib/http/hadoop/wire.ts';
import { mapResource, minus, resource } from '../../../../lib/resources.ts';
import type { Call, Route } from './route.ts';
import { percentOf, sumOf, totalOf } from './totals.ts';

const STARTED_MS = Math.round(performance.timeOrigin);

/** A standby knows no `id`. */
export function clusterInfo(configuration: Configuration, id?: number): Fields {
  const usesEtcd = configuration.get(clusterKeys.isHighlyAvailable);
  return {
    id: id ?? STARTED_MS,
    startedOn: STARTED_MS,
    state: 'STARTED',
    haState: id === undefined ? 'STANDBY' : 'ACTIVE',
    rmStateStoreName: usesEtcd ? 'etcd' : 'lmdb',
    ...buildInfo('resourceManager'),
    haZooKeeperConnectionState: 'Heddle does not use ZooKeeper',
  };
}

async function metrics({ cluster, overview }: Call): Promise<Fields> {
  const [{ nodes, applications }, { queues }, { nodes: reports }] = await Promise.all([
    overview.getSummary({}),
    cluster.listQueues({}),
    cluster.listNodes({}),
  ]);
  const shares = queues[0]?.shares ?? [];
  const total = totalOf(shares, (share) => share.guarantee);
  const reserved = totalOf(shares, (share) => share.reserved);
  const held = totalOf(shares, (share) => share.used);
  const allocated = minus(held, reserved);
  const available = mapResource(minus(total, held), (amount) => Math.max(amount, 0));
  const pending = totalOf(shares, (share) => share.pending);
  const utilized = totalOf(reports, ({ utilization }) =>
    resource(utilization?.containers?.physicalMemoryMb, utilization?.containers?.vcores),
  );
  const amounts = Object.entries({ reserved, available, allocated, pending, total, utilized });
  const containers = sumOf(shares, (share) => share.containers);
  const nodeCounts = {
    lostNodes: nodes.LOST ?? 0,
    unhealthyNodes: nodes.UNHEALTHY ?? 0,
    decommissioningNodes: nodes.DECOMMISSIONING ?? 0,
    decommissionedNodes: nodes.DECOMMISSIONED ?? 0,
    rebootedNodes: nodes.REBOOTED ?? 0,
    activeNodes: nodes.RUNNING ?? 0,
    shutdownNodes: nodes.SHUTDOWN ?? 0,
  };
  return {
    appsSubmitted: sumOf(Object.values(applications), Number),
    appsCompleted: applications.FINISHED ?? 0,
    appsPending: sumOf(['NEW', 'NEW_SAVING', 'SUBMITTED', 'ACCEPTED'], (state) => applications[state] ?? 0),
    appsRunning: applications.RUNNING ?? 0,
    appsFailed: applications.FAILED ?? 0,
    appsKilled: applications.KILLED ?? 0,
    ...Object.fromEntries(amounts.map(([name, { memoryMb }]) => [`${name}MB`, memoryMb])),
    ...Object.fromEntries(amounts.map(([name, { vcores }]) => [`${name}VirtualCores`, vcores])),
    containersAllocated: containers,
    containersReserved: sumOf(shares, (share) => share.reservedContainers),
    containersPending: sumOf(shares, (share) => share.pendingContainers),
    totalNodes: sumOf(Object.values(nodeCounts), Number),
    ...nodeCounts,
    totalUsedResourcesAcrossPartition: resourceInfo(allocated),
    totalClusterResourcesAcrossPartition: resourceInfo(total),
    totalReservedResourcesAcrossPartition: resourceInfo(reserved),
    totalAllocatedContainersAcrossPartition: containers,
    crossPartitionMetricsAvailable: true,
    utilizedMBPercent: percentOf(utilized, total),
    utilizedVirtualCoresPercent: total.vcores > 0 ? (100 * utilized.vcores) / total.vcores : 0,
    // Heddle does not measure these, and typed clients need them present.
    rmSchedulerBusyPercent: -1,
    containerAssignedPerSecond: 0,
    rmEventQueueSize: 0,
    schedulerEventQueueSize: 0,
  };
}

/** A container may run under an id that has no name. */
function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid?.());
  }
}

export const clusterRoutes: Route[] = [
  ...(['GET /', 'GET /info'] as const).map(
    (at): Route => ({
      at,
      operation: 'Cluster/GetCluster',
      answers: ['clusterInfo', 'wrapped'],
      handle: async ({ cluster, configuration }) => clusterInfo(configuration, (await cluster.getCluster({})).id),
    }),
  ),
  { at: 'GET /metrics', operation: 'Cluster/ListQueues', answers: ['clusterMetrics', 'wrapped'], handle: metrics },
  {
    at: 'GET /userinfo',
    operation: 'Cluster/GetCluster',
    answers: ['clusterUserInfo', 'strings'],
    handle: async ({ request }) => ({ rmLoginUser: loginName(), requestedUser: request.caller.user }),
  },
];
