// An application's open asks, and the demands that they make on partitions.
import { unreserve } from './books.ts';
import { dequeue, enqueue } from './line.ts';
import type { Demand, NodeTest, Partition, Request, Rules, Tenant, Want } from './model.ts';
import { accountOf } from './partitions.ts';

export interface PartitionFinder {
  partition(label: string): Partition;
  /** The non-exclusive partitions. */
  lenders: readonly Partition[];
}

/** A partition in which an ask may run, and what it needs of a node there; undefined if any node will do. */
export interface Site {
  partition: Partition;
  borrowing: boolean;
  suits: NodeTest | undefined;
}

function both(first: NodeTest | undefined, second: NodeTest | undefined): NodeTest | undefined {
  return first && second ? (node) => first(node) && second(node) : (first ?? second);
}

/** Each partition that the ask names, then each that it may borrow from. */
export function sitesOf(finder: PartitionFinder, want: Want): Site[] {
  const sites: Site[] = [];
  for (const { label, accepts } of want.targets) {
    let suits = accepts;
    for (const need of want.needs) suits = both(suits, need.accepts);
    sites.push({ partition: finder.partition(label), borrowing: false, suits });
    // A borrowed container is the first to be preempted, which is no place for an AppMaster.
    if (label !== '' || want.isMaster) continue;
    for (const partition of finder.lenders) {
      if (!want.excluded.includes(partition.label)) sites.push({ partition, borrowing: true, suits });
    }
  }
  return sites;
}

/** Undefined if the application shuns no node. */
export function notShunned({ blacklist }: Tenant, { avoided }: Want): NodeTest | undefined {
  if (blacklist.size === 0 && avoided.size === 0) return undefined;
  return ({ name, rack }) => !avoided.has(name) && !blacklist.has(name) && !blacklist.has(rack);
}

const anyNode: NodeTest = () => true;

export function lodge(finder: PartitionFinder, request: Request): void {
  const { tenant, want } = request;
  request.demands = sitesOf(finder, want).map(
    ({ partition, borrowing, suits }): Demand => ({
      request,
      partition,
      account: accountOf(partition, tenant.queue),
      borrowing,
      accepts: both(suits, notShunned(tenant, want)) ?? anyNode,
      kind: undefined,
      parkedIn: undefined,
      reservedNode: undefined,
    }),
  );
  for (const demand of request.demands) {
    enqueue(demand);
    if (want.isMaster && tenant.allocations.size > 0) demand.partition.successors.add(demand);
  }
}

export function withdraw(rules: Rules, request: Request): void {
  for (const demand of request.demands) {
    unreserve(rules, demand);
    dequeue(demand);
    demand.partition.successors.delete(demand);
    // It may have been holding room back from others.
    demand.partition.dirty = true;
  }
  request.demands = [];
}
