// Who is served first.
import type { Account, Demand, Tenant } from './model.ts';

function compareByLoad(a: Account, b: Account, loadOfA: number, loadOfB: number): number {
  if (a.canAccess !== b.canAccess) return a.canAccess ? -1 : 1;
  const hasCapacity = a.absoluteCapacity > 0;
  if (hasCapacity !== b.absoluteCapacity > 0) return hasCapacity ? -1 : 1;
  // Priority never puts a queue that has its guarantee before one that lacks it.
  if (a.queue.parent?.config.ordering === 'priority-utilization' && loadOfA < 1 === loadOfB < 1) {
    const lead = b.queue.config.priority - a.queue.config.priority;
    if (lead !== 0) return lead;
  }
  return loadOfA - loadOfB || b.absoluteCapacity - a.absoluteCapacity || a.queue.position - b.queue.position;
}

export const compareAccounts = (a: Account, b: Account): number => compareByLoad(a, b, a.load, b.load);
export const compareBorrowers = (a: Account, b: Account): number =>
  compareByLoad(a, b, a.borrowingLoad, b.borrowingLoad);

/** For leaves anywhere in the tree. As in a walk from the root, the branches on which they part decide. */
export function compareLeaves(a: Account, b: Account): number {
  if (a === b) return 0;
  for (let left: Account | undefined = a; left; left = left.parent) {
    for (let right: Account | undefined = b; right; right = right.parent) {
      if (left.parent === right.parent) return compareAccounts(left, right);
    }
  }
  return 0;
}

export const compareArrivals = (a: Tenant, b: Tenant): number => b.priority - a.priority || a.arrival - b.arrival;

/** For applications of one queue. */
export function compareTenants(a: Tenant, b: Tenant): number {
  if (a.queue.config.ordering !== 'fair') return compareArrivals(a, b);
  return a.fairWeight - b.fairWeight || a.arrival - b.arrival;
}

export function compareDemands({ request: a }: Demand, { request: b }: Demand): number {
  return compareTenants(a.tenant, b.tenant) || a.want.priority - b.want.priority || a.want.askId - b.want.askId;
}

export function fairWeightOf(tenant: Tenant): number {
  const usedMb = tenant.used.memoryMb;
  if (!tenant.queue.config.sizeBasedWeight || usedMb === 0) return usedMb;
  let demandMb = usedMb;
  for (const { want, count } of tenant.requests.values()) demandMb += want.size.memoryMb * count;
  return usedMb / Math.log2(1 + demandMb);
}
