import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { NodeRecord } from '../../lib/protocol/messages.ts';
import { takeOver } from '../../services/resourcemanager/ha/take-over.ts';
import { FORMAT_VERSION, records } from '../../services/resourcemanager/store/records.ts';
import { planCluster, startCluster } from './cluster.ts';

let server: EtcdServer;
beforeAll(async () => {
  server = await EtcdServer.start();
});
afterAll(() => server?.stop());

const AS_RM1 = ['resourcemanager', '-D', 'yarn.resourcemanager.ha.id=rm1'];
const refusal = (text) => ({ status: 255, stderr: expect.stringMatching(text) });
const clusterRecord = (formatVersion) => records.cluster.put({ formatVersion, epoch: 3, clusterId: 1 });

test.each([
  ['newer', [clusterRecord(FORMAT_VERSION + 1)], /has format 2, and this Heddle reads up to 1/],
  ['altered', [clusterRecord(FORMAT_VERSION)], /damaged: the record records\/label\/x\/ fails its checksum/],
  ['headless', [records.nodes.put(NodeRecord.create(), 'n1')], /damaged: the cluster's own record is missing/],
])('a store that is %s is named and left untouched', async (kind, writes, text) => {
  const { sandbox, cluster, etcd, revisions } = await planCluster(server);
  const { store, close } = await takeOver(Configuration.of(cluster.settings));
  await promisify(store.commit).call(store, writes);
  await close();
  if (kind === 'altered') await etcd.create('records/label/x/', Buffer.from('not ours'));
  const before = await revisions();
  expect(await sandbox.heddle(...AS_RM1)).toMatchObject(refusal(text));
  const { secret: _secret, 'files-marker': _marker, ...after } = await revisions();
  expect(after).toEqual(before);
});

test('a setting that is missing or wrong is named', async () => {
  const { sandbox } = await planCluster(server);
  const start = (setting) => sandbox.heddle(...AS_RM1, '-D', setting);
  expect(await sandbox.succeed('check', sandbox.folder)).not.toContain('ignores');
  expect(await sandbox.heddle('resourcemanager')).toMatchObject(refusal(/which of rm1, rm2 .*ha\.id/));
  expect(await start('yarn.resourcemanager.ha.id=rm3')).toMatchObject(refusal(/no ResourceManager "rm3"/));
  expect(await sandbox.heddle('application', '-list')).toMatchObject(refusal(/runs on those hosts/));
  expect(await start('heddle.etcd.endpoints=,')).toMatchObject(refusal(/needs etcd/));
  expect(await start('heddle.etcd.endpoints=etcd')).toMatchObject(refusal(/host:port/));
  expect(await start('heddle.etcd.ca-file=missing.pem')).toMatchObject(
    refusal(/no file "missing\.pem".*heddle\.etcd\.ca-file/),
  );
  expect(await sandbox.heddle('rmadmin', '-getServiceState', 'rm9')).toMatchObject(refusal(/names rm1, rm2/));
});

test("a ResourceManager without the cluster's directory of files does not start", async () => {
  const { sandbox, standby } = await startCluster(server);
  await standby.daemon.stop();
  standby.daemon.start('-D', `heddle.files.dir=${join(sandbox.root, 'not-mounted')}`);
  await expect.poll(() => standby.daemon.isRunning).toBe(false);
  expect(standby.daemon.output).toMatch(/not-mounted is not the directory in which this cluster keeps jobs' files/);
});

test('without a shared directory, a job with files is refused and one without runs', async () => {
  const { sandbox } = await startCluster(server, {}, { sharesFiles: false });
  sandbox.write({ 'input.txt': 'text' });
  expect(
    await sandbox.heddle('shell', '-shell_command', 'true', '-files', join(sandbox.folder, 'input.txt')),
  ).toMatchObject(refusal(/a failover would lose it\. Set heddle\.files\.dir/));
  expect(await sandbox.succeed('shell', '-shell_command', 'echo ran')).toContain('ran');
});
