// The forms in which a capacity or an amount is written.
import { decimal, list, orMinusOne, type ValueType } from '../config/key.ts';
import { MEMORY, type Resource, resource, VCORES } from '../resources.ts';

export type Capacity = { form: 'percent' | 'weight'; value: number } | { form: 'absolute'; amounts: Resource };

const BYTES: Record<string, number> = {
  k: 1e3,
  m: 1e6,
  g: 1e9,
  t: 1e12,
  ki: 2 ** 10,
  mi: 2 ** 20,
  gi: 2 ** 30,
  ti: 2 ** 40,
};

/** Memory is in MB unless it has one of YARN's units. */
export const memoryMb: ValueType<number> = {
  expected: 'a number of MB, or a size such as 4Gi',
  parse(text) {
    const [, digits, unit] = /^(\d{1,15})\s*([kmgt]i?)?$/i.exec(text.trim()) ?? [];
    if (digits === undefined) return undefined;
    return Math.floor((Number(digits) * (BYTES[unit?.toLowerCase() ?? 'mi'] ?? 0)) / 2 ** 20);
  },
};

/** By YARN resource name. */
export const amountList: ValueType<Map<string, number>> = {
  expected: 'amounts such as memory-mb=4096,vcores=2',
  parse(text) {
    const amounts = new Map<string, number>();
    for (const entry of list.parse(text) ?? []) {
      const [, written, value = ''] = /^([a-z][\w./-]*)\s*=\s*(.*)$/i.exec(entry) ?? [];
      if (written === undefined) return undefined;
      const name = /^memory(-mb)?$/i.test(written) ? MEMORY : written.replace(/^vcores$/i, VCORES);
      const amount = name === MEMORY || /^\d+$/.test(value) ? memoryMb.parse(value) : undefined;
      if (amount === undefined || amounts.has(name)) return undefined;
      amounts.set(name, amount);
    }
    return amounts;
  },
};

function parseCapacity(text: string, percent: ValueType<number>): Capacity | undefined {
  const inBrackets = /^\[(.+)\]$/s.exec(text)?.[1];
  if (inBrackets !== undefined) {
    const amounts = amountList.parse(inBrackets);
    if (!amounts) return undefined;
    const { [MEMORY]: memory, [VCORES]: vcores, ...named } = Object.fromEntries(amounts);
    return { form: 'absolute', amounts: resource(memory, vcores, named) };
  }
  const isWeight = text.endsWith('w');
  const value = isWeight ? decimal(0, 10_000).parse(text.slice(0, -1)) : orMinusOne(percent).parse(text);
  return value === undefined ? undefined : { form: isWeight ? 'weight' : 'percent', value };
}

export const capacity: ValueType<Capacity> = {
  expected: 'a percentage from 0 to 100 with no % sign, a weight such as 2w, or [memory=10240,vcores=12]',
  parse: (text) => parseCapacity(text.trim(), decimal(0, 100)),
};

/** Whether a percentage may exceed 100 depends on the label and the mode, so `readPartition` checks that. */
export const maximumCapacity: ValueType<Capacity> = {
  expected: 'a percentage from 0 to 100 with no % sign, or [memory=10240,vcores=12]',
  parse: (text) => (text.trim().endsWith('w') ? undefined : parseCapacity(text.trim(), decimal(0))),
};
