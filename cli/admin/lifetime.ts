// How long a token lasts, for `token issue` and `join`.
import { Option } from 'commander';
import type { ValueType } from '../../lib/config/key.ts';
import { typed } from '../arguments.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, y: 365 * 86_400_000 };

const lifetime: ValueType<number> = {
  expected: 'a time such as 30s, 15m, 12h, 90d or 1y, or never',
  parse(given) {
    const text = given.trim().toLowerCase();
    const [, count, unit = ''] = /^([1-9]\d{0,7})\s*([smhdy])$/.exec(text) ?? [];
    const ms = Number(count) * (UNIT_MS[unit] ?? 0);
    if (text === 'never') return 0;
    return Number.isSafeInteger(ms) ? ms : undefined;
  },
};

/** Arrives as `expires`, in milliseconds. */
export const expiresOption = (): Option =>
  new Option('--expires <time>', 'how long the token lasts, such as 12h or 90d (default: never)').argParser(
    typed(lifetime),
  );
