// A real full disk needs root. A limit on the size of the ResourceManager's files makes the same writes fail.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shellSubmission } from '../../client/shell-job.ts';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { Sandbox, startTestCluster } from './harness.ts';

const EXPIRY_MS = 2000;
const ANY_PORTS = ['address', 'webapp.address'].map((key) => `-Dyarn.resourcemanager.${key}=127.0.0.1:0`);

test('a full disk refuses new jobs, loses nothing, expires nobody, and is got over without a restart', async () => {
  const cluster = await startTestCluster({
    settings: {
      'yarn.nm.liveness-monitor.expiry-interval-ms': `${EXPIRY_MS}`,
      'yarn.am.liveness-monitor.expiry-interval-ms': `${3 * EXPIRY_MS}`,
      'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': '100',
    },
  });
  onTestFinished(() => cluster.stop());
  const { pids, web } = cluster.file;
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${pids.resourcemanager}`, `--fsize=${bytes}:`]);
  const health = async () => (await fetch(`${web}/health`)).text();
  const starts = join(cluster.root, 'starts');
  const gated = (gate) => {
    const task = `echo ${gate} >> ${starts}; until [ -e ${join(cluster.root, gate)} ]; do sleep 0.1; done`;
    const { result } = cluster.start(['shell', '-shell_command', task]);
    return () => {
      writeFileSync(join(cluster.root, gate), '');
      return result;
    };
  };
  const started = () => (existsSync(starts) ? readFileSync(starts, 'utf8').trim().split('\n').sort() : []);
  const [finishFirst, finishSecond] = [gated('first'), gated('second')];
  await expect.poll(started).toHaveLength(2);

  // The store's writes fail, even with the reserve given up.
  limit(0);
  const submission = { ...shellSubmission({ command: 'true' }, new Configuration()), requestId: 'in-flight' };
  await expect(cluster.client.applications.submit(submission)).rejects.toThrow(/Free some space.*is held as/);
  await expect.poll(health).toMatch(/Cannot write to the store in .*resourcemanager\/store .*Free some space/);
  const first = finishFirst();
  for (const args of [
    ['shell', '-shell_command', 'true'],
    ['rmadmin', '-addToClusterNodeLabels', 'refused'],
  ]) {
    expect(await cluster.heddle(...args)).toMatchObject({ status: 255, stderr: expect.stringContaining('Free some') });
  }
  await expect(cluster.client.applications.submit(submission)).rejects.toThrow(/is held as application_\d+_0003/);
  expect(await cluster.json('backup', 'while-full')).toMatchObject({ applications: 2 });
  // A node's silence counts for nothing meanwhile.
  process.kill(pids.n1, 'SIGSTOP');
  const sinceMs = Date.now();
  await expect.poll(() => Date.now() - sinceMs).toBeGreaterThan(1.5 * EXPIRY_MS);
  process.kill(pids.n1, 'SIGCONT');

  // There is room for the store, but not for its reserve.
  limit(4 * 2 ** 20);
  expect(await first).toMatchObject({ status: 0 });
  const { id } = await cluster.client.applications.submit(submission);
  expect(await cluster.client.waitFor(id)).toMatchObject({ state: 'FINISHED' });
  expect((await cluster.heddle('shell', '-shell_command', 'true')).stderr).toMatch(/store is full.*Free 32 MB/);
  expect(await finishSecond()).toMatchObject({ status: 0 });

  limit('unlimited');
  await expect.poll(health).toBe('ok\n');
  await cluster.succeed('shell', '-shell_command', 'true');
  expect(started()).toEqual(['first', 'second']);

  cluster.crash('resourcemanager');
  await cluster.succeed('up', '--detach');
  const { applications } = await cluster.client.applications.listApplications({});
  expect(applications.map(({ state, attempts }) => [state, attempts.length])).toEqual(Array(4).fill(['FINISHED', 1]));
  expect(await cluster.succeed('cluster', '--list-node-labels')).not.toContain('refused');
});

test('a first start on a full disk says so, and leaves nothing that a later start takes for damage', async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const command = [process.execPath, EXECUTABLE, 'resourcemanager', ...ANY_PORTS];
  for (const bytes of [0, 4096, 20_000]) {
    const options = { env: sandbox.environment, encoding: 'utf8', timeout: 20_000 };
    expect(spawnSync('prlimit', [`--fsize=${bytes}`, ...command], options)).toMatchObject({
      status: 255,
      stderr: expect.stringMatching(/Cannot keep the cluster's state in .*Free some space on that disk/),
    });
  }
  expect(readdirSync(join(sandbox.home, 'resourcemanager')).filter((name) => name.startsWith('store'))).toEqual([]);
  const { output } = sandbox.start(['resourcemanager', ...ANY_PORTS]);
  await expect.poll(() => output.stdout).toContain('the ResourceManager is up');
});
