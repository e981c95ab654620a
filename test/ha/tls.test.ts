import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { Daemon } from '../../bench/daemon.ts';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { HaCluster } from '../../bench/ha/ha-cluster.ts';
import { EXECUTABLE } from '../../client/start-cluster.ts';

test('under TLS, one printed address reaches both ResourceManagers, through a redirect and a failover', async () => {
  const root = mkdtempSync(join(tmpdir(), 'heddle-ha-tls-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const etcd = await EtcdServer.start();
  onTestFinished(() => etcd.stop());
  const cluster = await HaCluster.plan(root, {
    'heddle.etcd.endpoints': etcd.endpoints.join(),
    'heddle.files.dir': join(root, 'files'),
    'heddle.tls.enabled': 'true',
  });
  onTestFinished(() => cluster.stop());
  for (const { daemon } of cluster.managers) daemon.start();

  const inHome = (name, more) => ({
    cwd: root,
    env: { PATH: process.env.PATH, HEDDLE_HOME: join(root, name), ...more },
  });
  const heddle = async (options, ...words) =>
    (await promisify(execFile)(process.execPath, [EXECUTABLE, ...words], options)).stdout;
  const json = async (options, ...words) => JSON.parse(await heddle(options, ...words, '--json'));
  const states = async () => (await json(inHome('rm1'), 'rmadmin', '-getAllServiceState')).map(({ state }) => state);
  await expect.poll(async () => (await states()).sort()).toEqual(['active', 'standby']);
  const [active, standby] = (await states())[0] === 'active' ? cluster.managers : cluster.managers.toReversed();

  const site = ({ id }) =>
    `https://${cluster.settings[`yarn.resourcemanager.webapp.address.${id}`]}/ws/v1/cluster/apps`;
  const ca = readFileSync(join(root, 'files/tls/certificate.pem'));
  const locationAt = async (manager) =>
    (await once(get(site(manager), { ca }), 'response'))[0].resume().headers.location;
  await expect.poll(() => locationAt(standby)).toBe(site(active));
  expect(await locationAt(active)).toBeUndefined();

  const { address, token } = await json(inHome(active.id), 'join', '--node', '*');
  const node = new Daemon(
    process.execPath,
    [EXECUTABLE, 'nodemanager', '--join', address],
    inHome('node', { HEDDLE_TOKEN: token }),
  );
  onTestFinished(() => node.stop());
  node.start();
  const laptop = inHome('laptop', await json(inHome(active.id), 'join', '--user', 'alice'));
  await expect.poll(() => heddle(laptop, 'node', '-list')).toContain('Total Nodes:1');
  await active.daemon.stop();
  await expect.poll(states).toContain('active');
  expect(await heddle(laptop, 'shell', '-shell_command', 'echo $((6 * 7))')).toContain('42');
});
