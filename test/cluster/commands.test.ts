import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestCluster } from './harness.ts';

const NAME = 'odd\tname\n\x1b[31m';
const NODES =
  'labels: { X: exclusive, Idle: exclusive }\nnodes:\n  - { name: n1 }\n  - { name: x1, label: X, disks: [SSD, DISK] }\n';

const cluster = await startTestCluster({ files: { 'cluster.yaml': NODES } });
afterAll(() => cluster.stop());
const { heddle, succeed, json } = cluster;

let id = '';
let containers = [];
beforeAll(async () => {
  const command = 'echo 0123456789; echo oops >&2';
  const args = ['-num_containers', '2', '-node_label_expression', 'X', '-application_tags', 'nightly', '--user', 'ann'];
  id = (await succeed('shell', '-shell_command', command, '-appname', NAME, '--detach', ...args)).replace(/\n$/, '');
  await cluster.client.waitFor(id);
  containers = await json('container', '-list', id);
});

const cellsOf = (line) => line.split('\t').map((cell) => cell.trim());

test("application -list has Hadoop's columns, and a name cannot break them", async () => {
  const lines = (await succeed('app', '-list', '-appStates', 'finished', '-appTags', 'nightly')).split('\n');
  expect(lines[0]).toBe(
    'Total number of applications (application-types: [], states: [FINISHED] and tags: [nightly]):1',
  );
  expect(lines[1].split('\t').map((title) => title.length)).toEqual([30, 20, 20, 10, 10, 18, 18, 15, 35]);
  const name = 'odd\\u0009name\\u000a\\u001b[31m';
  expect(cellsOf(lines[2])).toEqual([id, name, 'YARN', 'ann', 'root.default', 'FINISHED', 'SUCCEEDED', '100%', 'N/A']);
  expect(await json('application', '-list')).toEqual([]);
  expect(await json('application', '-list', '-appStates', 'ALL', '-appTypes', 'SPARK')).toEqual([]);
});

test('application -status reports as text and as JSON', async () => {
  const text = await succeed('application', '-status', id);
  expect(text).toMatch(/^Application Report : \n\tApplication-Id : application_/);
  expect(text).toContain('\tState : FINISHED\n\tFinal-State : SUCCEEDED\n');
  expect(text).toContain('\tApplication Node Label Expression : X\n');
  const report = await json('application', '-status', id);
  expect(report).toMatchObject({ id, name: NAME, queue: 'root.default', state: 'FINISHED', finalStatus: 'SUCCEEDED' });
  expect(report).toMatchObject({ diagnostics: expect.any(String), reasons: [], blacklistedNodes: [] });
});

test('a waiting application shows its reason, and -kill ends it', async () => {
  const { id: waiting } = await json('shell', '-shell_command', 'true', '-node_label_expression', 'Idle', '--detach');
  await expect.poll(async () => (await heddle('application', '-list')).stderr).toMatch(/is waiting: .*Idle/);
  expect(
    (await succeed('application', '-status', waiting)).match(/Diagnostics : .*Idle.*\n\tUnmanaged/),
  ).not.toBeNull();
  expect((await heddle('shell', '--rerun', waiting)).stderr).toContain('has not ended');
  const { status, stdout, stderr } = await heddle('application', '-kill', 'application_1_0001', waiting, id);
  expect(stdout).toBe(`Killing application ${waiting}\nApplication ${id} has already finished \n`);
  expect(stderr).toMatch(/application_1_0001.*\nKilled application/);
  expect(status).toBe(0);
});

test('container lists by application or attempt, and reports on one', async () => {
  const task = { node: 'x1', partition: 'X', state: 'COMPLETE', exitStatus: 0, isAppMaster: false };
  expect(containers).toMatchObject([{ isAppMaster: true, task: null }, task, task]);
  const attempt = id.replace('application', 'appattempt');
  const lines = (await succeed('container', '-list', `${attempt}_000001`)).split('\n');
  expect(lines[0]).toBe('Total number of containers :3');
  const date = expect.stringMatching(/^\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$/);
  expect(cellsOf(lines[3])).toEqual([containers[1].id, date, date, 'COMPLETE', 'x1', 'N/A', 'N/A']);
  expect(await json('container', '-list', `${attempt}_000002`)).toEqual([]);
  expect(await succeed('container', '-status', containers[1].id)).toContain('\tHost : x1\n');
});

test('node lists and reports, with labels and typed directories', async () => {
  const text = await succeed('node', '-list', '-showDetails');
  expect(text).toMatch(/^Total Nodes:2\n {9}Node-Id\t {5}Node-State\t/);
  expect(text).toContain('\tConfigured Resources : <memory:8192, vCores:8>\n');
  expect(await succeed('node', '-status', 'x1')).toContain('\tNode-Labels : X\n');
  const node = await json('node', '-status', 'x1');
  expect(node).toMatchObject({ id: 'x1', name: 'x1', state: 'RUNNING', partition: 'X', resource: { memoryMb: 8192 } });
  expect(node.localDirectories.map(({ type }) => type)).toEqual(['SSD', 'DISK']);
  expect(await json('node', '-list', '-states', 'lost')).toEqual([]);
});

test('logs frames each file as Hadoop does', async () => {
  const title = `Container: ${containers[1].id} on x1`;
  const text = await succeed('logs', '-containerId', containers[1].id, '-log_files', 'stdout');
  expect(text.split('\n')).toEqual([
    ...[title, 'LogAggregationType: LOCAL', '='.repeat(title.length), 'LogType:stdout'],
    ...[expect.stringMatching(/^LogLastModifiedTime:\w{3} /), 'LogLength:11', 'LogContents:', '0123456789', ''],
    ...['End of LogType:stdout', expect.stringMatching(/^\*+$/), '', ''],
  ]);
});

test('logs picks containers, files and bytes', async () => {
  const logs = (...args) => json('logs', '-applicationId', id, ...args);
  const texts = async (size) => (await logs('-containerId', containers[1].id, '-size', size)).map(({ text }) => text);
  expect(await texts('3')).toEqual(expect.arrayContaining(['012', 'oop']));
  expect(await texts('-3')).toEqual(expect.arrayContaining(['89\n', 'ps\n']));
  expect(await logs('-am', '-1', '-log_files', 'stderr')).toMatchObject([{ containerId: containers[0].id }]);
  expect(await logs('-nodeAddress', 'x1', '-log_files', 'stderr')).toHaveLength(3);
});

test.each([
  ['application -status application_1_0001', /application_1_0001/],
  ['application -kill application_1_0001', /application_1_0001/],
  ['application -status job_1', /should look like application_/],
  ['application -list -status application_1_0001', /exactly one of -list, -status, -kill/],
  ['container -status container_1_0001_01_000001', /_1_0001/],
  ['node -status n9', /n9. The nodes are: n1, x1/],
  ['logs', /-applicationId/],
  ['logs -applicationId application_1_0002 -containerId container_1_0001_01_000001', /different applications/],
])('%s fails with its cause', async (line, cause) => {
  const { status, stdout, stderr } = await heddle(...line.split(' '));
  expect(stderr).toMatch(cause);
  expect([status, stdout]).toEqual([255, '']);
});

test('logs says which node is down', async () => {
  cluster.crash('x1');
  const { status, stderr } = await heddle('logs', '-applicationId', id);
  expect(stderr).toMatch(/^heddle: Skipped the logs of node x1\. .*\n$/);
  expect(status).toBe(255);
});
