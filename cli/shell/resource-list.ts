import { list, type ValueType } from '../../lib/config/key.ts';
import { MEMORY, type Resource, resource, VCORES } from '../../lib/resources.ts';

/** By each type's name in Heddle. */
export type Amounts = ReadonlyMap<string, number>;

const MOST_AMOUNT = 2 ** 31 - 1;
const NAMES = new Map([
  [MEMORY, MEMORY],
  ['memory', MEMORY],
  [VCORES, VCORES],
  ['yarn.io/gpu', 'gpu'],
]);

/** `memory-mb=2Gi,vcores=1,gpu=1`, which Hadoop also takes in square brackets. */
export const resourceList: ValueType<Amounts> = {
  expected: 'amounts such as memory-mb=2Gi,vcores=1,gpu=1, with each type once and a unit only on memory',
  parse(text) {
    const amounts = new Map<string, number>();
    for (const entry of list.parse(text.trim().replace(/^\[(.*)\]$/, '$1')) ?? []) {
      const [, given = '', digits, unit] =
        /^([A-Za-z][\w./-]*)\s*=\s*(\d+(?:\.\d+)?)\s*(?:([KMGT])i?B?)?$/i.exec(entry) ?? [];
      const name = NAMES.get(given.toLowerCase()) ?? given;
      if (amounts.has(name) || (unit && name !== MEMORY)) return undefined;
      const amount = unit ? Math.ceil(Number(digits) * megabytesIn(unit)) : Number(digits);
      const least = name === MEMORY || name === VCORES ? 1 : 0;
      if (!Number.isInteger(amount) || amount < least || amount > MOST_AMOUNT) return undefined;
      amounts.set(name, amount);
    }
    return amounts.size > 0 ? amounts : undefined;
  },
};

const megabytesIn = (unit: string): number => 1024 ** ('KMGT'.indexOf(unit.toUpperCase()) - 1);

/** The list beats the two single flags, as in Hadoop, and they beat `base`. */
export function resized(base: Resource, memoryMb?: number, vcores?: number, amounts: Amounts = new Map()): Resource {
  const { [MEMORY]: listedMb, [VCORES]: listedVcores, ...named } = Object.fromEntries(amounts);
  return resource(listedMb ?? memoryMb ?? base.memoryMb, listedVcores ?? vcores ?? base.vcores, {
    ...base.named,
    ...named,
  });
}
