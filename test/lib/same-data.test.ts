import { expect, test } from 'vitest';
import { sameData } from '../../lib/protocol/same-data.ts';

test.each([
  [{ a: [1, { b: 'x' }] }, { a: [1, { b: 'x' }] }, true],
  [{ a: 1, b: undefined }, { a: 1 }, true],
  [{ a: 1 }, { a: 1, b: 0 }, false],
  [{ a: [1] }, { a: [1, 2] }, false],
  [{ a: { b: 1 } }, { a: { b: 2 } }, false],
  [{ a: {} }, { a: undefined }, false],
])('%j and %j are the same: %s', (a, b, same) => {
  expect([sameData(a, b), sameData(b, a)]).toEqual([same, same]);
});
