import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { issueToken } from '../../lib/auth/tokens.ts';
import { parseContainerId } from '../../lib/ids.ts';
import { BackupItem } from '../../lib/protocol/messages.ts';
import { writeBackup } from '../../services/resourcemanager/backup/file.ts';
import { Sandbox, startTestCluster, type TestCluster } from './harness.ts';

const ANY_PORTS = ['address', 'webapp.address'].map((key) => `-Dyarn.resourcemanager.${key}=127.0.0.1:0`);
const files = { 'cluster.yaml': 'nodes: [{ name: n1 }]' };

let cluster: TestCluster;
let finished: string;
let unfinished: string;
const inRoot = (name) => join(cluster.root, name);
const stateOf = ({ home }) => join(home, 'clusters', readdirSync(join(home, 'clusters'))[0], 'resourcemanager');
const refusal = (message) => ({ status: 255, stderr: expect.stringMatching(message) });

function sandbox() {
  const made = new Sandbox(files);
  onTestFinished(() => made.stop());
  return made;
}

beforeAll(async () => {
  cluster = await startTestCluster({ files });
  writeFileSync(inRoot('data'), randomBytes(2_500_000));
  writeFileSync(inRoot('empty'), '');
  await cluster.succeed('rmadmin', '-addToClusterNodeLabels', 'kept');
  await cluster.succeed('shell', '-shell_command', 'true');
  await cluster.client.admin.changeNodeAttributes({ attributes: [{ node: 'n1', name: 'kept', value: 'yes' }] });
  const task = `touch ${inRoot('started')}; until [ -e ${inRoot('gate')} ]; do sleep 0.1; done; cmp data ${inRoot('data')} && test -f empty`;
  cluster.start(['shell', '-files', 'data,empty', '-shell_command', task]);
  await vi.waitUntil(() => existsSync(inRoot('started')), 30_000);
  [finished, unfinished] = (await cluster.client.applications.listApplications({})).applications
    .map(({ id }) => id)
    .sort();
  await cluster.succeed('backup', 'running.backup');
});
afterAll(() => cluster?.stop());

test('a backup is private, is for admins, and replaces only a backup', async () => {
  expect(statSync(inRoot('running.backup')).mode & 0o777).toBe(0o600);
  expect(await cluster.json('backup', 'running.backup')).toEqual({ file: 'running.backup', applications: 2, files: 2 });
  const before = readdirSync(cluster.root);
  expect(await cluster.heddle('backup', 'data')).toMatchObject(refusal(/"data" exists and is not a backup/));
  expect(await cluster.heddle('backup', 'nowhere/file')).toMatchObject(refusal(/Cannot write the backup/));
  const secret = Buffer.from(readFileSync(join(stateOf(cluster), 'secret'), 'utf8').trim(), 'hex');
  const asUser = {
    HEDDLE_RM: cluster.file.rpc,
    HEDDLE_TOKEN: issueToken(secret, { user: 'ann', groups: [], role: 'user' }),
  };
  expect(await cluster.start(['backup', 'by-ann'], asUser).result).toMatchObject(refusal(/Backups\/Take/));
  expect(readdirSync(cluster.root)).toEqual(before);
});

test('a store in use is refused to a second ResourceManager and to a restore', async () => {
  const state = `-Dheddle.resourcemanager.state-dir=${stateOf(cluster)}`;
  const inUse = refusal(/Another ResourceManager is using/);
  expect(await cluster.heddle('resourcemanager', state, ...ANY_PORTS)).toMatchObject(inUse);
  expect(await cluster.heddle('restore', 'running.backup')).toMatchObject(inUse);
  expect(await cluster.json('application', '-status', unfinished)).toMatchObject({ state: 'RUNNING' });
});

test('a damaged, newer or foreign file restores nothing', async () => {
  const target = sandbox();
  const sound = readFileSync(inRoot('running.backup'));
  const cases = [
    [sound.subarray(0, -1), /is damaged or cut short/],
    [Buffer.from(sound).fill(0, 100, 110), /is damaged or cut short/],
    ['heddle backup 2\n', /has format 2, and this Heddle reads up to 1/],
    ['', /is not a Heddle backup/],
  ];
  for (const [content, message] of cases) {
    writeFileSync(inRoot('bad'), content);
    expect(await target.heddle('restore', inRoot('bad'))).toMatchObject(refusal(message));
  }
  const items = [
    { $case: 'header', value: { formatVersion: 7 } },
    { $case: 'end', value: {} },
  ];
  await writeBackup(
    inRoot('bad'),
    items.map((body) => BackupItem.create({ body })),
  );
  expect(await target.heddle('restore', inRoot('bad'))).toMatchObject(refusal(/has format 7/));
  expect(await target.heddle('backup', 'file')).toMatchObject(refusal(/holds no store/));
  expect(existsSync(target.home)).toBe(false);
});

test('a restored cluster has the history, labels and secret, and finishes its job with new container ids', async () => {
  const { token } = cluster.file;
  const history = await cluster.json('container', '-list', finished);
  await cluster.succeed('down');
  const target = sandbox();
  const { epoch } = await target.json('restore', inRoot('running.backup'), target.folder);
  writeFileSync(inRoot('gate'), '');
  await target.succeed(
    'up',
    target.folder,
    '--detach',
    ...ANY_PORTS,
    '-Dyarn.nm.liveness-monitor.expiry-interval-ms=5000',
  );
  expect(target.file.token).toBe(token);
  // Links lead to wherever the node listens now.
  const links = { logUrl: expect.any(String), nodeHttpAddress: expect.any(String) };
  expect(await target.json('container', '-list', finished)).toEqual(history.map((each) => ({ ...each, ...links })));
  expect(await target.succeed('cluster', '--list-node-labels')).toContain('kept');
  expect(await target.json('nodeattributes', '-list')).toContain('rm.yarn.io/kept');
  await expect
    .poll(() => target.json('application', '-status', unfinished), { interval: 1000 })
    .toMatchObject({ finalStatus: 'SUCCEEDED' });
  const task = (await target.json('container', '-list', unfinished)).at(-1);
  expect(parseContainerId(task.id).epoch).toBe(epoch + 1);

  // The same backup again, after that cluster has used its epoch.
  await expect
    .poll(async () => (await sandbox().json('restore', inRoot('running.backup'))).epoch)
    .toBeGreaterThan(epoch + 1);
});

test('a stopped cluster is backed up from its state directory, and never restored over', async () => {
  await cluster.succeed('down');
  const state = stateOf(cluster);
  const data = () => readFileSync(join(state, 'store', 'data.mdb'));
  const before = data();
  expect(await cluster.heddle('restore', 'running.backup', cluster.folder)).toMatchObject(
    refusal(/already holds a cluster/),
  );
  rmSync(
    join(
      state,
      'files',
      readdirSync(join(state, 'files')).find((name) => name.includes('-2500000-')),
    ),
  );
  const { status, stderr } = await cluster.heddle('backup', 'stopped.backup', cluster.folder);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/needs "data", which is gone or damaged/)]);
  expect(data().equals(before)).toBe(true);
  expect(await sandbox().json('restore', inRoot('stopped.backup'))).toMatchObject({ applications: 2, files: 1 });
});

test('`up` names a damaged store', async () => {
  await cluster.succeed('down');
  writeFileSync(join(stateOf(cluster), 'store', 'data.mdb'), '');
  expect(await cluster.heddle('up', cluster.folder, '--detach', ...ANY_PORTS)).toMatchObject(
    refusal(/is damaged: data.mdb is empty/),
  );
});
