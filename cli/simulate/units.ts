// Spans of time, ranges and sizes, as a workload writes them and a report shows them.
import type { ValueType } from '../../lib/config/key.ts';

export const DAY_MS = 86_400_000;
export const LONGEST_MS = 366 * DAY_MS;

const UNITS: [names: RegExp, ms: number][] = [
  [/^ms$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, DAY_MS],
];
const TERM = /(\d+(?:\.\d+)?)\s*([a-z]+)\s*/gy;

/** In milliseconds. A bare number other than 0 is refused, since it could mean any unit. */
export function span(leastMs: number): ValueType<number> {
  return {
    expected: `a time with its unit, such as 90s, 5m or 1h30m, ${leastMs > 0 ? 'above 0 and ' : ''}up to 366d`,
    parse(given) {
      const text = given.trim().toLowerCase().replace(/^0$/, '0s');
      if (text === '' || text.replace(TERM, '') !== '') return undefined;
      let totalMs = 0;
      for (const [, amount, unit = ''] of text.matchAll(TERM))
        totalMs += Number(amount) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? Number.NaN);
      return totalMs >= leastMs && totalMs <= LONGEST_MS ? Math.round(totalMs) : undefined;
    },
  };
}

/** Both ends included. */
export type Range = readonly [least: number, most: number];

/** One value, or two with `..`, a dash or `to` between them. */
export function rangeOf({ expected, parse }: ValueType<number>, example: string): ValueType<Range> {
  return {
    expected: `${expected}, or a rising range such as ${example}`,
    parse(text) {
      const ends = text.split(/(?<=\w)\s*(?:\.\.|-|–|\sto\s)/i).map(parse);
      const [least, most] = [ends[0], ends.at(-1)];
      return ends.length <= 2 && least !== undefined && most !== undefined && least <= most ? [least, most] : undefined;
    },
  };
}

/** Its two largest units, such as `4m30s` or `2h05m`. */
export function formatSpan(ms: number): string {
  if (ms < 9950) return `${Math.round(ms / 100) / 10}s`;
  const pair = (total: number, large: string, small: string) =>
    `${Math.floor(total / 60)}${large}${total % 60 === 0 ? '' : String(total % 60).padStart(2, '0') + small}`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600 ? pair(seconds, 'm', 's') : pair(Math.round(seconds / 60), 'h', 'm');
}

export function formatSize(megabytes: number): string {
  if (megabytes === 0) return '0';
  const power = megabytes >= 1024 ** 2 ? 2 : Number(megabytes >= 1024);
  return `${Math.round((10 * megabytes) / 1024 ** power) / 10} ${['MB', 'GB', 'TB'][power]}`;
}
