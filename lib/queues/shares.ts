// What each queue's capacities come to in a partition of a given size.
import { DEFAULT_PARTITION } from '../labels.ts';
import type { Policy } from '../policy.ts';
import { combine, mapResource, minus, NOTHING, plus, type Resource, sameResource } from '../resources.ts';
import type { PartitionConfig, QueueConfig, SchedulerConfig } from './queue-config.ts';

export interface Share {
  guarantee: Resource;
  ceiling: Resource;
  /** Fractions of the partition's memory, from 0 to 1. */
  absoluteCapacity: number;
  absoluteMaximumCapacity: number;
  masterFraction: number;
}

/** Of the partition's total, type by type, because amounts need not take the same part of each. */
interface Fractions {
  guarantee: Resource;
  ceiling: Resource;
}

type Amounts = Pick<Share, 'guarantee' | 'ceiling'>;

type Terms = Pick<PartitionConfig, 'percent' | 'weight' | 'maximumPercent' | 'minimumResource' | 'maximumResource'>;

/** Sheds the error of binary arithmetic, which is in the 16th digit, so that 70% of 20480 is not 14335.999…. */
export const exactly = (value: number): number => Number(value.toPrecision(14));

/** How a queue's own maximum and its parent's make one, where amounts are loose. */
type Lesser = (own: Resource, inherited: Resource) => Resource;

const lesserOfEachType: Lesser = (own, inherited) =>
  combine(own, inherited, (amount, bound) => Math.min(bound, amount || bound));

/** A maximum of nothing at all is the same as none. */
const writtenMaximum = ({ maximumResource = NOTHING }: Terms) =>
  sameResource(maximumResource, NOTHING) ? undefined : maximumResource;

export function sharesOf(
  config: Pick<SchedulerConfig, 'root'>,
  label: string,
  total: Resource,
  policy: Policy,
  lesser: Lesser = lesserOfEachType,
): Map<string, Share> {
  const round = policy.floatShares ? Math.fround : (value: number) => value;
  const amountsOf = (fractions: Resource) =>
    combine(total, fractions, (whole, part) => Math.floor(exactly(whole * part)));
  const shares = new Map<string, Share>();

  function visit(queue: QueueConfig, own: Fractions, amounts?: Amounts): void {
    const { guarantee = amountsOf(own.guarantee), ceiling = amountsOf(own.ceiling) } = amounts ?? {};
    shares.set(queue.path, {
      guarantee,
      ceiling,
      absoluteCapacity: exactly(own.guarantee.memoryMb),
      absoluteMaximumCapacity: exactly(own.ceiling.memoryMb),
      masterFraction: round((queue.partitions.get(label) ?? queue).masterFraction),
    });
    const siblings = queue.children.map((child) => termsOf(child, label));
    const guaranteeOf = divide(own.guarantee, siblings, total, round);
    const above = { guarantee, ceiling: writtenMaximum(termsOf(queue, label)) ?? ceiling };
    const isLoose = policy.looseAmounts && siblings.every(({ percent, weight }) => !percent && weight === undefined);
    for (const child of queue.children) {
      const terms = { ...termsOf(child, label) };
      if (policy.looseAmounts && !terms.minimumResource) terms.maximumResource = undefined;
      const fractions = { guarantee: guaranteeOf(terms), ceiling: ceilingOf(terms, own.ceiling, total, round) };
      visit(child, fractions, isLoose ? looseAmountsOf(terms, siblings, above, lesser) : undefined);
    }
  }

  const whole = mapResource(total, () => 1);
  visit(config.root, { guarantee: whole, ceiling: whole });
  return shares;
}

function termsOf(queue: QueueConfig, label: string): Terms {
  const percent = queue.hasEveryPartition ? 100 : 0;
  return queue.partitions.get(label) ?? { percent, maximumPercent: percent };
}

const fractionsOf = (amounts: Resource, total: Resource): Resource =>
  combine(amounts, total, (amount, whole) => (whole > 0 ? amount / whole : 0));

const sumOfAmounts = (siblings: readonly Terms[]): Resource =>
  siblings.map((terms) => terms.minimumResource ?? NOTHING).reduce(plus, NOTHING);

/** Hadoop shrinks amounts level by level in whole units, and bounds a maximum by the parent's as it is written. */
function looseAmountsOf(
  terms: Terms,
  siblings: readonly Terms[],
  parent: Amounts,
  lesser: Lesser,
): Amounts | undefined {
  if (!terms.minimumResource) return undefined;
  const maximum = writtenMaximum(terms);
  const scale = combine(parent.guarantee, sumOfAmounts(siblings), (has, wanted) => (wanted > has ? has / wanted : 1));
  return {
    guarantee: combine(terms.minimumResource, scale, (amount, part) =>
      Math.floor(Math.fround(amount * Math.fround(part))),
    ),
    ceiling: maximum ? lesser(maximum, parent.ceiling) : parent.ceiling,
  };
}

/** Amounts come first, and shrink together if they do not fit. Percentages divide the rest, and weights what remains. */
function divide(parent: Resource, siblings: readonly Terms[], total: Resource, round: (value: number) => number) {
  const asked = fractionsOf(sumOfAmounts(siblings), total);
  const scale = combine(parent, asked, (has, wanted) => (wanted > has ? has / wanted : 1));
  const rest = mapResource(minus(parent, asked), (fraction) => Math.max(0, fraction));
  const percents = siblings.reduce((sum, terms) => sum + terms.percent, 0);
  const weights = siblings.reduce((sum, terms) => round(sum + round(terms.weight ?? 0)), 0);
  const hundred = percents > 100 + SUM_TOLERANCE ? percents : 100;
  return ({ minimumResource, weight, percent }: Terms): Resource => {
    if (minimumResource) return combine(fractionsOf(minimumResource, total), scale, (a, b) => a * b);
    const part = weight ? (round(weight) / weights) * Math.max(0, 1 - percents / 100) : round(percent) / hundred;
    return mapResource(rest, (fraction) => round(fraction * round(part)));
  };
}

/** How far, in percentage points, siblings may miss 100. */
export const SUM_TOLERANCE = 0.05;

function ceilingOf(terms: Terms, parent: Resource, total: Resource, round: (value: number) => number): Resource {
  const part = round(round(terms.maximumPercent) / 100);
  // A type that an absolute maximum leaves out is bounded by the parent alone.
  return combine(parent, fractionsOf(terms.maximumResource ?? NOTHING, total), (inherited, own) =>
    own > 0 ? Math.min(inherited, own) : round(inherited * part),
  );
}

/** False when the queue can have nothing of the partition, whatever its size. */
export function hasCeiling(queue: QueueConfig, label: string): boolean {
  const partition = queue.partitions.get(label);
  return partition ? partition.absoluteMaximumCapacity > 0 : queue.hasEveryPartition;
}

export function canAccess({ accessibleLabels }: Pick<QueueConfig, 'accessibleLabels'>, label: string): boolean {
  return label === DEFAULT_PARTITION || accessibleLabels === '*' || accessibleLabels.has(label);
}
