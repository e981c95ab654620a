import { resolve } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startTestCluster, type TestCluster } from './harness.ts';
import { type HeldJobs, heldJobs } from './held-jobs.ts';

const folder = resolve('examples/lab');
const PREEMPTION = 'yarn.resourcemanager.monitor.capacity.preemption.';
const ONE_GPU = ['-container_resources', 'memory-mb=8Gi,gpu=1'];

let cluster: TestCluster;
let jobs: HeldJobs;
beforeAll(async () => {
  const settings = { [`${PREEMPTION}max_wait_before_kill`]: '0', [`${PREEMPTION}monitoring_interval`]: '200' };
  cluster = await startTestCluster({ folder, settings });
  jobs = heldJobs(cluster);
});
afterEach(() => jobs.killAll());
afterAll(() => cluster?.stop());

test('has no flaw, and no key that Heddle ignores', async () => {
  expect(await cluster.json('check', folder)).toMatchObject({ valid: true, problems: [], ignoredKeys: [] });
});

test('two tasks that run at once each see a GPU of their own, and a task that asks for none sees none', async () => {
  const meet = `touch ${cluster.root}/at$HEDDLE_TASK_INDEX; until [ -e ${cluster.root}/at0 -a -e ${cluster.root}/at1 ]; do sleep 0.1; done`;
  const shell = ['shell', '-node_label_expression', 'gpu', '-shell_command'];
  const show = 'echo "[$(printenv CUDA_VISIBLE_DEVICES || echo unset)]"';
  const stdout = await cluster.succeed(...shell, `${meet}; ${show}`, '-num_containers', '2', ...ONE_GPU);
  expect(stdout.trim().split('\n').sort()).toEqual(['[0]', '[1]']);
  expect(await cluster.succeed(...shell, show)).toBe('[]\n');
});

test("one person's six small jobs all run at once", async () => {
  const ids = await Promise.all(Array.from({ length: 6 }, () => jobs.hold('alice', 'default', undefined, 1)));
  await jobs.holding(...ids).toEqual({ '': 12 });
});

test('a sweep takes both GPUs while they are idle, and gives one up', async () => {
  const sweep = await jobs.hold('alice', 'batch', 'gpu', 4, ...ONE_GPU);
  await jobs.holding(sweep).toEqual({ '': 1, gpu: 2 });
  const urgent = await jobs.hold('bob', 'default', 'gpu', 1, ...ONE_GPU);
  await jobs.holding(urgent).toEqual({ '': 1, gpu: 1 });
  await jobs.holding(sweep).toEqual({ '': 1, gpu: 1 });
});

test('a small job gets through while an older sweep still has tasks waiting', async () => {
  const shell = ['shell', '-shell_command', 'sleep 0.5', '-num_containers'];
  const id = (await cluster.succeed(...shell, '5000', '--detach')).trim();
  await expect.poll(async () => (await jobs.report(id)).progress.succeeded).toBeGreaterThan(0);
  await cluster.succeed(...shell, '2');
  expect((await jobs.report(id)).state).toBe('RUNNING');
  await jobs.kill(id);
});
