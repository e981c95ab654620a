import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { HeddleClient } from '../../client/client.ts';
import { findProcess } from '../../lib/system/processes.ts';
import { hadoopXml, Sandbox, startTestCluster, type TestCluster } from './harness.ts';
import { holdingJob, nodeNamed } from './holding-jobs.ts';

const HEALTH = 'yarn.nodemanager.health-checker';

/** A job with running tasks on both nodes. `away` is the node that does not have its AppMaster. */
async function spreadJob(cluster) {
  const job = await holdingJob(cluster, 4);
  await job.untilRunning(4);
  const home = (await job.containers()).find(({ isAppMaster }) => isAppMaster).node;
  const away = home === 'n1' ? 'n2' : 'n1';
  expect((await job.running()).map(({ node }) => node)).toContain(away);
  return { job, home, away };
}

const untilState = (cluster, node, state) => expect.poll(() => nodeNamed(cluster, node)).toMatchObject({ state });
const untilAllOn = (job, node) =>
  expect.poll(async () => (await job.running()).map((task) => task.node)).toEqual(Array(4).fill(node));
const failuresOf = async (job) => (await job.events()).filter(({ kind }) => kind === 'ATTEMPT_FAILED');

describe('heddle fault', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    const site = hadoopXml({
      'yarn.nm.liveness-monitor.expiry-interval-ms': '4000',
      'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': '200',
    });
    cluster = await startTestCluster({ files: { 'yarn-site.xml': site } });
  });
  afterAll(() => cluster?.stop());

  test('tasks-fail kills running tasks, but not the AppMaster beside them', async () => {
    const { job, home, away } = await spreadJob(cluster);
    expect(await cluster.succeed('fault', home, 'Tasks_Fail')).toContain(`${home} has the fault tasks-fail`);
    await untilAllOn(job, away);
    expect((await failuresOf(job))[0]).toMatchObject({ node: home, exitStatus: 137 });
    expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED', attempts: [{ node: home }] });
    expect((await cluster.heddle('node', '-status', home)).stderr).toContain('Injected faults: tasks-fail');
    expect(await cluster.json('fault', home, 'clear')).toEqual({ node: home, faults: [] });
  });

  test("unhealthy ends the node's containers, at no cost to their tasks", async () => {
    const { job, home, away } = await spreadJob(cluster);
    await cluster.succeed('fault', away, 'unhealthy');
    await untilAllOn(job, home);
    const { stdout, stderr } = await cluster.heddle('node', '-list');
    expect(stdout).toContain('Total Nodes:1');
    expect(stderr).toContain(`${away} is unhealthy`);
    expect((await job.finish()).finalStatus).toBe('SUCCEEDED');
    expect([await job.nodesWith(-100), await failuresOf(job)]).toEqual([[away], []]);
    const { diagnostics } = (await job.tasks()).find(({ exitStatus }) => exitStatus === -100);
    expect(diagnostics).toContain(`Container released on a *lost* node. ${away} is unhealthy: Injected fault`);
    await cluster.succeed('fault', away, 'clear');
    await untilState(cluster, away, 'RUNNING');
  });

  test('disconnect gets the node lost, and clear still reaches it', async () => {
    const { job, home, away } = await spreadJob(cluster);
    await cluster.succeed('fault', away, 'disconnect');
    await untilState(cluster, away, 'LOST');
    expect(await cluster.json('node', '-status', away)).toMatchObject({ faults: [{ kind: 'DISCONNECT' }] });
    await untilAllOn(job, home);
    await cluster.succeed('fault', away, 'clear');
    await expect.poll(() => nodeNamed(cluster, away)).toMatchObject({ state: 'RUNNING', description: { faults: [] } });
    expect((await job.finish()).finalStatus).toBe('SUCCEEDED');
    expect(await failuresOf(job)).toEqual([]);
  });

  test('crash kills the daemon with no farewell, and `up` brings it back without faults', async () => {
    const { job, away } = await spreadJob(cluster);
    const pid = cluster.file.pids[away];
    await cluster.succeed('fault', away, 'crash');
    await expect.poll(() => findProcess(pid)?.isZombie ?? true).toBe(true);
    expect((await cluster.heddle('fault', away, 'clear')).stderr).toContain('start it again');
    expect((await nodeNamed(cluster, away)).state).not.toBe('SHUTDOWN');
    await cluster.succeed('up', cluster.folder, '--detach');
    expect(await nodeNamed(cluster, away)).toMatchObject({ state: 'RUNNING', description: { faults: [] } });
    expect((await job.finish()).finalStatus).toBe('SUCCEEDED');
    expect(await failuresOf(job)).toEqual([]);
  });

  test.each([
    [['n9', 'crash'], 'no node "n9". Its nodes are: n1, n2.'],
    [['n1', 'task-fail'], 'Did you mean "tasks-fail"?'],
    [['n1'], "missing required argument 'fault'"],
  ])('refuses %j', async (args, message) => {
    expect(await cluster.heddle('fault', ...args)).toMatchObject({
      status: 255,
      stderr: expect.stringContaining(message),
    });
  });

  test('is not for a caller who may only read', async () => {
    const reader = new HeddleClient({ address: cluster.file.rpc });
    onTestFinished(() => reader.close());
    const refused = reader.admin.changeFaults({ node: 'n1', change: { $case: 'inject', value: { kind: 'CRASH' } } });
    await expect(refused).rejects.toMatchObject({ reason: { code: 'NO_TOKEN' } });
  });
});

describe('a cluster with a health script, draining, and no faults', () => {
  let scripts: Sandbox;
  let cluster: TestCluster;
  beforeAll(async () => {
    scripts = new Sandbox({ mine: '#!/bin/sh\ncat "$1/$NM_HOST"\n', production: '#!/bin/sh\ntouch "$0.ran"\n' });
    for (const name of ['mine', 'production']) chmodSync(join(scripts.folder, name), 0o755);
    const site = hadoopXml({
      [`${HEALTH}.scripts`]: 'real,gpu',
      [`${HEALTH}.real.path`]: join(scripts.folder, 'production'),
      [`${HEALTH}.interval-ms`]: '100',
      'heddle.nodemanager.health.drain': 'true',
    });
    cluster = await startTestCluster({
      files: { 'yarn-site.xml': site },
      settings: {
        [`${HEALTH}.gpu.path`]: join(scripts.folder, 'mine'),
        [`${HEALTH}.gpu.opts`]: scripts.folder,
        'heddle.faults.enabled': 'false',
      },
    });
  });
  afterAll(async () => {
    await cluster?.stop();
    await scripts.stop();
  });

  test('an unhealthy node takes no new work, finishes what it has, and returns', async () => {
    const { job, home, away } = await spreadJob(cluster);
    writeFileSync(join(scripts.folder, away), 'ERROR the GPU is stuck\n');
    await untilState(cluster, away, 'UNHEALTHY');
    expect(await cluster.succeed('node', '-status', away)).toContain('Health-Report : ERROR the GPU is stuck\n');
    const later = await holdingJob(cluster, 2);
    await later.untilRunning(2);
    expect((await later.containers()).map(({ node }) => node)).toEqual([home, home, home]);
    await job.finish();
    expect((await job.tasks()).map(({ exitStatus }) => exitStatus)).toEqual([0, 0, 0, 0]);
    rmSync(join(scripts.folder, away));
    await untilState(cluster, away, 'RUNNING');
    expect(existsSync(join(scripts.folder, 'production.ran'))).toBe(false);
  });

  test('`check` counts the health keys as used', async () => {
    const { problems, usedKeys, ignoredKeys } = await cluster.json('check', cluster.folder);
    expect([problems, ignoredKeys, usedKeys.length]).toEqual([[], [], 4]);
  });

  test('a fault is refused, with the key that would allow it', async () => {
    const { status, stderr } = await cluster.heddle('fault', 'n1', 'crash');
    expect([status, stderr]).toEqual([255, expect.stringContaining('heddle.faults.enabled=true')]);
  });
});
