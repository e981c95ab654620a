// The queue tree, as Hadoop's capacity scheduler shows it. Percentages at a queue's top level are of the default
// partition, and amounts and counts are of all partitions.
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import { deferred, type Fields, float, SUBTYPE } from '../../../../lib/http/hadoop/wire.ts';
import { type QueueReport, QueueShare, type QueueUser } from '../../../../lib/protocol/messages.ts';
import { MEMORY, minus, NOTHING, VCORES } from '../../../../lib/resources.ts';
import type { Route } from './route.ts';
import { percentOf, sumOf, totalOf } from './totals.ts';

const UNLIMITED = 2 ** 31 - 1;

/** Heddle keeps no record of the scheduler's last moves. */
const HEALTH: Fields = {
  lastrun: 0,
  operationsInfo: ['allocation', 'release', 'preemption', 'reservation'].map((name) => ({
    operation: `last-${name}`,
    nodeId: 'N/A',
    containerId: 'N/A',
    queue: 'N/A',
  })),
  lastRunDetails: ['releases', 'allocations', 'reservations'].map((operation) => ({
    operation,
    count: 0,
    resources: resourceInfo(),
  })),
};

const aclsOf = ({ administerAcl, submitAcl }: QueueReport): Fields => ({
  queueAcl: Object.entries({
    ADMINISTER_QUEUE: administerAcl,
    APPLICATION_MAX_PRIORITY: '*',
    SUBMIT_APP: submitAcl,
  }).map(([accessType, accessControlList]) => ({ accessType, accessControlList })),
});

const allocatedIn = ({ used = NOTHING, reserved = NOTHING }: QueueShare) => minus(used, reserved);
const homeOf = ({ shares }: QueueReport) => shares[0] ?? QueueShare.create();

const sharesOf = ({ shares, accessibleLabels: labels }: QueueReport) =>
  shares.filter(
    ({ partition, used }) => partition === '' || labels.includes('*') || labels.includes(partition) || used?.memoryMb,
  );

function capacities(share: QueueShare, root: QueueReport) {
  const whole = root.shares.find(({ partition }) => partition === share.partition)?.guarantee;
  return {
    capacity: float(share.capacity),
    usedCapacity: float(percentOf(share.used, share.guarantee)),
    maxCapacity: float(share.maximumCapacity),
    absoluteCapacity: float(share.absoluteCapacity),
    absoluteUsedCapacity: float(percentOf(share.used, whole)),
    absoluteMaxCapacity: float(share.absoluteMaximumCapacity),
    weight: float(share.weight ?? -1),
    normalizedWeight: float(share.weight === undefined ? 0 : share.capacity / 100),
  };
}

function capacityVector({ weight, capacity }: QueueShare): Fields {
  const resourceValue = weight === undefined ? `${float(capacity)}%` : `${float(weight)}w`;
  return {
    configuredCapacityVector: `[${MEMORY}=${resourceValue},${VCORES}=${resourceValue}]`,
    capacityVectorEntries: [MEMORY, VCORES].map((resourceName) => ({ resourceName, resourceValue })),
  };
}

function commonInfo(queue: QueueReport, queues: QueueReport[], root: QueueReport): Fields {
  const children = queues.filter(({ path, name }) => path === `${queue.path}.${name}`);
  return {
    queueName: queue.name,
    queuePath: queue.path,
    maxParallelApps: queue.maxParallelApplications ?? UNLIMITED,
    isAbsoluteResource: false,
    queues: queue.leaf ? undefined : { queue: deferred(children, (child) => queueInfo(child, queues, root)) },
    capacities: {
      queueCapacitiesByPartition: sharesOf(queue).map((share) => ({
        partitionName: share.partition,
        ...capacities(share, root),
        maxAMLimitPercentage: float(queue.leaf ? share.mastersPercent : 0),
        configuredMinResource: resourceInfo(),
        configuredMaxResource: resourceInfo(),
        effectiveMinResource: resourceInfo(share.guarantee),
        effectiveMaxResource: resourceInfo(share.ceiling),
        queueCapacityVectorInfo: capacityVector(share),
      })),
    },
    maximumAllocation: resourceInfo(queue.maximumAllocation),
    queueAcls: aclsOf(queue),
    queuePriority: queue.priority,
    orderingPolicyInfo: queue.ordering,
    mode: homeOf(queue).weight === undefined ? 'percentage' : 'weight',
    queueType: queue.leaf ? 'leaf' : 'parent',
    creationMethod: 'static',
    autoCreationEligibility: 'off',
    autoQueueTemplateProperties: {},
    autoQueueParentTemplateProperties: {},
    autoQueueLeafTemplateProperties: {},
  };
}

function queueInfo(queue: QueueReport, queues: QueueReport[], root: QueueReport): Fields {
  const { shares, leaf } = queue;
  const home = homeOf(queue);
  return {
    [SUBTYPE]: leaf ? 'capacitySchedulerLeafQueueInfo' : undefined,
    ...capacities(home, root),
    numApplications: queue.activeApplications + queue.waitingApplications,
    state: queue.state,
    resourcesUsed: resourceInfo(totalOf(shares, (share) => share.used)),
    hideReservationQueues: false,
    nodeLabels: queue.accessibleLabels,
    allocatedContainers: sumOf(shares, (share) => share.containers),
    reservedContainers: sumOf(shares, (share) => share.reservedContainers),
    pendingContainers: sumOf(shares, (share) => share.pendingContainers),
    resources: {
      resourceUsagesByPartition: sharesOf(queue).map((share) => ({
        partitionName: share.partition,
        used: resourceInfo(allocatedIn(share)),
        reserved: resourceInfo(share.reserved),
        pending: resourceInfo(share.pending),
        ...(leaf && {
          amUsed: resourceInfo(share.mastersUsed),
          amLimit: resourceInfo(share.mastersLimit),
          userAmLimit: resourceInfo(share.userMastersLimit),
        }),
      })),
    },
    minEffectiveCapacity: resourceInfo(home.guarantee),
    maxEffectiveCapacity: resourceInfo(home.ceiling),
    autoCreateChildQueueEnabled: false,
    leafQueueTemplate: {},
    ...commonInfo(queue, queues, root),
    ...(leaf && leafInfo(queue)),
  };
}

function leafInfo(queue: QueueReport): Fields {
  const home = homeOf(queue);
  return {
    numActiveApplications: queue.activeApplications,
    numPendingApplications: queue.waitingApplications,
    numContainers: sumOf(queue.shares, (share) => share.containers),
    maxApplications: queue.maxApplications,
    maxApplicationsPerUser: queue.maxApplicationsPerUser,
    userLimit: float(queue.minimumUserLimitPercent),
    users: { user: deferred(queue.users, userInfo) },
    userLimitFactor: float(queue.userLimitFactor),
    configuredMaxAMResourceLimit: float(home.mastersPercent / 100),
    AMResourceLimit: resourceInfo(home.mastersLimit),
    usedAMResource: resourceInfo(home.mastersUsed),
    userAMResourceLimit: resourceInfo(home.userMastersLimit),
    preemptionDisabled: !queue.preemptable,
    intraQueuePreemptionDisabled: true,
    defaultNodeLabelExpression: queue.defaultLabelExpression || undefined,
    defaultPriority: queue.defaultApplicationPriority,
    isAutoCreatedLeafQueue: false,
    maxApplicationLifetime: queue.maximumLifetimeSeconds || -1,
    defaultApplicationLifetime: queue.defaultLifetimeSeconds || -1,
  };
}

const userInfo = ({ name, shares, ...user }: QueueUser): Fields => ({
  username: name,
  resourcesUsed: resourceInfo(totalOf(shares, (share) => share.used)),
  numPendingApplications: user.waitingApplications,
  numActiveApplications: user.activeApplications,
  AMResourceUsed: resourceInfo(totalOf(shares, (share) => share.mastersUsed)),
  userResourceLimit: resourceInfo(shares[0]?.limit),
  resources: {
    resourceUsagesByPartition: shares.map((share) => ({
      partitionName: share.partition,
      used: resourceInfo(share.used),
      reserved: resourceInfo(),
      pending: resourceInfo(),
      amUsed: resourceInfo(share.mastersUsed),
      amLimit: resourceInfo(share.mastersLimit),
      userAmLimit: resourceInfo(share.mastersLimit),
    })),
  },
  userWeight: float(user.weight),
  isActive: user.asking,
});

export const schedulerRoutes: Route[] = [
  {
    at: 'GET /scheduler',
    operation: 'Cluster/ListQueues',
    answers: ['scheduler', 'wrapped'],
    async handle({ cluster }) {
      const { queues } = await cluster.listQueues({});
      const root = queues[0] as QueueReport;
      const { capacity, usedCapacity, maxCapacity, weight, normalizedWeight } = capacities(homeOf(root), root);
      const own = {
        capacity,
        usedCapacity,
        maxCapacity,
        weight,
        normalizedWeight,
        queueCapacityVectorInfo: capacityVector(homeOf(root)),
        health: HEALTH,
      };
      return { schedulerInfo: { [SUBTYPE]: 'capacityScheduler', ...own, ...commonInfo(root, queues, root) } };
    },
  },
];
