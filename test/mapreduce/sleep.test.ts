import { expect, test } from 'vitest';
import { withJob } from './rig.ts';

test('sleep takes its time, record by record, and writes nothing', async () => {
  const program = { $case: 'sleep', value: { mapMs: 50, reduceMs: 30, recordMs: 20 } };
  const startMs = performance.now();
  const { counts, names, notes } = await withJob({ program, maps: 2, reduces: 2 });
  expect(performance.now() - startMs).toBeGreaterThan(150);
  expect(counts).toMatchObject({ mapInputRecords: 6, reduceInputRecords: 4 });
  expect(names).toEqual([]);
  expect(notes.map(({ progress, isShuffling }) => [progress, isShuffling])).toEqual(Array(4).fill([1, false]));
});
