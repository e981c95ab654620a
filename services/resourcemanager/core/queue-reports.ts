import type { QueueList, QueueReport, QueueShare } from '../../../lib/protocol/messages.ts';
import { addTo, copyOf, plus, resource } from '../../../lib/resources.ts';
import { queueMasterLimit } from '../scheduler/limits.ts';
import type { Account, Partition, Queue, Rules } from '../scheduler/model.ts';
import { accountOf, chainOf } from '../scheduler/partitions.ts';
import { countsIn } from '../scheduler/preemption/victims.ts';
import type { State } from './state.ts';

export function queueReports({ scheduler, labels }: State): QueueList {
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
    };
  };
  return { queues: [...scheduler.queues.values()].map(report) };
}

function sharesIn(rules: Rules, partition: Partition): Map<Account, QueueShare> {
  const shares = new Map(
    [...partition.accounts.values()].map((account) => [account, shareOf(rules, partition, account)]),
  );
  const addUp = (queue: Queue, field: 'borrowed' | 'reserved' | 'pending', size: QueueShare['used'], count = 1) => {
    for (const account of chainOf(accountOf(partition, queue))) {
      const sum = shares.get(account)?.[field];
      if (sum && size) addTo(sum, size, count);
    }
  };
  for (const { request } of partition.reserving) addUp(request.tenant.queue, 'reserved', request.want.size);
  for (const queue of partition.accounts.keys()) {
    for (const { allocations, requests, state, master } of queue.tenants) {
      for (const { node, borrowed, size } of allocations)
        if (borrowed && node.partition === partition) addUp(queue, 'borrowed', size);
      for (const request of requests.values()) {
        const isHere = state === 'active' ? countsIn(rules, request, partition) : master.label === partition.label;
        if (isHere) addUp(queue, 'pending', request.want.size, request.count);
      }
    }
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
  };
}
