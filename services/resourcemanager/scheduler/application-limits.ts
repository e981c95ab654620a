// Whether a queue takes one more application at all.
import type { QueueConfig } from '../../../lib/queues/queue-config.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Queue } from './model.ts';
import { accountOf } from './partitions.ts';
import type { Scheduler } from './scheduler.ts';

/** Without a number of its own, a queue has the part of the cluster's that its largest guarantee is. */
export function queueCap(scheduler: Scheduler, queue: Queue): number {
  const { config, policy } = scheduler.rules;
  if (queue.config.maximumApplications !== undefined) return queue.config.maximumApplications;
  const partitions = [...queue.config.partitions.keys()].map(scheduler.partition);
  scheduler.prepare();
  const share = Math.max(...partitions.map((partition) => accountOf(partition, queue).absoluteCapacity));
  const hasAmounts = [...queue.config.partitions.values()].some(({ minimumResource }) => minimumResource?.memoryMb);
  // Amounts are no share of anything until there are nodes, and lacking a node is never a refusal.
  if (share === 0 && hasAmounts) return config.maximumApplications;
  const cap = config.maximumApplications * share;
  return Math.floor(policy.floatShares ? Math.fround(cap) : cap + 1e-6);
}

export const userCap = ({ minimumUserLimitPercent, userLimitFactor }: QueueConfig, ofQueue: number): number =>
  userLimitFactor === -1 ? ofQueue : Math.floor((ofQueue * minimumUserLimitPercent * userLimitFactor) / 100);

export function checkRoomInCluster({ queues, rules }: Scheduler): void {
  const waiting = [...queues.values()].reduce((sum, { inactive }) => sum + inactive.items.length, 0);
  const limit = rules.config.maximumApplications;
  if (waiting + (queues.get('root')?.activeCount ?? 0) >= limit)
    throw new HeddleError({ code: 'TOO_MANY_APPLICATIONS', limit });
}

export function checkRoomInQueue(scheduler: Scheduler, config: QueueConfig, user: string): void {
  const { path, stopped } = config;
  if (stopped) throw new HeddleError({ code: 'QUEUE_STOPPED', queue: path });
  const queue = scheduler.queues.get(path) as Queue;
  const limit = queueCap(scheduler, queue);
  const count = queue.activeCount + queue.inactive.items.length;
  if (count >= limit) throw new HeddleError({ code: 'TOO_MANY_APPLICATIONS', limit, queue: path });

  const ofUser = userCap(config, limit);
  if (count < ofUser) return;
  const theirs = [...queue.tenants].filter((tenant) => tenant.user === user && tenant.state !== 'ended');
  if (theirs.length >= ofUser)
    throw new HeddleError({ code: 'TOO_MANY_APPLICATIONS', limit: ofUser, queue: path, user });
}

export function checkRoomForUser({ tenants }: Scheduler, user: string, limit: number): void {
  if (tenants.size < limit) return;
  const theirs = [...tenants].filter((tenant) => tenant.user === user && tenant.state !== 'ended');
  if (theirs.length >= limit) throw new HeddleError({ code: 'TOO_MANY_OWN_APPLICATIONS', user, limit });
}
