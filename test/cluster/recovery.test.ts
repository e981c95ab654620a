// Tasks note each start in a file and then wait for a gate, so a restart shows whatever the daemons report.
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startTestCluster, type TestCluster } from './harness.ts';

const files = { 'cluster.yaml': 'nodes: [{ name: n, count: 3 }]' };
const TASKS = 4;
const TASK = 'echo "$HEDDLE_TASK_INDEX $NM_HOST" >> "$JOB/starts"; until [ -e "$JOB/gate" ]; do sleep 0.1; done';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startTestCluster({ files });
});
afterAll(() => cluster?.stop());

/** Resolves once every task runs. A client follows the job throughout. */
async function startJob(on, ...flags) {
  const folder = mkdtempSync(join(on.root, 'job-'));
  const args = ['shell', '-num_containers', `${TASKS}`, '-shell_env', `JOB=${folder}`, '-shell_command', TASK];
  const follower = on.start([...args, ...flags]);
  const starts = () => {
    const path = join(folder, 'starts');
    const lines = existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : [];
    return lines.map((line) => ({ task: Number(line.split(' ')[0]), node: line.split(' ')[1] }));
  };
  await expect.poll(starts).toHaveLength(TASKS);
  await expect.poll(() => follower.output.stderr).toMatch(/application_\d+_\d+/);
  const [id] = /application_\d+_\d+/.exec(follower.output.stderr);
  const master = (await on.json('container', '-list', id)).find(({ isAppMaster }) => isAppMaster);
  return {
    id,
    starts,
    master,
    report: () => on.client.applications.getApplication({ applicationId: id }),
    async finish() {
      writeFileSync(join(folder, 'gate'), '');
      const { status, stderr } = await follower.result;
      expect(status, stderr).toBe(0);
      return on.json('application', '-status', id);
    },
  };
}

const addressesOfNodes = async () =>
  (await cluster.client.cluster.listNodes({})).nodes.map(({ description }) => description.address).sort();

test('kill -9 of the ResourceManager, then of each node, each followed by `up`, restarts no task', async () => {
  const job = await startJob(cluster);
  const { rpc, web } = cluster.file;
  const addresses = await addressesOfNodes();
  for (const name of ['resourcemanager', 'n1', 'n2', 'n3']) {
    const { pids } = cluster.file;
    cluster.crash(name);
    const restarted = await cluster.json('up', '--detach');
    expect(restarted).toMatchObject({ rpc, web, started: [name], pids: { ...pids, [name]: expect.any(Number) } });
    expect(restarted.pids[name]).not.toBe(pids[name]);
  }
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(job.starts()).toHaveLength(TASKS);
  expect((await job.report()).attempts).toHaveLength(1);
  expect(await addressesOfNodes()).toEqual(addresses);
});

test('kill -9 of every daemon at once, followed by `up`, restarts no task', async () => {
  const job = await startJob(cluster);
  for (const name of Object.keys(cluster.file.pids)) cluster.crash(name);
  await cluster.succeed('up', cluster.folder, '--detach');
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(job.starts()).toHaveLength(TASKS);
});

test('a killed AppMaster gets a second attempt, which adopts the running tasks', async () => {
  const job = await startJob(cluster);
  const isMaster = (pid) => /appmaster\.js\0$/.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
  process.kill(
    cluster.processes().find((pid) => existsSync(`/proc/${pid}`) && isMaster(pid)),
    'SIGKILL',
  );
  await expect.poll(async () => (await job.report()).attempts.map(({ state }) => state)).toEqual(['FAILED', 'RUNNING']);
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(job.starts()).toHaveLength(TASKS);
});

test('the tasks of a node that stays dead run elsewhere, and `down` ends what it left', async () => {
  const settings = {
    'yarn.nm.liveness-monitor.expiry-interval-ms': '3000',
    'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': '100',
  };
  const own = await startTestCluster({ files, settings });
  onTestFinished(() => own.stop());
  const job = await startJob(own);
  const dead = job.starts().find(({ node }) => node !== job.master.node).node;
  const stranded = job.starts().filter(({ node }) => node === dead);
  own.crash(dead);

  await expect.poll(job.starts).toHaveLength(TASKS + stranded.length);
  const again = job.starts().slice(TASKS);
  expect(again.map(({ task }) => task).sort()).toEqual(stranded.map(({ task }) => task).sort());
  expect(again.map(({ node }) => node)).not.toContain(dead);
  const { nodes } = await own.client.cluster.listNodes({});
  expect(nodes.find(({ description }) => description.name === dead).state).toBe('LOST');
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  await own.succeed('down');
  expect(own.processes()).toEqual([]);
});

test('a job that was running at `down` resumes at the next `up`, however often', async () => {
  const job = await startJob(cluster);
  const ports = [
    `-Dyarn.resourcemanager.address=${cluster.file.rpc}`,
    '-Dyarn.resourcemanager.webapp.address=127.0.0.1:0',
  ];
  // More rounds than the AppMaster has attempts, to show that these do not count against it.
  for (const round of [2, 3, 4]) {
    await cluster.succeed('down');
    await cluster.succeed('up', cluster.folder, '--detach', ...ports);
    await expect.poll(() => job.starts().length).toBeGreaterThanOrEqual(TASKS * round);
  }
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
});
