import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { Sandbox } from '../cluster/harness.ts';
import { planCluster } from './cluster.ts';

const FROM_LMDB = join(import.meta.dirname, '../services/resourcemanager/format-1/cluster.backup');
const WHOLE = { applications: 3, files: 1 };

let server: EtcdServer;
beforeAll(async () => {
  server = await EtcdServer.start();
});
afterAll(() => server?.stop());

test('a cluster moves from LMDB to etcd, is backed up running and stopped, and moves back', async () => {
  const { sandbox, cluster, revisions } = await planCluster(server);
  const refusal = async (...args) => (await sandbox.heddle(...args)).stderr;
  expect(await refusal('backup', 'empty')).toMatch(/holds no store/);
  expect(await sandbox.json('restore', FROM_LMDB)).toMatchObject(WHOLE);
  const before = await revisions();
  expect(await refusal('restore', FROM_LMDB)).toMatch(/already holds a cluster/);
  expect(await revisions()).toEqual(before);

  await cluster.start();
  sandbox.environment.HEDDLE_TOKEN = cluster.connection.token;
  const { applications } = await cluster.client.applications.listApplications({});
  expect(applications.map(({ name }) => name).sort()).toEqual(['failed', 'running', 'succeeded']);
  const { id } = applications.find(({ name }) => name === 'running');
  // Its task prints the file that it was sent.
  await expect.poll(async () => (await sandbox.heddle('logs', '-applicationId', id)).stdout).toMatch(/^hello$/m);
  expect(await sandbox.json('backup', 'running')).toMatchObject(WHOLE);
  expect(await refusal('restore', 'running')).toMatch(/A ResourceManager, a restore or a backup holds/);

  await sandbox.succeed('application', '-kill', id);
  await cluster.client.waitFor(id);
  await cluster.stop();
  expect(await sandbox.json('backup', 'stopped')).toMatchObject(WHOLE);
  const local = new Sandbox();
  onTestFinished(() => local.stop());
  expect(await local.json('restore', join(sandbox.root, 'stopped'))).toMatchObject(WHOLE);
});

test('a backup leaves out damaged history of a finished application, and fails on other damage', async () => {
  const { sandbox, etcd } = await planCluster(server);
  await sandbox.succeed('restore', FROM_LMDB);
  const damage = async (prefix) => {
    const { kvs } = await etcd.call(({ kv }) => kv.range(etcd.range(`records/${prefix}`)));
    await etcd.call(({ kv }) => kv.put({ key: kvs[0].key, value: Buffer.from('altered') }));
  };
  await damage('container/');
  expect(await sandbox.heddle('backup', 'partial')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/warning: .* finished application_\d+_0001 are damaged/),
  });
  await damage('submission/');
  expect((await sandbox.heddle('backup', 'none')).stderr).toMatch(/submission.* fails its checksum/);
});
