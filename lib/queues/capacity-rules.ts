// The rules that tie a queue's capacities to its children's.
import { ofQueue, partitionKeys, queueKeys } from '../config/keys/queue.ts';
import { schedulerKeys } from '../config/keys/scheduler.ts';
import type { Reader } from '../config/reader.ts';
import { amountOf, amountsOf, NOTHING, plus, type Resource, sameResource } from '../resources.ts';
import type { PartitionConfig, QueueConfig } from './queue-config.ts';
import { exactly, SUM_TOLERANCE } from './shares.ts';

const capacityKey = (queue: QueueConfig, label: string) => ofQueue(partitionKeys.capacity, queue.path, label).name;
const maximumKey = (queue: QueueConfig, label: string) =>
  ofQueue(partitionKeys.maximumCapacity, queue.path, label).name;

export function checkCapacities(reader: Reader, parent: QueueConfig): void {
  const allowsZeroSum = reader.get(ofQueue(queueKeys.allowsZeroSum, parent.path));
  const isLegacy = reader.get(schedulerKeys.legacyMode);
  if (isLegacy && !checkForms(reader, parent)) return;
  if (isLegacy) checkZeroAmounts(reader, parent);
  if (isLegacy) for (const child of parent.children) checkMissingAmounts(reader, child);
  for (const label of parent.partitions.keys()) {
    for (const child of parent.children) checkMaximum(reader, child, parent, label);
    // A value that could not be read would only be reported again as a wrong sum.
    if ([parent, ...parent.children].some((queue) => reader.isBad(capacityKey(queue, label)))) continue;
    if (isLegacy) checkAmounts(reader, parent, label);
    checkPercentages(reader, parent, label, isLegacy, allowsZeroSum);
  }
}

/** A percentage of 0 is also what an unset key reads as, so it goes with any form. */
function formOf(partition: PartitionConfig | undefined): string | undefined {
  if (partition?.minimumResource) return 'an amount';
  if (partition?.weight !== undefined) return 'a weight';
  return partition?.percent ? 'a percentage' : undefined;
}

const isPercentage = ({ weight, minimumResource }: PartitionConfig) => weight === undefined && !minimumResource;

function formsOf(queue: QueueConfig) {
  return [...queue.partitions].flatMap(([label, partition]) => {
    const form = formOf(partition);
    return form
      ? { form, key: capacityKey(queue, label), example: `${queue.path} has ${form}${label && ` on ${label}`}` }
      : [];
  });
}

function checkForms(reader: Reader, parent: QueueConfig): boolean {
  const [first, ...rest] = parent.children.flatMap(formsOf);
  if (!first) return true;
  const above = parent.path === 'root' ? [] : formsOf(parent);
  const odd =
    rest.find(({ form }) => form !== first.form) ??
    above.find(({ form }) => (form === 'an amount') !== (first.form === 'an amount'));
  if (!odd) return true;
  const examples = [first.example, odd.example];
  reader.report('error', { code: 'MIXED_CAPACITY_FORMS', key: odd.key, queue: parent.path, examples });
  return false;
}

/** Hadoop takes a missing capacity for a percentage, on each label that the queue has any key for. */
function checkMissingAmounts(reader: Reader, queue: QueueConfig): void {
  const amount = formsOf(queue).find(({ form }) => form === 'an amount');
  for (const [label, { minimumResource }] of queue.partitions) {
    const key = capacityKey(queue, label);
    if (!amount || minimumResource || reader.isBad(key)) continue;
    const examples = [amount.example, `it has none in ${key}`];
    reader.report('oldForm', { code: 'MIXED_CAPACITY_FORMS', key, queue: queue.path, examples }, amount.key);
  }
}

const labelWithAmount = ({ partitions }: Pick<QueueConfig, 'partitions'>) =>
  [...partitions].find(([, { minimumResource = NOTHING }]) => !sameResource(minimumResource, NOTHING))?.[0];

/** Keys for a label that the parent has none for do nothing, but Hadoop cannot load them in a queue that has an amount. */
export function checkStrayLabels(
  reader: Reader,
  parent: Pick<QueueConfig, 'path' | 'partitions'>,
  partitions: QueueConfig['partitions'],
  keysByLabel: ReadonlyMap<string, string>,
): void {
  if (labelWithAmount({ partitions }) === undefined || !reader.get(schedulerKeys.legacyMode)) return;
  for (const [label, key] of keysByLabel) {
    if (!parent.partitions.has(label))
      reader.report('oldForm', { code: 'STRAY_LABEL', key, label, parent: parent.path });
  }
}

/** To Hadoop an amount of zero is a percentage, so a parent and its children must both have more, or neither. */
function checkZeroAmounts(reader: Reader, parent: QueueConfig): void {
  const family = [parent, ...parent.children];
  const isUnread = (queue: QueueConfig) =>
    [...queue.partitions.keys()].some((label) => reader.isBad(capacityKey(queue, label)));
  if (parent.path === 'root' || parent.children.length === 0 || family.some(isUnread)) return;
  const [holder, ...others] = family.filter((queue) => labelWithAmount(queue) !== undefined);
  if (!holder || (holder === parent && others.length > 0)) return;
  const lack = holder === parent ? 'its children have' : `${parent.path} has`;
  const examples = [`${holder.path} has an amount`, `${lack} none above zero`];
  const key = capacityKey(holder, labelWithAmount(holder) ?? '');
  reader.report('oldForm', { code: 'MIXED_CAPACITY_FORMS', key, queue: parent.path, examples });
}

function checkPercentages(
  reader: Reader,
  parent: QueueConfig,
  label: string,
  isLegacy: boolean,
  allowsZeroSum: boolean,
): void {
  const own = parent.partitions.get(label);
  const children = parent.children.map((child) => ({ child, partition: child.partitions.get(label) }));
  const sum = exactly(children.reduce((total, { partition }) => total + (partition?.percent ?? 0), 0));
  const facts = { queue: parent.path, label };
  const reportSum = (gravity: 'error' | 'warning') => {
    const keys = parent.children.map((child) => capacityKey(child, label));
    const key = keys.find((name) => reader.configuration.setting(name)) ?? keys[0] ?? '';
    const parts = children.map(({ child, partition }) => `${child.name} ${partition?.percent ?? 0}`);
    const nearby = [capacityKey(parent, label), ofQueue(queueKeys.children, parent.path).name];
    reader.report(gravity, { code: 'CAPACITY_SUM', ...facts, key, sum, parts }, ...nearby);
  };
  const excess = exactly(sum - 100);
  if (!isLegacy) {
    if (excess > SUM_TOLERANCE) reportSum('warning');
  } else if (parent.children.every(({ partitions }) => [...partitions.values()].every(isPercentage))) {
    if (sum === 0) {
      if (own?.percent && !allowsZeroSum) reportSum('error');
    } else if (Math.abs(excess) > SUM_TOLERANCE + 1e-9) {
      reportSum('error');
    } else if (!formOf(own) && !allowsZeroSum) {
      const cause = { code: 'CAPACITY_UNDER_NOTHING', ...facts, key: capacityKey(parent, label) } as const;
      reader.report('error', cause, ofQueue(queueKeys.children, parent.path).name);
    }
  }
}

/** The first type of which there is more than `limit` allows. A limit says nothing of the types that it leaves out. */
function excessOf(amounts: Resource | undefined, limits: Resource | undefined) {
  return amountsOf(limits ?? NOTHING)
    .map(([type, limit]) => ({ type, limit, amount: amountOf(amounts ?? NOTHING, type) }))
    .find(({ amount, limit }) => limit > 0 && amount > limit);
}

export const amountsUnder = (parent: QueueConfig, label: string): Resource =>
  parent.children.map((child) => child.partitions.get(label)?.minimumResource ?? NOTHING).reduce(plus, NOTHING);

function checkAmounts(reader: Reader, parent: QueueConfig, label: string): void {
  const excess = excessOf(amountsUnder(parent, label), parent.partitions.get(label)?.minimumResource);
  const key = capacityKey(parent, label);
  if (excess) reader.report('error', { code: 'CHILDREN_EXCEED_PARENT', ...excess, key, queue: parent.path, label });
}

function checkMaximum(reader: Reader, queue: QueueConfig, parent: QueueConfig, label: string): void {
  const { minimumResource, maximumResource } = queue.partitions.get(label) ?? {};
  const parentMaximum = parent.partitions.get(label)?.maximumResource;
  const [own, parents] = [maximumKey(queue, label), maximumKey(parent, label)];
  const comparisons = [
    {
      excess: excessOf(minimumResource, maximumResource ?? parentMaximum),
      key: capacityKey(queue, label),
      limitKey: maximumResource ? own : parents,
    },
    { excess: excessOf(maximumResource, parentMaximum), key: own, limitKey: parents },
  ];
  for (const { excess, ...keys } of comparisons) {
    if (excess) reader.report('error', { code: 'AMOUNT_EXCEEDS', ...excess, ...keys });
  }
}
