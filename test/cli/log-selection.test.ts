import { expect, test } from 'vitest';
import { selected } from '../../cli/logs/selection.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import { ContainerReport } from '../../lib/protocol/messages.ts';

test('--failed leaves out the containers that the cluster ended, as the dashboard does', () => {
  const containers = Object.entries({ ...ExitStatus, EXIT_1: 1 }).map(([tag, exitStatus]) =>
    ContainerReport.create({ id: 'container_1_0001_01_000002', tag, exitStatus, state: 'COMPLETE', startedMs: 1 }),
  );
  const picked = selected(containers, { applicationId: 'application_1_0001', failed: true });
  expect(picked.map(({ tag }) => tag)).toEqual([
    'LAUNCH_FAILED',
    'KILLED_EXCEEDED_PMEM',
    'KILLED_FOR_EXCESS_LOGS',
    'LOST',
    'INVALID',
    'EXIT_1',
  ]);
});
