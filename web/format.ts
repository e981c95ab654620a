import type { Resource } from '../lib/protocol/messages.ts';

// `toLocaleString` would make a new format for each number, which is slow.
const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const TENTHS = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

const rounded = (value: number) => (value < 100 ? TENTHS : WHOLE).format(value);

export const count = (value: number): string => TENTHS.format(value);

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function memory(megabytes: number): string {
  if (megabytes >= 2 ** 20) return `${rounded(megabytes / 2 ** 20)} TB`;
  return megabytes >= 1024 || megabytes === 0 ? `${rounded(megabytes / 1024)} GB` : `${Math.round(megabytes)} MB`;
}

export const cores = rounded;

export function resources({ memoryMb, vcores, named }: Resource = { memoryMb: 0, vcores: 0, named: {} }): string {
  const others = Object.entries(named).flatMap(([name, amount]) => (amount > 0 ? `${count(amount)} ${name}` : []));
  return [memory(memoryMb), counted(vcores, 'vcore'), ...others].join(', ');
}

/** As a CSS length, from 0% to 100%. */
export const percent = (part: number, whole: number): string =>
  `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)) : 0}%`;

/** Rounded down, so that 100% means done. The allowance is for fractions such as 0.29, which are stored a little short. */
export const percentDone = (fraction: number): string => `${Math.floor(100 * fraction + 1e-5)}%`;

export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 10) return `${Math.round(seconds * 10) / 10} s`;
  const whole = Math.round(seconds);
  const pair = (large: number, unit: string, small: number, smallUnit: string) =>
    `${Math.floor(large)} ${unit}${Math.floor(small) > 0 ? ` ${Math.floor(small)} ${smallUnit}` : ''}`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return pair(whole / 60, 'min', whole % 60, 's');
  if (whole < 86_400) return pair(whole / 3600, 'h', (whole % 3600) / 60, 'min');
  return pair(whole / 86_400, 'd', (whole % 86_400) / 3600, 'h');
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** With the day, unless that is today. */
export function moment(ms: number): string {
  const isToday = new Date(ms).toDateString() === new Date().toDateString();
  return isToday ? TIME.format(ms) : `${DAY.format(ms)}, ${TIME.format(ms)}`;
}

export const partitionTitle = (name: string): string => (name === '' ? 'Default partition' : `Partition ${name}`);

export const queueTitle = (path: string): string => path.replace(/^root\./, '');

/** `TASKS_FAIL` as `Tasks fail`. */
export const words = (code: string): string => code.charAt(0) + code.slice(1).toLowerCase().replaceAll('_', ' ');

export const sum = <Item>(items: readonly Item[], amount: (item: Item) => number): number =>
  items.reduce((total, item) => total + amount(item), 0);

export function grouped<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const byName = new Intl.Collator('en', { numeric: true }).compare;
