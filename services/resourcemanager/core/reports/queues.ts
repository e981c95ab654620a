import { formatAcl } from '../../../../lib/auth/acl.ts';
import type { QueueList, QueueReport, QueueShare, QueueUser } from '../../../../lib/protocol/messages.ts';
import { addTo, copyOf, NOTHING, plus, type Resource, resource } from '../../../../lib/resources.ts';
import { competingUsers } from '../../scheduler/admission.ts';
import { queueCap, userCap } from '../../scheduler/application-limits.ts';
import { queueMasterLimit, usedBy, userLimits, userMasterLimit } from '../../scheduler/limits.ts';
import type { Account, Partition, Queue, Request, Rules } from '../../scheduler/model.ts';
import { accountOf, chainOf } from '../../scheduler/partitions.ts';
import { countsIn } from '../../scheduler/preemption/victims.ts';
import { maximumAllocationOf } from '../queues.ts';
import type { State } from '../state.ts';

export function queueReports({ scheduler, labels, largestNode }: State): QueueList {
  const partitions = ['', ...labels.keys()].map(scheduler.partition);
  scheduler.prepare();
  const shares = new Map(partitions.flatMap((partition) => [...sharesIn(scheduler.rules, partition)]));
  const report = (queue: Queue): QueueReport => {
    const {
      name,
      path,
      children,
      stopped,
      accessibleLabels,
      defaultLabelExpression,
      ordering,
      preemptionDisabled,
      maxParallelApplications,
    } = queue.config;
    const below = [...scheduler.queues.values()].filter(({ config }) => `${config.path}.`.startsWith(`${path}.`));
    const waitingApplications = below.reduce((count, { inactive }) => count + inactive.items.length, 0);
    const isBusy = queue.activeCount + waitingApplications > 0;
    const maxApplications = children.length === 0 ? queueCap(scheduler, queue) : 0;
    return {
      name,
      path,
      leaf: children.length === 0,
      state: !stopped ? 'RUNNING' : isBusy ? 'DRAINING' : 'STOPPED',
      accessibleLabels: [...accessibleLabels],
      defaultLabelExpression,
      ordering,
      preemptable: scheduler.rules.config.preemption.enabled && !preemptionDisabled,
      maxParallelApplications: Number.isFinite(maxParallelApplications) ? maxParallelApplications : undefined,
      activeApplications: queue.activeCount,
      waitingApplications,
      shares: partitions.flatMap((partition) => shares.get(accountOf(partition, queue)) ?? []),
      maximumAllocation: maximumAllocationOf(queue.config, largestNode),
      priority: queue.config.priority,
      maxApplications,
      maxApplicationsPerUser: Math.min(userCap(queue.config, maxApplications), maxApplications),
      minimumUserLimitPercent: queue.config.minimumUserLimitPercent,
      userLimitFactor: queue.config.userLimitFactor,
      defaultApplicationPriority: queue.config.defaultApplicationPriority,
      maximumLifetimeSeconds: queue.config.maximumLifetimeSeconds,
      defaultLifetimeSeconds: queue.config.defaultLifetimeSeconds,
      submitAcl: formatAcl(queue.config.submitters),
      administerAcl: formatAcl(queue.config.administrators),
      users: usersOf(scheduler.rules, partitions, queue),
    };
  };
  return { queues: [...scheduler.queues.values()].map(report) };
}

/** A request that several partitions could serve counts in one of them. */
export function isPendingIn(rules: Rules, request: Request, partition: Partition): boolean {
  const { state, master } = request.tenant;
  return state === 'active' ? countsIn(rules, request, partition) : master.label === partition.label;
}

function usersOf(rules: Rules, partitions: Partition[], queue: Queue): QueueUser[] {
  if (queue.tenants.size === 0) return [];
  const competing = competingUsers(queue);
  const standings = partitions.map((partition) => {
    const account = accountOf(partition, queue);
    return { label: partition.label, account, limitOf: userLimits(rules, partition, account) };
  });
  const newUser = (name: string): QueueUser => ({
    name,
    weight: queue.config.userWeights.get(name) ?? 1,
    activeApplications: 0,
    waitingApplications: 0,
    asking: queue.askingUsers.has(name),
    shares: standings
      .filter(({ label, account }) => label === '' || account.users.has(name))
      .map(({ label, account, limitOf }) => ({
        partition: label,
        used: copyOf(usedBy(account, name)),
        limit: limitOf(name),
        mastersUsed: copyOf(account.users.get(name)?.admittedMasters ?? NOTHING),
        mastersLimit: userMasterLimit(rules, account, name, competing),
      })),
  });
  const users = new Map<string, QueueUser>();
  for (const { user: name, state } of queue.tenants) {
    if (state === 'ended') continue;
    const user = users.get(name) ?? newUser(name);
    user[state === 'active' ? 'activeApplications' : 'waitingApplications']++;
    users.set(name, user);
  }
  return [...users.values()];
}

function sharesIn(rules: Rules, partition: Partition): Map<Account, QueueShare> {
  const shares = new Map(
    [...partition.accounts.values()].map((account) => [account, shareOf(rules, partition, account)]),
  );
  const addUp = (queue: Queue, add: (share: QueueShare) => void) => {
    for (const account of chainOf(accountOf(partition, queue))) add(shares.get(account) as QueueShare);
  };
  for (const { request } of partition.reserving) {
    addUp(request.tenant.queue, (share) => {
      addTo(share.reserved as Resource, request.want.size);
      share.reservedContainers++;
    });
  }
  for (const queue of partition.accounts.keys()) {
    const [borrowed, pending] = [resource(), resource()];
    let [containers, pendingContainers] = [0, 0];
    for (const { allocations, requests } of queue.tenants) {
      for (const allocation of allocations) {
        if (allocation.node.partition !== partition) continue;
        containers++;
        if (allocation.borrowed) addTo(borrowed, allocation.size);
      }
      for (const request of requests.values()) {
        if (!isPendingIn(rules, request, partition)) continue;
        addTo(pending, request.want.size, request.count);
        pendingContainers += request.count;
      }
    }
    addUp(queue, (share) => {
      addTo(share.borrowed as Resource, borrowed);
      addTo(share.pending as Resource, pending);
      share.containers += containers;
      share.pendingContainers += pendingContainers;
    });
  }
  return shares;
}

function shareOf(rules: Rules, partition: Partition, account: Account): QueueShare {
  const { parent, queue, absoluteCapacity, absoluteMaximumCapacity } = account;
  const percentOf = (part: number, whole = 1) => (whole > 0 ? Math.round((1e6 * part) / whole) / 1e4 : 0);
  return {
    partition: partition.label,
    capacity: percentOf(absoluteCapacity, parent?.absoluteCapacity),
    maximumCapacity: percentOf(absoluteMaximumCapacity, parent?.absoluteMaximumCapacity),
    absoluteCapacity: percentOf(absoluteCapacity),
    absoluteMaximumCapacity: percentOf(absoluteMaximumCapacity),
    weight: queue.config.partitions.get(partition.label)?.weight,
    guarantee: account.guarantee,
    ceiling: account.ceiling,
    used: plus(account.used, account.uncounted),
    borrowed: resource(),
    reserved: resource(),
    pending: resource(),
    mastersUsed: copyOf(account.admittedMasters),
    mastersLimit: account.children.length === 0 ? queueMasterLimit(rules, partition, account) : undefined,
    userMastersLimit:
      account.children.length === 0 ? userMasterLimit(rules, account, '', competingUsers(queue)) : undefined,
    mastersPercent: percentOf(account.masterFraction),
    containers: 0,
    reservedContainers: 0,
    pendingContainers: 0,
  };
}
