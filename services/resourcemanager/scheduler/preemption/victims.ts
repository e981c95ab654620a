// What both planners share: who may lose a container, in what order, and who is owed one.
import { plus } from '../../../../lib/resources.ts';
import type { Allocation, Demand, Partition, Request, Rules, Tenant } from '../model.ts';
import { compareTenants } from '../ordering.ts';
import { accountOf } from '../partitions.ts';

/** The reverse of the order in which they were served. Across queues, the newest application goes first. */
function compareOwners(a: Tenant, b: Tenant): number {
  if (a === b) return 0;
  return a.queue === b.queue ? compareTenants(b, a) : b.arrival - a.arrival;
}

const rankOf = ({ borrowed, isMaster }: Allocation) => (borrowed ? 0 : isMaster ? 2 : 1);

/** Borrowed containers first and AppMasters last; within an application, the least urgent and newest first. */
export function compareVictims(a: Allocation, b: Allocation): number {
  return (
    rankOf(a) - rankOf(b) || compareOwners(a.tenant, b.tenant) || b.priority - a.priority || b.sequence - a.sequence
  );
}

/** Whether it is borrowed or its queue is over its guarantee, and the queue is not protected. */
export function isSurplus({ calculator }: Rules, { tenant, node, borrowed }: Allocation): boolean {
  if (tenant.queue.config.preemptionDisabled) return false;
  const { used, guarantee } = accountOf(node.partition, tenant.queue);
  return borrowed || !calculator.fitsLimit(used, guarantee);
}

/** Containers that are being stopped already are as good as gone. */
export function stayingIn(partition: Partition): Allocation[] {
  const staying: Allocation[] = [];
  for (const { allocations } of partition.nodes.values())
    for (const allocation of allocations) if (!allocation.isLeaving) staying.push(allocation);
  return staying;
}

/** The same by application, in nearly the order of `compareVictims`, which makes sorting them cheap. */
export function stayingByTenant(partition: Partition): Map<Tenant, Allocation[]> {
  const tenants = [...partition.accounts.keys()].flatMap((queue) => [...queue.tenants]);
  const byTenant = new Map<Tenant, Allocation[]>();
  for (const tenant of tenants.filter(({ allocations }) => allocations.size > 0).sort(compareOwners)) {
    const staying = [...tenant.allocations].filter(({ node, isLeaving }) => !isLeaving && node.partition === partition);
    if (staying.length > 0) byTenant.set(tenant, staying.reverse());
  }
  return byTenant;
}

/**
 * An ask that spans partitions counts once: in the first that it names where its queue is owed the room,
 * else in the first that lends, else in the first that has a node for it.
 */
export function countsIn({ calculator }: Rules, { demands, want }: Request, partition: Partition): boolean {
  const possible = demands.filter(
    (demand) =>
      !demand.borrowing &&
      demand.account.ceiling.memoryMb > 0 &&
      demand.parkedIn !== demand.partition.unmatched &&
      demand.partition.nodes.size > 0,
  );
  const isOwed = ({ account, reservedNode }: Demand) =>
    calculator.fitsLimit(reservedNode ? account.used : plus(account.used, want.size), account.guarantee);
  const home = possible.find(isOwed) ?? possible.find((demand) => demand.partition.lends) ?? possible[0];
  return (home ?? demands[0])?.partition === partition;
}
