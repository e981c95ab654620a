import { expect, test } from 'vitest';
import { Soak } from '../../sim/soak.ts';

test('memory, the store and the nodes keep nothing for each job that has been pruned', { timeout: 60_000 }, () => {
  const soak = new Soak(120_000, { 'yarn.resourcemanager.max-completed-applications': '20' });
  soak.run(100);
  const before = soak.measure();
  soak.run(200);
  const after = soak.measure();
  expect(after.storeRecords).toBe(before.storeRecords);
  // Which node a job meets varies a little. One entry left by each would add 200.
  expect(after.nodeRecords).toBeLessThan(before.nodeRecords + 20);
  expect(after.entries).toBeLessThan(before.entries + 150);
});
