import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { planCluster } from './cluster.ts';

const BACKUP = join(import.meta.dirname, '../services/resourcemanager/format-1/cluster.backup');
const AS_RM1 = ['resourcemanager', '-D', 'yarn.resourcemanager.ha.id=rm1'];
const ALONE = ['-D', 'yarn.resourcemanager.ha.enabled=false'];
const refusal = (text) => ({ status: 255, stderr: expect.stringMatching(text) });

let server: EtcdServer;
beforeAll(async () => {
  server = await EtcdServer.start();
});
afterAll(() => server?.stop());

async function lead({ daemon, health }) {
  daemon.start();
  await expect.poll(health).toBe('active');
}

test("another cluster's directory of files is refused, until a restore takes it over", async () => {
  const { sandbox, cluster } = await planCluster(server);
  const [first] = cluster.managers;
  await lead(first);
  await first.daemon.stop();
  const other = ['-D', 'yarn.resourcemanager.cluster-id=other'];
  expect(await sandbox.heddle(...AS_RM1, ...other)).toMatchObject(refusal(/job files of another cluster/));
  expect(await sandbox.succeed('restore', BACKUP, '--conf', sandbox.folder, ...other)).toContain(
    `heddle resourcemanager --conf ${sandbox.folder} ${other.join(' ')}`,
  );
  expect(await sandbox.heddle(...AS_RM1)).toMatchObject(refusal(/job files of another cluster/));
  first.daemon.start(...other);
  await expect.poll(first.health).toBe('active');
});

test('an emptied etcd is not taken for a new cluster, nor is the cluster hidden by turning etcd off', async () => {
  const { sandbox, cluster, etcd } = await planCluster(server);
  const [first] = cluster.managers;
  await lead(first);
  await etcd.call(({ kv }) => kv.deleteRange(etcd.range('')));
  await expect.poll(() => first.daemon.isRunning).toBe(false);
  expect(first.daemon.output).toMatch(/it is gone.*heddle restore.*start afresh/);
  expect(await sandbox.heddle(...AS_RM1)).toMatchObject(refusal(/before its store was emptied.*heddle restore/));
  const state = ['-D', `heddle.resourcemanager.state-dir=${first.stateDirectory}`];
  expect(await sandbox.heddle('resourcemanager', ...ALONE, ...state)).toMatchObject(refusal(/cluster is in etcd/));
  await sandbox.succeed('restore', BACKUP);
  await lead(first);
});

test('a local store is not hidden by turning high availability on', async () => {
  const { sandbox } = await planCluster(server);
  await sandbox.succeed('restore', BACKUP, ...ALONE);
  expect(await sandbox.heddle(...AS_RM1)).toMatchObject(refusal(/heddle backup.*heddle restore/));
  await sandbox.succeed('backup', 'moving', ...ALONE);
  await sandbox.succeed('restore', 'moving');
  const { output, child } = sandbox.start(AS_RM1);
  onTestFinished(() => void child.kill());
  await expect.poll(() => output.stdout).toContain('became the active');
});

test('a standby waits out a fault of the shared directory, and tells callers why', async () => {
  const { sandbox, cluster } = await planCluster(server);
  for (const { daemon } of cluster.managers) daemon.start();
  const [active, standby] = await cluster.roles();
  const files = join(sandbox.root, 'shared-files');
  renameSync(files, `${files}.away`);
  await active.daemon.stop();
  await expect.poll(standby.health).toMatch(/waits for the directory/);
  await expect(cluster.client.cluster.getCluster()).rejects.toThrow(/cannot take over. It waits for the directory/);
  renameSync(`${files}.away`, files);
  await expect.poll(standby.health).toBe('active');
});

test('a full etcd is named to the submission that meets it, and by a standby that cannot take over', async () => {
  const small = await EtcdServer.start();
  onTestFinished(() => small.stop());
  const { sandbox, cluster, etcd } = await planCluster(small);
  for (const { daemon } of cluster.managers) daemon.start();
  const [active] = await cluster.roles();
  sandbox.environment.HEDDLE_TOKEN = cluster.connection.token;
  await etcd.call(async ({ maintenance }) => {
    const { header } = await maintenance.status();
    await maintenance.alarm({ action: 'Activate', memberID: header.member_id, alarm: 'Nospace' });
  });
  expect(await sandbox.heddle('shell', '-shell_command', 'true')).toMatchObject(refusal(/out of space.*is held as/));
  expect(await sandbox.json('backup', 'while-led')).toMatchObject({ applications: 0 });
  await active.daemon.stop();
  await expect.poll(async () => (await sandbox.heddle('backup', 'unled')).stderr).toMatch(/standby.*out of space/);
});
