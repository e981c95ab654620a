// The smallest and largest containers, for the cluster and for each queue.
import { integer, type Key, key } from '../config/key.ts';
import { ofQueue, queueKeys } from '../config/keys/queue.ts';
import { schedulerKeys } from '../config/keys/scheduler.ts';
import type { Reader } from '../config/reader.ts';
import { MEMORY, type Resource, resource, VCORES } from '../resources.ts';
import { memoryMb } from './capacity.ts';
import type { QueueConfig } from './queue-config.ts';

export type Limits = QueueConfig['maximumAllocation'];

const resourceTypeKey = (type: string, bound: 'minimum' | 'maximum') =>
  key(`yarn.resource-types.${type}.${bound}-allocation`, type === MEMORY ? memoryMb : integer(0), {
    about: "It beats the scheduler's own key.",
  });

export function readClusterAllocation(reader: Reader): { minimum: Resource; maximum: Limits } {
  const named = reader.configuration
    .names()
    .flatMap((name) => /^yarn\.resource-types\.(.+)\.maximum-allocation$/.exec(name)?.[1] ?? []);
  const read = (...keys: Key<number | undefined>[]) =>
    keys.map((source) => ({ amount: reader.get(source) ?? 0, key: source.name })).findLast(({ amount }) => amount > 0);
  const maximum = new Map<string, { amount: number; key: string }>();
  const usualKeys = new Map([
    [MEMORY, [schedulerKeys.maximumMemoryMb]],
    [VCORES, [schedulerKeys.maximumVcores]],
  ]);
  for (const type of new Set([MEMORY, VCORES, ...named])) {
    const limit = read(...(usualKeys.get(type) ?? []), resourceTypeKey(type, 'maximum'));
    if (limit) maximum.set(type, limit);
  }
  const least = (type: string, usual: Key<number>) => {
    const smallest = read(usual, resourceTypeKey(type, 'minimum'));
    if (smallest) requireWithin(reader, type, smallest, maximum);
    return smallest?.amount;
  };
  const minimum = resource(least(MEMORY, schedulerKeys.minimumMemoryMb), least(VCORES, schedulerKeys.minimumVcores));
  return { minimum, maximum };
}

/** A queue's limit may exceed its parent's, but not the cluster's. */
export function readQueueAllocation(reader: Reader, path: string, inherited: Limits, cluster: Limits): Limits {
  const listKey = ofQueue(queueKeys.maximumAllocation, path);
  const listed = [...(reader.get(listKey) ?? [])].map(([type, amount]) => ({ type, amount, key: listKey.name }));
  const separate = [
    { type: MEMORY, source: ofQueue(queueKeys.maximumMemoryMb, path) },
    { type: VCORES, source: ofQueue(queueKeys.maximumVcores, path) },
  ].map(({ type, source }) => ({ type, amount: reader.get(source), key: source.name }));
  const limits = new Map(inherited);
  for (const { type, ...limit } of listed.length > 0 ? listed : separate.filter(({ amount }) => amount > 0)) {
    requireWithin(reader, type, limit, cluster);
    limits.set(type, limit);
  }
  return limits;
}

function requireWithin(reader: Reader, type: string, size: { amount: number; key: string }, limits: Limits): void {
  const limit = limits.get(type);
  if (!limit || size.amount <= limit.amount) return;
  const cause = { code: 'AMOUNT_EXCEEDS', ...size, type, limit: limit.amount, limitKey: limit.key } as const;
  reader.report('error', cause, limit.key);
}
