// Sets of task indices, written "3,7-9".

import type { ValueType } from '../config/key.ts';
import { MOST_TASKS } from '../protocol/limits.ts';

/** Reads to ascending indices without repeats. */
export const indexRanges: ValueType<number[]> = {
  expected: `task indices below ${MOST_TASKS}, such as 3,7-9`,
  parse(text) {
    const chosen = new Uint8Array(MOST_TASKS);
    let end = 0;
    for (const part of text.split(',')) {
      const [, from, to = from] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(part) ?? [];
      if (!(Number(from) <= Number(to) && Number(to) < MOST_TASKS)) return undefined;
      chosen.fill(1, Number(from), Number(to) + 1);
      end = Math.max(end, Number(to) + 1);
    }
    return Array.from({ length: end }, (_, index) => index).filter((index) => chosen[index]);
  },
};

export function formatIndexRanges(ascending: readonly number[]): string {
  const ranges: [from: number, to: number][] = [];
  for (const index of ascending) {
    const last = ranges.at(-1);
    if (last?.[1] === index - 1) last[1] = index;
    else ranges.push([index, index]);
  }
  return ranges.map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`)).join(',');
}
