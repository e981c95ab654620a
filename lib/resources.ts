import type { Resource } from './protocol/messages.ts';

export type { Resource };

export const MEMORY = 'memory-mb';
export const VCORES = 'vcores';

export function resource(memoryMb = 0, vcores = 0, named: Record<string, number> = {}): Resource {
  return { memoryMb, vcores, named };
}

export const NOTHING: Readonly<Resource> = Object.freeze(resource(0, 0, Object.freeze({})));

export const copyOf = (source: Resource): Resource => resource(source.memoryMb, source.vcores, { ...source.named });

/**
 * V8 boxes a field in every object of one shape once any of them has held a fraction, which doubles the cost of
 * reading it from memory. The declared fields of a class hold whole numbers in place, whatever others have held.
 */
class Tally implements Resource {
  memoryMb: number;
  vcores: number;
  named: Record<string, number>;

  constructor(source: Resource) {
    this.memoryMb = Math.trunc(source.memoryMb);
    this.vcores = Math.trunc(source.vcores);
    this.named = { ...source.named };
  }
}

/** A copy in whole numbers, for a figure that the scheduler reads or changes for every container. */
export const tally = (source: Resource = NOTHING): Resource => new Tally(source);

export function namedAmount(source: Resource, name: string): number {
  return Object.hasOwn(source.named, name) ? (source.named[name] ?? 0) : 0;
}

/** Changes `total` in place: the scheduler does this several times for every container. */
export function addTo(total: Resource, part: Resource, times = 1): void {
  total.memoryMb += part.memoryMb * times;
  total.vcores += part.vcores * times;
  for (const name in part.named) total.named[name] = namedAmount(total, name) + namedAmount(part, name) * times;
}

export const takeFrom = (total: Resource, part: Resource): void => addTo(total, part, -1);

/** Applies `operation` to each type that either side has. */
export function combine(a: Resource, b: Resource, operation: (a: number, b: number) => number): Resource {
  const result = resource(operation(a.memoryMb, b.memoryMb), operation(a.vcores, b.vcores));
  for (const name in a.named) result.named[name] = operation(namedAmount(a, name), namedAmount(b, name));
  for (const name in b.named) result.named[name] = operation(namedAmount(a, name), namedAmount(b, name));
  return result;
}

export const plus = (a: Resource, b: Resource): Resource => combine(a, b, (x, y) => x + y);
export const minus = (a: Resource, b: Resource): Resource => combine(a, b, (x, y) => x - y);
export const mapResource = (source: Resource, change: (amount: number) => number): Resource =>
  combine(source, NOTHING, change);

/** Every type by its YARN name: memory, vcores, then the named ones that are not zero, in order. */
export function amountsOf(source: Resource): [name: string, amount: number][] {
  const named = Object.entries(source.named).filter(([, amount]) => amount !== 0);
  return [[MEMORY, source.memoryMb], [VCORES, source.vcores], ...named.sort(([a], [b]) => (a < b ? -1 : 1))];
}

export function amountOf(source: Resource, name: string): number {
  if (name === MEMORY) return source.memoryMb;
  return name === VCORES ? source.vcores : namedAmount(source, name);
}

export const sameResource = (a: Resource, b: Resource): boolean => formatResource(a) === formatResource(b);

/** YARN's form: `<memory:1024, vCores:1, gpu: 2>`. */
export function formatResource(source: Resource): string {
  const named = amountsOf(source).slice(2);
  return `<memory:${source.memoryMb}, vCores:${source.vcores}${named.map(([name, n]) => `, ${name}: ${n}`).join('')}>`;
}
