// Tasks note each start in a file and then wait for a gate, so a restart shows whatever the daemons report.
import { appendFileSync, existsSync, mkdtempSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { appMastersIn } from '../../chaos/processes.ts';
import { MOST_LOG_BYTES } from '../../cli/daemon/log-rotation.ts';
import { startTestCluster, type TestCluster } from './harness.ts';

const files = { 'cluster.yaml': 'nodes: [{ name: n, count: 3 }]' };
const TASKS = 4;
const TASK = `echo "before $HEDDLE_TASK_INDEX"
  echo "$HEDDLE_TASK_INDEX $NM_HOST $$" >> "$JOB/starts"
  until [ -e "$JOB/gate" ]; do sleep 0.1; done
  echo "after $HEDDLE_TASK_INDEX"
  exit "\${EXIT_CODE:-0}"`;
const SHORT_EXPIRY = {
  'yarn.nm.liveness-monitor.expiry-interval-ms': '3000',
  'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': '100',
};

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
    return lines
      .map((line) => line.split(' '))
      .map(([task, node, pid]) => ({ task: Number(task), node, pid: Number(pid) }));
  };
  await expect.poll(starts).toHaveLength(TASKS);
  await expect.poll(() => follower.output.stderr).toMatch(/application_\d+_\d+/);
  const [id] = /application_\d+_\d+/.exec(follower.output.stderr);
  // An earlier job's AppMaster may still be on its way out, and tests kill the only one.
  await expect.poll(() => appMastersIn(on.root)).toHaveLength(1);
  const master = (await on.containers(id)).find(({ isAppMaster }) => isAppMaster);
  const openGate = () => writeFileSync(join(folder, 'gate'), '');
  return {
    id,
    starts,
    master,
    follower,
    openGate,
    runningPids: () => on.processes().filter((pid) => starts().some((start) => start.pid === pid)),
    report: () => on.client.applications.getApplication({ applicationId: id }),
    async finish() {
      openGate();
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
  process.kill(appMastersIn(cluster.root)[0], 'SIGKILL');
  await expect.poll(async () => (await job.report()).attempts.map(({ state }) => state)).toEqual(['FAILED', 'RUNNING']);
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(job.starts()).toHaveLength(TASKS);
});

test('a client shows each line once across the deaths of the ResourceManager, the AppMaster and every node', async () => {
  const job = await startJob(cluster);
  await expect.poll(() => job.follower.output.stdout.match(/before/g)).toHaveLength(TASKS);
  cluster.crash('resourcemanager');
  await cluster.succeed('up', '--detach');
  process.kill(appMastersIn(cluster.root)[0], 'SIGKILL');
  for (const name of ['n1', 'n2', 'n3']) cluster.crash(name);
  job.openGate();
  await cluster.succeed('up', '--detach');
  await job.finish();
  const expected = ['after', 'before'].flatMap((word) => [0, 1, 2, 3].map((task) => `${word} ${task}`));
  expect(job.follower.output.stdout.trim().split('\n').sort()).toEqual(expected);
});

test('tasks that end while their NodeManagers are down are reported with their real exit status', async () => {
  const job = await startJob(cluster, '-shell_env', 'EXIT_CODE=42', '--attempts', '1', '--keep-going');
  for (const name of ['n1', 'n2', 'n3']) cluster.crash(name);
  job.openGate();
  await expect.poll(job.runningPids).toEqual([]);
  await cluster.succeed('up', '--detach');
  expect((await job.follower.result).status).toBe(2);
  const tasks = (await cluster.json('container', '-list', job.id)).filter(({ isAppMaster }) => !isAppMaster);
  expect(tasks.map(({ exitStatus }) => exitStatus)).toEqual(Array(TASKS).fill(42));
});

test('a node that was declared lost kills its stale containers on return, whether paused or restarted', async () => {
  const own = await startTestCluster({ files, settings: SHORT_EXPIRY });
  onTestFinished(() => own.stop());
  const job = await startJob(own);
  const [paused, killed] = ['n1', 'n2', 'n3'].filter((name) => name !== job.master.node);
  const stale = [];
  async function lose(name, fault) {
    const onIt = job.starts().filter(({ node }) => node === name);
    expect(onIt).not.toEqual([]);
    stale.push(...onIt);
    fault();
    await expect.poll(job.runningPids).toHaveLength(TASKS + stale.length);
  }
  // In turn, or a rerun could be sent to the paused node just before it is lost, and start there when it wakes.
  await lose(paused, () => process.kill(own.file.pids[paused], 'SIGSTOP'));
  await lose(killed, () => own.crash(killed));

  process.kill(own.file.pids[paused], 'SIGCONT');
  await own.succeed('up', '--detach');
  await expect.poll(job.runningPids).toHaveLength(TASKS);
  for (const { pid } of stale) expect(job.runningPids()).not.toContain(pid);
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(job.starts()).toHaveLength(TASKS + stale.length);
});

test("a daemon's full log is set aside, and the daemon goes on in an empty one", async () => {
  const log = join((await cluster.json('up', '--detach')).logs, 'resourcemanager.log');
  appendFileSync(log, '\n'.repeat(MOST_LOG_BYTES));
  await cluster.succeed('shell', '-shell_command', 'true');
  expect(statSync(`${log}.1`).size).toBeGreaterThan(MOST_LOG_BYTES);
  expect(readFileSync(log, 'utf8')).toMatch(/^\{.*accepted an application/);
});

test('the tasks of a node that stays dead run elsewhere, and `down` ends what it left', async () => {
  const own = await startTestCluster({ files, settings: SHORT_EXPIRY });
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
