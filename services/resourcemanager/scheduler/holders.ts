// Who holds what an application is waiting for, largest first.
import type { Holder } from '../../../lib/reasons/waits.ts';
import { amountOf } from '../../../lib/resources.ts';
import type { Partition, Tenant } from './model.ts';

const MOST_HOLDERS = 5;

function ranked(holdings: Iterable<[name: string, amount: number]>): Holder[] {
  const sums = new Map<string, number>();
  for (const [name, amount] of holdings) if (amount > 0) sums.set(name, (sums.get(name) ?? 0) + amount);
  return Array.from(sums, ([name, amount]) => ({ name, amount }))
    .sort((a, b) => b.amount - a.amount)
    .slice(0, MOST_HOLDERS);
}

function heldIn({ allocations }: Tenant, partition: Partition, type: string): number {
  let amount = 0;
  for (const { node, size } of allocations) if (node.partition === partition) amount += amountOf(size, type);
  return amount;
}

export function applicationsHolding(tenants: Iterable<Tenant>, partition: Partition, type: string): Holder[] {
  return ranked(
    Array.from(tenants, (tenant) => [
      `${tenant.id} of ${tenant.user} in ${tenant.queue.config.path}`,
      heldIn(tenant, partition, type),
    ]),
  );
}

export function mastersHolding(
  tenants: Iterable<Tenant>,
  partition: Partition,
  type: string,
  onlyOf?: string,
): Holder[] {
  const admitted = [...tenants].filter(
    ({ state, master, user }) => state === 'active' && master.label === partition.label && user === (onlyOf ?? user),
  );
  return ranked(admitted.map(({ id, master }) => [id, amountOf(master.size, type)]));
}
