import { expect, test } from 'vitest';
import { Endings } from '../../lib/metrics/endings.ts';
import { endedAsMeant, hasFailed } from '../../lib/protocol/exit-status.ts';
import { STOPPED_BY_MASTER, timedOut } from '../../services/nodemanager/core/outcome.ts';

test.each([
  ['timed out', timedOut('attempt_1_0001_m_000000_0', 5000), 'failed'],
  ['was stopped by its AppMaster', STOPPED_BY_MASTER, 'stopped'],
])('a task that %s has status -105, and its own outcome', (_, exit, outcome) => {
  const endings = new Endings();
  endings.add(exit);
  expect(exit.exitStatus).toBe(-105);
  expect(endings.samples().filter(({ value }) => value > 0)).toMatchObject([{ labels: { outcome } }]);
  expect(hasFailed({ ...exit, state: 'COMPLETE' })).toBe(outcome === 'failed');
  expect(endedAsMeant(exit)).toBe(outcome === 'stopped');
});
