import { expect, test } from 'vitest';
import { percentDone } from '../../web/format.ts';

test('a job that has done n tasks of 100 shows n%', () => {
  for (let done = 0; done <= 100; done++) {
    expect(percentDone(done / 100)).toBe(`${done}%`);
    expect(percentDone(Math.fround(done / 100))).toBe(`${done}%`);
  }
});

test('a job with one task of a million left does not show 100%', () => {
  expect(percentDone(999_999 / 1_000_000)).toBe('99%');
});
