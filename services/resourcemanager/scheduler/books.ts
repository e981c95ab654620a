// Who holds what. Usage is always charged to the partition that the node is in now.
import { addTo, tally } from '../../../lib/resources.ts';
import { enqueue, park } from './line.ts';
import type { Account, Allocation, Demand, Node, Partition, Rules, Tenant, UserAccount } from './model.ts';
import { accountOf, chainOf, updateLoad } from './partitions.ts';

/** 1 to charge, -1 to refund. */
type Sign = 1 | -1;

function changeUser({ users }: Account, user: string, change: (entry: UserAccount) => void): void {
  const known = users.get(user);
  const entry = known ?? { used: tally(), admittedMasters: tally(), tasks: 0 };
  change(entry);
  if (entry.used.memoryMb === 0 && entry.admittedMasters.memoryMb === 0) users.delete(user);
  else if (!known) users.set(user, entry);
}

export type Holding = Pick<Allocation, 'tenant' | 'node' | 'size' | 'isMaster' | 'borrowed'>;

/** Whether a container counts against its queue's and user's limits. */
export const isCounted = ({ policy }: Rules, borrowed: boolean): boolean => !borrowed || policy.countsBorrowed;

function post(rules: Rules, { tenant, node, size, isMaster, borrowed }: Holding, sign: Sign): void {
  const { partition } = node;
  const leaf = accountOf(partition, tenant.queue);
  const counts = isCounted(rules, borrowed);
  for (let account: Account | undefined = leaf; account; account = account.parent) {
    addTo(counts || !account.parent ? account.used : account.uncounted, size, sign);
    updateLoad(rules, partition, account);
  }
  if (counts) {
    changeUser(leaf, tenant.user, (entry) => {
      addTo(entry.used, size, sign);
      if (!isMaster) entry.tasks += sign;
    });
  }
  addTo(node.free, size, -sign);
  partition.index.update(node);
  if (sign < 0) {
    partition.freed.add(node);
    partition.dirty = true;
  }
}

export function postAllocation(rules: Rules, allocation: Allocation, sign: Sign): void {
  const { tenant, node, size, isMaster } = allocation;
  post(rules, allocation, sign);
  addTo(tenant.used, size, sign);
  const change = sign > 0 ? 'add' : 'delete';
  if (allocation.isLeaving) node.partition.leaving[change](allocation);
  if (allocation.borrowed) node.partition.borrowed[change](allocation);
  if (!isMaster) return;
  addTo(node.masters, size, sign);
  node.partition.epoch++;
  let account: Account | undefined = accountOf(node.partition, tenant.queue);
  for (; account; account = account.parent) addTo(account.runningMasters, size, sign);
}

export function markLeaving(allocation: Allocation): void {
  allocation.isLeaving = true;
  if (allocation.node.allocations.includes(allocation)) allocation.node.partition.leaving.add(allocation);
}

export function postAdmittedMaster(partition: Partition, tenant: Tenant, sign: Sign): void {
  const account = accountOf(partition, tenant.queue);
  for (const each of chainOf(account)) addTo(each.admittedMasters, tenant.master.size, sign);
  changeUser(account, tenant.user, (entry) => addTo(entry.admittedMasters, tenant.master.size, sign));
}

export function reservationOf({ request: { tenant, want } }: Demand, node: Node): Holding {
  return { tenant, node, size: want.size, isMaster: want.isMaster, borrowed: false };
}

/** Keeps smaller asks from taking each scrap of room on `node` as it appears. It counts as used. */
export function reserve(rules: Rules, demand: Demand, node: Node): void {
  demand.reservedNode = node;
  node.reservation = demand;
  park(demand, demand.partition.reserving);
  post(rules, reservationOf(demand, node), 1);
}

/** Puts the demand back in line, if it had a reservation. */
export function unreserve(rules: Rules, demand: Demand): void {
  const node = demand.reservedNode;
  if (!node) return;
  demand.reservedNode = undefined;
  node.reservation = undefined;
  post(rules, reservationOf(demand, node), -1);
  enqueue(demand);
}
