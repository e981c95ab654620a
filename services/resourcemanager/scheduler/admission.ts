// Whether an application may start its AppMaster. The limits keep AppMasters from crowding out their own tasks.
import { NOTHING, plus, type Resource } from '../../../lib/resources.ts';
import { queueMasterLimit, userMasterLimit } from './limits.ts';
import type { Partition, Queue, Rules, Tenant } from './model.ts';
import { accountOf } from './partitions.ts';

export type Bar =
  | { kind: 'queue-parallel'; queue: Queue }
  | { kind: 'user-parallel'; limit: number }
  | { kind: 'queue-masters' | 'user-masters'; used: Resource; limit: Resource };

export function parallelBar({ config }: Rules, tenant: Tenant, activeOfUser: number): Bar | undefined {
  for (let queue: Queue | undefined = tenant.queue; queue; queue = queue.parent) {
    if (queue.activeCount >= queue.config.maxParallelApplications) return { kind: 'queue-parallel', queue };
  }
  const limit = config.maxParallelApplications.byUser.get(tenant.user) ?? config.maxParallelApplications.usual;
  return activeOfUser >= limit ? { kind: 'user-parallel', limit } : undefined;
}

/** Users with open asks, and those whose applications all wait for admission. */
export function competingUsers({ askingUsers, inactive, config }: Queue): number {
  if (config.minimumUserLimitPercent >= 100) return 1;
  return new Set([...askingUsers.keys(), ...inactive.items.map(({ user }) => user)]).size;
}

export function masterBar(rules: Rules, partition: Partition, tenant: Tenant, users: number): Bar | undefined {
  const account = accountOf(partition, tenant.queue);
  const used = account.admittedMasters;
  // However low the limits are, each queue runs one application in each partition.
  if (used.memoryMb === 0) return undefined;
  const fits = (held: Resource, limit: Resource) => rules.calculator.fitsLimit(plus(held, tenant.master.size), limit);

  const limit = queueMasterLimit(rules, partition, account);
  if (!fits(used, limit)) return { kind: 'queue-masters', used, limit };
  const ofUser = account.users.get(tenant.user)?.admittedMasters ?? NOTHING;
  const userLimit = userMasterLimit(rules, account, tenant.user, users);
  if (!fits(ofUser, userLimit)) return { kind: 'user-masters', used: ofUser, limit: userLimit };
  return undefined;
}
