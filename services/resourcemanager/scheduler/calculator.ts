import { amountOf, amountsOf, combine, namedAmount, type Resource, resource } from '../../../lib/resources.ts';

/** Which resource types count. Named types must fit on a node under either calculator. */
export interface Calculator {
  fitsNode(size: Resource, free: Resource): boolean;
  fitsLimit(size: Resource, limit: Resource): boolean;
  /** The lesser of `outer` and what `used` leaves of `limit`. */
  room(outer: Resource, limit: Resource, used: Resource): Resource;
  /** The largest fraction of `whole` that `part` is, over the types that count. */
  share(part: Resource, whole: Resource): number;
  /** How many times `basis` goes into `part`, each taken by its dominant share of `whole`. */
  ratio(part: Resource, basis: Resource, whole: Resource): number;
  /** Negative if `a` is the smaller, measured against a partition of size `whole`. */
  compare(a: Resource, b: Resource, whole: Resource): number;
}

function namedFit(size: Resource, limit: Resource): boolean {
  for (const name in size.named) {
    const amount = namedAmount(size, name);
    if (amount > 0 && amount > namedAmount(limit, name)) return false;
  }
  return true;
}

const fraction = (part: number, whole: number) => (whole > 0 ? part / whole : 0);

const memoryOnly: Calculator = {
  fitsNode: (size, free) => size.memoryMb <= free.memoryMb && namedFit(size, free),
  fitsLimit: (size, limit) => size.memoryMb <= limit.memoryMb,
  room: (outer, limit, used) =>
    resource(
      Math.min(outer.memoryMb, limit.memoryMb - used.memoryMb),
      Math.min(outer.vcores, limit.vcores - used.vcores),
    ),
  share: (part, whole) => fraction(part.memoryMb, whole.memoryMb),
  ratio: (part, basis) => fraction(part.memoryMb, basis.memoryMb),
  compare: (a, b) => a.memoryMb - b.memoryMb,
};

const fitsAll = (size: Resource, limit: Resource) =>
  size.memoryMb <= limit.memoryMb && size.vcores <= limit.vcores && namedFit(size, limit);

function dominantShare(part: Resource, whole: Resource): number {
  let share = Math.max(fraction(part.memoryMb, whole.memoryMb), fraction(part.vcores, whole.vcores));
  for (const name in part.named) share = Math.max(share, fraction(namedAmount(part, name), namedAmount(whole, name)));
  return share;
}

const sharesDescending = (part: Resource, whole: Resource) =>
  amountsOf(whole)
    .map(([name, amount]) => fraction(amountOf(part, name), amount))
    .sort((a, b) => b - a);

const dominant: Calculator = {
  fitsNode: fitsAll,
  fitsLimit: fitsAll,
  room: (outer, limit, used) =>
    combine(
      outer,
      combine(limit, used, (a, b) => a - b),
      Math.min,
    ),
  share: dominantShare,
  ratio: (part, basis, whole) => fraction(dominantShare(part, whole), dominantShare(basis, whole)),
  compare(a, b, whole) {
    const lead = dominantShare(a, whole) - dominantShare(b, whole);
    if (lead !== 0) return lead;
    const ofB = sharesDescending(b, whole);
    const differences = sharesDescending(a, whole).map((share, rank) => share - (ofB[rank] ?? 0));
    return differences.find((difference) => difference !== 0) ?? 0;
  },
};

export const CALCULATORS = { memory: memoryOnly, dominant };
