// Builds the queue tree, and each partition's accounts on it.
import type { QueueConfig } from '../../../lib/queues/queue-config.ts';
import { sharesOf } from '../../../lib/queues/shares.ts';
import { NOTHING, resource } from '../../../lib/resources.ts';
import { userCapOf } from './limits.ts';
import { newLine } from './line.ts';
import type { Account, Partition, Queue, Rules } from './model.ts';
import { NodeIndex } from './node-index.ts';
import { compareAccounts, compareArrivals } from './ordering.ts';
import { SortedList } from './sorted-list.ts';

/** By path, parents first. */
export function buildQueues(root: QueueConfig): Map<string, Queue> {
  const queues = new Map<string, Queue>();
  const add = (config: QueueConfig, position: number, parent?: Queue) => {
    const inactive = new SortedList(compareArrivals);
    const queue: Queue = {
      config,
      parent,
      position,
      tenants: new Set(),
      inactive,
      activeCount: 0,
      askingUsers: new Map(),
    };
    queues.set(config.path, queue);
    for (const [place, child] of config.children.entries()) add(child, place, queue);
  };
  add(root, 0);
  return queues;
}

export function buildAccounts(queues: Iterable<Queue>): Pick<Partition, 'root' | 'accounts'> {
  const accounts = new Map<Queue, Account>();
  for (const queue of queues) {
    const parent = queue.parent && accounts.get(queue.parent);
    const account: Account = {
      queue,
      parent,
      children: [],
      guarantee: NOTHING,
      ceiling: NOTHING,
      absoluteCapacity: 0,
      masterFraction: 0,
      userCap: NOTHING,
      used: resource(),
      load: 0,
      runningMasters: resource(),
      admittedMasters: resource(),
      users: new Map(),
      own: newLine(),
      borrowing: newLine(),
    };
    parent?.children.push(account);
    accounts.set(queue, account);
  }
  const [root] = accounts.values();
  return { root: root as Account, accounts };
}

export function newPartition(label: string, queues: Iterable<Queue>): Partition {
  return {
    label,
    lends: false,
    total: resource(),
    nodes: new Map(),
    index: new NodeIndex(),
    ...buildAccounts(queues),
    reshaped: true,
    freed: new Set(),
    reserving: new Set(),
    lackingSpace: new Map(),
    unmatched: new Set(),
    dirty: false,
  };
}

export const accountOf = (partition: Partition, queue: Queue): Account => partition.accounts.get(queue) as Account;

/** The account and its ancestors, leaf first. */
export function chainOf(account: Account): Account[] {
  return account.parent ? [account, ...chainOf(account.parent)] : [account];
}

export function loadOf(rules: Rules, partition: Partition, account: Account): number {
  const { minimumAllocation } = rules.config;
  if (account.absoluteCapacity === 0) return rules.calculator.share(account.used, partition.total);
  const basis = account.guarantee.memoryMb < minimumAllocation.memoryMb ? minimumAllocation : account.guarantee;
  return rules.calculator.share(account.used, basis);
}

/** Brings guarantees and ceilings up to date with the partition's size. */
export function shareOut(rules: Rules, partition: Partition): void {
  const shares = sharesOf(rules.config, partition.label, partition.total, rules.policy);
  for (const account of partition.accounts.values()) {
    const share = shares.get(account.queue.config.path);
    account.guarantee = share?.guarantee ?? NOTHING;
    account.ceiling = share?.ceiling ?? NOTHING;
    account.absoluteCapacity = share?.absoluteCapacity ?? 0;
    account.masterFraction = share?.masterFraction ?? 0;
    account.userCap = userCapOf(rules, partition, account);
    account.load = loadOf(rules, partition, account);
  }
  for (const { own, borrowing } of partition.accounts.values()) {
    own.children.items.sort(compareAccounts);
    borrowing.children.items.sort(compareAccounts);
  }
}
