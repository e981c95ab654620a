// Builds the queue tree, and each partition's accounts on it.
import type { QueueConfig } from '../../../lib/queues/queue-config.ts';
import { canAccess, sharesOf } from '../../../lib/queues/shares.ts';
import { NOTHING, plus, type Resource, resource, tally } from '../../../lib/resources.ts';
import { smaller, userBasis, userCapOf } from './limits.ts';
import { newLine, reload } from './line.ts';
import type { Account, Node, NodeTraits, Partition, Queue, Rules } from './model.ts';
import { NodeIndex } from './node-index.ts';
import { compareArrivals } from './ordering.ts';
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
      lastOffer: undefined,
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
      canAccess: true,
      guarantee: NOTHING,
      basis: NOTHING,
      ceiling: NOTHING,
      absoluteCapacity: 0,
      absoluteMaximumCapacity: 0,
      masterFraction: 0,
      userCap: NOTHING,
      used: tally(),
      uncounted: tally(),
      load: 0,
      borrowingLoad: 0,
      runningMasters: resource(),
      admittedMasters: resource(),
      users: new Map(),
      own: newLine(false),
      borrowing: newLine(true),
      stall: undefined,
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
    yardstick: NOTHING,
    nodes: new Map(),
    index: new NodeIndex(),
    ...buildAccounts(queues),
    reshaped: true,
    freed: new Set(),
    leaving: new Set(),
    borrowed: new Set(),
    reserving: new Set(),
    lackingSpace: new Map(),
    unmatched: new Set(),
    successors: new Set(),
    dirty: false,
    hasBarredVisitor: false,
    epoch: 0,
    visits: { queues: 0, demands: 0 },
  };
}

/** It has no room until it is offered. `sequence` places it among the nodes that wait for a grant. */
export function newNode(traits: NodeTraits, partition: Partition, sequence: number): Node {
  const { name, rack, attributes, localStorage, logStorage } = traits;
  return {
    name,
    rack,
    attributes,
    localStorage,
    logStorage,
    partition,
    total: resource(),
    free: tally(),
    masters: resource(),
    allocations: [],
    open: false,
    takesOne: false,
    reservation: undefined,
    lastGrant: sequence,
    indexSlot: -1,
  };
}

export const accountOf = (partition: Partition, queue: Queue): Account => partition.accounts.get(queue) as Account;

/** The account and its ancestors, leaf first. */
export function chainOf(account: Account): Account[] {
  return account.parent ? [account, ...chainOf(account.parent)] : [account];
}

function loadOf({ calculator, policy }: Rules, { total }: Partition, account: Account, held: Resource): number {
  const load = calculator.ratio(held, account.absoluteCapacity === 0 ? total : account.basis, total);
  return policy.floatShares ? Math.fround(load) : load;
}

export function updateLoad(rules: Rules, partition: Partition, account: Account): void {
  const { used, uncounted } = account;
  const load = loadOf(rules, partition, account, used);
  reload(account, load, uncounted.memoryMb === 0 ? load : loadOf(rules, partition, account, plus(used, uncounted)));
}

/** Brings guarantees and ceilings up to date with the partition's size. */
export function shareOut(rules: Rules, partition: Partition): void {
  // Hadoop's dominant calculator takes the lesser of two maxima whole, even one that has no cores.
  const lesser = rules.config.calculator === 'dominant' ? smaller.bind(undefined, rules, partition) : undefined;
  const shares = sharesOf(rules.config, partition.label, partition.total, rules.policy, lesser);
  for (const account of partition.accounts.values()) {
    const { config } = account.queue;
    // The file may give a queue capacity in a partition that it cannot access.
    account.canAccess = canAccess(config, partition.label);
    const share = account.canAccess ? shares.get(config.path) : undefined;
    account.guarantee = share?.guarantee ?? NOTHING;
    account.basis = tally(userBasis(rules, partition, account));
    account.ceiling = tally(share?.ceiling);
    account.absoluteCapacity = share?.absoluteCapacity ?? 0;
    account.absoluteMaximumCapacity = share?.absoluteMaximumCapacity ?? 0;
    account.masterFraction = share?.masterFraction ?? 0;
    account.userCap = tally(userCapOf(rules, account));
    updateLoad(rules, partition, account);
  }
  for (const { own, borrowing } of partition.accounts.values()) {
    own.children.sort();
    borrowing.children.sort();
  }
}
