import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HADOOP_POLICY, HEDDLE_POLICY } from '../../../lib/policy.ts';
import { findQueue } from '../../../lib/queues/placement.ts';
import { hasCeiling, sharesOf } from '../../../lib/queues/shares.ts';
import { resource } from '../../../lib/resources.ts';
import { children, configOf, HALVES } from './trees.ts';

const guaranteesMb = (config, memoryMb, label = '') =>
  [...sharesOf(config, label, resource(memoryMb, 100), HEDDLE_POLICY).values()].map(
    (share) => share.guarantee.memoryMb,
  );

test("70% of 20480 is 14336, and in Hadoop's floats 14335", () => {
  const config = configOf(children('root', { a: 70, b: 30 }), { 'root.a.maximum-capacity': 70 });
  const shareUnder = (policy) => sharesOf(config, '', resource(20480, 20, { gpu: 10 }), policy).get('root.a');
  const [exact, float] = [resource(14336, 14, { gpu: 7 }), resource(14335, 13, { gpu: 6 })];
  expect(shareUnder(HEDDLE_POLICY)).toMatchObject({ guarantee: exact, ceiling: exact });
  expect(shareUnder(HADOOP_POLICY)).toMatchObject({ guarantee: float, ceiling: float });
});

test('nested percentages agree with whole-number arithmetic', () => {
  const tenths = fc.integer({ min: 1, max: 999 });
  const totals = fc.oneof(
    fc.nat(10 ** 7),
    fc.nat(10 ** 4).map((thousands) => thousands * 1000),
  );
  const isExact = fc.property(tenths, tenths, totals, (outer, inner, total) => {
    const config = configOf(
      children('root', { a: outer / 10, b: (1000 - outer) / 10 }),
      children('root.a', { a1: inner / 10, a2: (1000 - inner) / 10 }),
    );
    expect(guaranteesMb(config, total)[2]).toBe(Number((BigInt(total) * BigInt(outer * inner)) / 1_000_000n));
  });
  fc.assert(isExact, { seed: 3, numRuns: 300 });
});

test('weights divide the parent', () => {
  expect(guaranteesMb(configOf(children('root', { a: '1w', b: '2w', c: '0w' })), 3072)).toEqual([3072, 1024, 2048, 0]);
});

test('amounts hold as written, and shrink together in a partition that is too small', () => {
  const config = configOf(
    children('root', { a: '[memory=6144,vcores=6]', b: '[memory=2048,vcores=2]' }),
    children('root.a', { a1: '[memory=6144,vcores=3]' }),
    { 'root.a.maximum-capacity': '[memory=8192]' },
  );
  expect(guaranteesMb(config, 100_000)).toEqual([100_000, 6144, 6144, 2048]);
  expect(guaranteesMb(config, 4096)).toEqual([4096, 3072, 3072, 1024]);
  expect(guaranteesMb(config, 0)).toEqual([0, 0, 0, 0]);
  expect(sharesOf(config, '', resource(100_000, 50), HEDDLE_POLICY).get('root.a.a1')).toMatchObject({
    guarantee: resource(6144, 3),
    ceiling: resource(8192, 50),
  });
});

test('outside legacy mode, amounts come first, then percentages, then weights', () => {
  const config = configOf(
    { 'legacy-queue-mode.enabled': false },
    children('root', { a: '[memory=2000]', b: 25, c: '1w', d: '2w' }),
  );
  expect(guaranteesMb(config, 10_000)).toEqual([10_000, 2000, 2000, 2000, 4000]);
});

test('a label has a ceiling only where the queue and all above it configure it', () => {
  const config = configOf(children('root', { a: 50, b: 25, c: 25 }), children('root.c', { c1: 100 }), {
    'root.a.@X.capacity': 100,
    'root.b.@X.capacity': 0,
    'root.c.c1.@X.capacity': 100,
  });
  const shares = sharesOf(config, 'X', resource(1000, 1), HEDDLE_POLICY);
  expect([...shares.values()].map((share) => share.ceiling.memoryMb)).toEqual([1000, 1000, 1000, 0, 0]);
  expect([...shares.keys()].map((path) => hasCeiling(findQueue(config, path), 'X'))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});

test('root has the whole of a partition that nobody configures, as has the built-in queue', () => {
  expect(guaranteesMb(configOf(HALVES), 1000, 'other')).toEqual([1000, 0, 0]);
  expect(guaranteesMb(configOf(), 1000, 'other')).toEqual([1000, 1000]);
});
