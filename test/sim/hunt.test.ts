import { expect, test } from 'vitest';
import { hunt } from '../../sim/hunt/hunt.ts';

test('a quick batch of seeds breaks no promise', { timeout: 120_000 }, () => {
  expect(Array.from({ length: 100 }, (_, place) => hunt(place + 1) ?? []).flat()).toEqual([]);
});

test('a seed replays exactly', () => {
  const traceOf = (seed) => {
    const lines = [];
    hunt(seed, (line) => lines.push(line));
    return lines;
  };
  expect(traceOf(7).join('\n')).toContain('the faults stop');
  expect(traceOf(7)).toEqual(traceOf(7));
  expect(traceOf(8)).not.toEqual(traceOf(7));
});
