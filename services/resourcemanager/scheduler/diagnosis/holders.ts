// Who holds what an application is waiting for, largest first.
import type { Holder } from '../../../../lib/reasons/waits.ts';
import { amountOf } from '../../../../lib/resources.ts';
import type { Partition, Tenant } from '../model.ts';

const MOST_HOLDERS = 5;

/** A page of waiting applications asks this of every tenant for each, so it sorts and names only the few that lead. */
function ranked(
  tenants: Iterable<Tenant>,
  holdingOf: (tenant: Tenant) => number,
  nameOf: (tenant: Tenant) => string,
): Holder[] {
  const leaders: { tenant: Tenant; amount: number }[] = [];
  let least = 0;
  for (const tenant of tenants) {
    const amount = holdingOf(tenant);
    if (amount <= least) continue;
    leaders.push({ tenant, amount });
    leaders.sort((a, b) => b.amount - a.amount).splice(MOST_HOLDERS);
    least = leaders[MOST_HOLDERS - 1]?.amount ?? 0;
  }
  return leaders.map(({ tenant, amount }) => ({ name: nameOf(tenant), amount }));
}

function heldIn({ allocations }: Tenant, partition: Partition, type: string): number {
  let amount = 0;
  for (const { node, size } of allocations) if (node.partition === partition) amount += amountOf(size, type);
  return amount;
}

export function applicationsHolding(tenants: Iterable<Tenant>, partition: Partition, type: string): Holder[] {
  return ranked(
    tenants,
    (tenant) => heldIn(tenant, partition, type),
    ({ id, user, queue }) => `${id} of ${user} in ${queue.config.path}`,
  );
}

export function mastersHolding(
  tenants: Iterable<Tenant>,
  partition: Partition,
  type: string,
  onlyOf?: string,
): Holder[] {
  const holdingOf = ({ state, master, user }: Tenant) =>
    state === 'active' && master.label === partition.label && user === (onlyOf ?? user)
      ? amountOf(master.size, type)
      : 0;
  return ranked(tenants, holdingOf, ({ id }) => id);
}
