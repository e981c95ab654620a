// Every job here must give the right output, whatever is killed under it.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, existsSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { appMastersIn } from '../../chaos/processes.ts';
import { stagingDirectory } from '../../lib/mapreduce/layout.ts';
import { startCount } from './gated-count.ts';
import { startTestCluster, type TestCluster } from './harness.ts';

const MAPS = 5;
const LAST_MAP_WAITS = `if [ "$mapreduce_task_partition" = ${MAPS - 1} ]; then
  for i in {1..600}; do [ -e "$JOB/gate" ] && break; sleep 0.1; done
fi`;
const LATE_REDUCERS = { 'mapreduce.job.reduce.slowstart.completedmaps': 1 };

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startTestCluster({ files: { 'cluster.yaml': 'nodes: [{ name: n, count: 3 }]' } });
});
afterAll(() => cluster?.stop());

const mapsOf = (containers) => containers.filter(({ tag }) => tag.includes('_m_'));
const succeeded = ({ exitStatus }) => exitStatus === 0;
const restart = () => cluster.succeed('up', '--detach');

/** Resolves once every map but the last has succeeded. */
async function midJob(settings = {}) {
  const job = await startCount(cluster, { maps: MAPS, first: LAST_MAP_WAITS, settings });
  await expect.poll(async () => mapsOf(await cluster.containers(job.id)).filter(succeeded)).toHaveLength(MAPS - 1);
  return { ...job, openGate: () => writeFileSync(join(job.folder, 'gate'), '') };
}

/** Resolves while the AppMaster is blocked on a pipe, with the part files in place and no _SUCCESS. */
async function midCommit() {
  const job = await midJob();
  const marker = join(stagingDirectory(job.output, job.id), '_done');
  execFileSync('mkfifo', [marker]);
  job.openGate();
  await expect.poll(() => existsSync(join(job.output, 'part-00001'))).toBe(true);
  function proceed() {
    expect(existsSync(join(job.output, '_SUCCESS'))).toBe(false);
    const pipe = join(job.folder, 'pipe');
    renameSync(marker, pipe);
    writeFileSync(marker, '');
    const reader = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
    onTestFinished(() => closeSync(reader));
  }
  return { ...job, proceed };
}

/** Kills a node that holds map output and runs nothing, and returns its name. */
async function killHolder(job) {
  const containers = await job.containers();
  const busy = containers.filter(({ state }) => state !== 'COMPLETE').map(({ node }) => node);
  const { node } = mapsOf(containers).find((map) => !busy.includes(map.node));
  cluster.crash(node);
  return node;
}

function killMaster() {
  const [pid] = appMastersIn(cluster.root);
  process.kill(pid, 'SIGKILL');
}

async function expectNoRerun(job) {
  expect((await job.containers()).filter(({ tag, isAppMaster }) => tag && !isAppMaster)).toHaveLength(MAPS + 2);
}

test('in mid-job, the maps of a dead node run again', async () => {
  const job = await midJob({ ...LATE_REDUCERS, 'mapreduce.reduce.shuffle.fetch.retry.timeout-ms': 500 });
  const node = await killHolder(job);
  onTestFinished(restart);
  job.openGate();
  await job.succeeds();
  const maps = mapsOf(await job.containers()).filter(succeeded);
  expect(maps.filter((map) => map.node !== node)).toHaveLength(MAPS);
});

test('in mid-job, restarts of a node, the AppMaster and the ResourceManager rerun nothing', async () => {
  const job = await midJob();
  const running = async () => (await cluster.containers(job.id)).filter(({ state }) => state === 'RUNNING');
  // The AppMaster, the last map and both reducers.
  await expect.poll(running).toHaveLength(4);
  killMaster();
  await expect
    .poll(async () => (await cluster.containers(job.id)).filter(({ isAppMaster }) => isAppMaster))
    .toHaveLength(2);
  const [{ node }] = mapsOf(await running());
  for (const name of ['resourcemanager', node]) cluster.crash(name);
  job.openGate();
  await restart();
  expect(await job.succeeds()).toContain(`Map input records=${MAPS * 2000}`);
  await expectNoRerun(job);
});

test('during commit, the AppMaster is killed', async () => {
  const job = await midCommit();
  killMaster();
  job.proceed();
  await job.succeeds();
  await expectNoRerun(job);
});

test('during commit, a node that holds map output and the ResourceManager are killed', async () => {
  const job = await midCommit();
  await killHolder(job);
  cluster.crash('resourcemanager');
  job.proceed();
  await restart();
  await job.succeeds();
  await expectNoRerun(job);
});

test('the fault tasks-fail ends a running map, which then runs elsewhere', async () => {
  const job = await midJob(LATE_REDUCERS);
  const { id, node } = mapsOf(await job.containers()).find(({ state }) => state === 'RUNNING');
  await cluster.succeed('fault', node, 'tasks-fail');
  onTestFinished(() => cluster.succeed('fault', node, 'clear'));
  job.openGate();
  await job.succeeds();
  expect((await job.containers()).find((each) => each.id === id).exitStatus).toBe(137);
});
