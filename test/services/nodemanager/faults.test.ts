import { expect, test } from 'vitest';
import { application, masterOf } from './grants.ts';
import { HOLD, isRunning, release, runningRig } from './rig.ts';

const ADMIN = { role: 'admin', user: 'resourcemanager', groups: [] };
const ALLOWED = { 'heddle.faults.enabled': 'true' };
const CLEAR = { change: { $case: 'clear', value: {} } };
const injection = (kind) => ({ change: { $case: 'inject', value: { kind } } });

test('a node refuses faults unless it allows them, and then takes them only from an admin', async () => {
  const [closed, open] = [await runningRig(), await runningRig(ALLOWED)];
  const request = injection('TASKS_FAIL');
  await expect(closed.client(ADMIN).changeFaults(request)).rejects.toThrow('-D heddle.faults.enabled=true');
  await expect(open.client(masterOf(application())).changeFaults(request)).rejects.toMatchObject({
    reason: { code: 'ROLE_DENIED' },
  });
  for (const rig of [closed, open]) expect((await rig.run('true')).exitStatus).toBe(0);
});

test('tasks-fail ends running and new tasks with their own exit codes, and spares AppMasters', async () => {
  const rig = await runningRig(ALLOWED);
  const admin = rig.client(ADMIN);
  const master = await rig.start(HOLD, { isAppMaster: true });
  const trapping = await rig.start(`trap 'exit 0' TERM; sleep 30 & echo $!; wait`);
  const [child] = await rig.pids(trapping);
  const justStarted = await rig.start(HOLD);
  await admin.changeFaults(injection('TASKS_FAIL'));
  const failure = (exitStatus) => ({
    exitStatus,
    diagnostics: `Container exited with a non-zero exit code ${exitStatus}.\nInjected fault: tasks fail on n1.`,
  });
  for (const task of [trapping, justStarted]) expect(await rig.ending(task)).toMatchObject(failure(137));
  expect(isRunning(child)).toBe(false);
  expect(await rig.run('echo ran')).toMatchObject({ ...failure(1), stdout: '' });
  expect((await rig.run('true', { isAppMaster: true })).exitStatus).toBe(0);
  release(master);
  expect((await rig.ending(master)).exitStatus).toBe(0);
  expect(rig.description).toMatchObject({ faults: [{ kind: 'TASKS_FAIL' }], healthReport: '' });

  expect(await admin.changeFaults(CLEAR)).toEqual({ faults: [] });
  expect((await rig.run('true')).exitStatus).toBe(0);
});

test('a disconnected node keeps its news until it is cleared', async () => {
  const rig = await runningRig(ALLOWED);
  const admin = rig.client(ADMIN);
  const task = await rig.start(`echo $$; ${HOLD}; exit 3`);
  const [pid] = await rig.pids(task);
  await admin.changeFaults(injection('DISCONNECT'));
  await expect.poll(() => rig.description.faults).toEqual([{ kind: 'DISCONNECT' }]);
  release(task);
  await expect.poll(() => isRunning(pid)).toBe(false);
  const { faults } = await admin.changeFaults(injection('UNHEALTHY'));
  expect(faults).toHaveLength(2);
  expect(await (await rig.health()).text()).toContain('heddle fault n1 clear');
  expect([rig.heardOf('status').length, rig.description.healthReport]).toEqual([1, '']);

  await admin.changeFaults(CLEAR);
  expect((await rig.ending(task)).exitStatus).toBe(3);
  await expect.poll(() => rig.description.faults).toEqual([]);
  expect(rig.sessions).toBe(1);
});
