// Reading nodes, labels and queues.
import type * as Hadoop from '../../../lib/hadoop/messages.ts';
import { hadoopNodeReport, resourceTypeOf } from '../../../lib/hadoop/records.ts';
import { DEFAULT_PARTITION } from '../../../lib/labels.ts';
import { type NodeState, type QueueReport, QueueShare } from '../../../lib/protocol/messages.ts';
import { isWithin, queueNamed } from '../../../lib/queues/reported.ts';
import { MEMORY, VCORES } from '../../../lib/resources.ts';
import { isActive } from '../http/rest/nodes.ts';
import { percentOf } from '../http/rest/totals.ts';
import { hadoopApplicationReport } from './application-report.ts';
import type { ClientMethods, Services } from './services.ts';

const UNLIMITED = 2 ** 31 - 1;

export const clusterMethods = ({ applications, cluster, nodes, queues, web }: Services): ClientMethods => ({
  async getClusterNodes({ nodeStates }, caller) {
    const isWanted = (state: NodeState) => nodeStates.length === 0 || nodeStates.includes(`NS_${state}`);
    return { nodeReports: (await nodes(caller)).filter(({ state }) => isWanted(state)).map(hadoopNodeReport) };
  },
  async getClusterMetrics(_request, caller) {
    const all = await nodes(caller);
    const count = (wanted: NodeState) => all.filter(({ state }) => state === wanted).length;
    const clusterMetrics = {
      numNodeManagers: all.filter(isActive).length,
      numActive: count('RUNNING'),
      numUnhealthy: count('UNHEALTHY'),
      numDecommissioning: count('DECOMMISSIONING'),
      numDecommissioned: count('DECOMMISSIONED'),
      numLost: count('LOST'),
      numRebooted: count('REBOOTED'),
      numShutdown: count('SHUTDOWN'),
    };
    return { clusterMetrics };
  },
  async getClusterNodeLabels(_request, caller) {
    const { labels } = await cluster(caller).getCluster({});
    return { nodeLabels: labels.map(({ name, exclusive }) => ({ name, isExclusive: exclusive })) };
  },
  async getNodeToLabels(_request, caller) {
    const labelled = (await nodes(caller)).filter((node) => isActive(node) && node.partition !== DEFAULT_PARTITION);
    return { nodeToLabels: labelled.map(hadoopNodeReport) };
  },
  async getResourceTypeInfo(_request, caller) {
    const named = (await nodes(caller)).flatMap(({ description }) => Object.keys(description?.resource?.named ?? {}));
    const names = [...new Set([MEMORY, VCORES, ...named.sort()])];
    return { resourceTypeInfo: names.map((name) => ({ name, ...resourceTypeOf(name) })) };
  },
  async getQueueInfo({ queueName = '', includeApplications, includeChildQueues, recursive }, caller) {
    const all = await queues(caller);
    const queue = queueNamed(all, queueName);
    const info = queueInfo(queue, all, includeChildQueues ? (recursive ? Number.POSITIVE_INFINITY : 1) : 0);
    if (!includeApplications) return { queueInfo: info };
    const live = await applications(caller).listApplications({ states: ['ACCEPTED', 'RUNNING'], withoutReasons: true });
    const own = live.applications.filter((each) => isWithin(each.queue, queue));
    return { queueInfo: { ...info, applications: own.map((each) => hadoopApplicationReport(each, web)) } };
  },
});

/** As in Hadoop, the figures are those of the default partition. `depth` counts the levels of children to include. */
function queueInfo(queue: QueueReport, all: readonly QueueReport[], depth: number): Hadoop.QueueInfo {
  const share = queue.shares.find(({ partition }) => partition === DEFAULT_PARTITION) ?? QueueShare.create();
  const children = depth > 0 ? all.filter(({ name, path }) => path === `${queue.path}.${name}`) : [];
  return {
    queueName: queue.name,
    queuePath: queue.path,
    schedulerType: 'CapacityScheduler',
    state: `Q_${queue.state}`,
    capacity: share.capacity / 100,
    maximumCapacity: share.maximumCapacity / 100,
    currentCapacity: percentOf(share.used, share.guarantee) / 100,
    weight: share.weight ?? -1,
    maxParallelApps: queue.maxParallelApplications ?? UNLIMITED,
    accessibleNodeLabels: queue.accessibleLabels,
    defaultNodeLabelExpression: queue.defaultLabelExpression,
    preemptionDisabled: !queue.preemptable,
    intraQueuePreemptionDisabled: true,
    childQueues: children.map((child) => queueInfo(child, all, depth - 1)),
    applications: [],
  };
}
