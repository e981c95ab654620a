import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { startTestCluster } from './harness.ts';

const NAME = 'odd\tname\n\x1b[31m';
const NODES =
  'labels: { X: exclusive, Idle: exclusive }\nnodes:\n  - { name: n1, attributes: { os: debian } }\n  - { name: x1, label: X, disks: [SSD, DISK] }\n';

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

test("`last` is never another user's", async () => {
  expect(await heddle('app', '-kill', 'last')).toMatchObject({
    status: 255,
    stdout: '',
    stderr: expect.stringContaining('your own newest application'),
  });
});

test('a waiting application shows its reason, and -kill ends it', async () => {
  const { id: waiting } = await json('shell', '-shell_command', 'true', '-node_label_expression', 'Idle', '--detach');
  await expect.poll(async () => (await heddle('application', '-list')).stderr).toMatch(/is waiting: .*Idle/);
  expect(
    (await succeed('application', '-status', waiting)).match(/Diagnostics : .*Idle.*\n\tUnmanaged/),
  ).not.toBeNull();
  expect((await heddle('shell', '--rerun', waiting)).stderr).toContain('has not ended');
  const { status, stdout, stderr } = await heddle('application', '-kill', 'application_1_0001', waiting, id);
  expect(stdout.split('\n')).toEqual([
    "Application with id 'application_1_0001' doesn't exist in RM.",
    ...[`Killing application ${waiting}`, `Application ${id} has already finished `, ''],
  ]);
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
  const site = `http://${(await json('node', '-status', 'x1')).httpAddress}`;
  const logUrl = `${site}/node/containerlogs/${containers[1].id}/ann`;
  expect(cellsOf(lines[3])).toEqual([containers[1].id, date, date, 'COMPLETE', 'x1', site, logUrl]);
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
  expect(await succeed('cluster', '-lna')).toBe(
    ['disk', 'os', 'ssd'].map((name) => `nm.yarn.io/${name}(STRING)\n`).join(''),
  );
  await expect
    .poll(() => succeed('node', '-status', 'n1'), { interval: 500 })
    .toMatch(/by Node : PMem:\d+ MB, VMem:\d+ MB, VCores:\d/);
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

test('logs lists, matches and saves', async () => {
  const [master, task] = containers;
  const titles = containers.map((container) => `Container: ${container.id} on x1\n`).join('');
  expect(await succeed('logs', '1', '-show_application_log_info')).toBe(`Application State: Completed.\n${titles}`);
  expect(await succeed('logs', '1', '-list_nodes', '-appOwner', 'ann')).toBe('x1\n');
  const listing = await succeed('logs', task.id, '-show_container_log_info', '-log_files_pattern', '^std.ut');
  expect(listing.split('\n').slice(2).map(cellsOf)).toEqual([
    ['LogFile', 'LogLength', 'LastModificationTime', 'LogAggregationType'],
    ...[[expect.stringMatching(/^=+$/)], ['stdout', '11', expect.any(String), 'LOCAL'], ['']],
  ]);
  expect(await json('logs', '1', '-out', 'saved')).toContain(join('saved', 'x1', master.id));
  expect(readFileSync(join(cluster.root, 'saved', 'x1', task.id), 'utf8')).toBe(await succeed('logs', task.id));
  expect(await succeed('logs', task.id, '-f', '-log_files', 'stdout', '-size', '-3')).toBe('89\n');
});

test('logs -follow skips a file that only some containers have, and refuses one that none has', async () => {
  const lines = (await succeed('logs', id, '-f', '-log_files', 'stdout,syslog', '--json')).trim().split('\n');
  const files = new Set(lines.map((line) => JSON.parse(line)).map(({ containerId, file }) => `${containerId} ${file}`));
  expect(files).toEqual(new Set(containers.map(({ id, isAppMaster }) => `${id} ${isAppMaster ? 'syslog' : 'stdout'}`)));
  expect(await heddle('logs', id, '-f', '-log_files', 'sylog')).toMatchObject({
    status: 255,
    stderr: expect.stringMatching(/^heddle: No log of .* matches/),
  });
});

describe('a running application', () => {
  const gate = join(cluster.root, 'gate');
  const script = `trap 'echo bye; exit' TERM; echo one; until [ -e ${gate} ]; do sleep 0.1; done; echo two >"$LOG_DIRS/extra"; while :; do sleep 0.1; done`;
  let running = '';
  let follower = null;
  beforeAll(async () => {
    running = (await json('shell', '-shell_command', script, '-appname', NAME, '--detach')).id;
    follower = cluster.start(['logs', '-applicationId', 'last', '-follow']);
  });

  test('has its logs followed', async () => {
    await expect.poll(() => follower.output.stdout).toMatch(/^container_\S+ stdout \| one$/m);
  });

  test('shows in top', async () => {
    const lines = (await succeed('top', '-queues', 'default')).split('\n');
    expect(lines[1]).toBe('NodeManager(s): 2 total, 2 active, 0 unhealthy, 0 decommissioned, 0 lost, 0 rebooted');
    expect(lines[2]).toMatch(/^Queue\(s\) Applications: 1 running, \d submitted, 0 pending, 1 completed/);
    expect(lines[5]).toBe('Queue(s) Containers: 2 allocated, 0 pending, 0 reserved');
    expect(lines[7].split(/ +/).join(' ')).toBe(
      'APPLICATIONID USER TYPE QUEUE PRIOR #CONT #RCONT VCORES RVCORES MEM RMEM VCORESECS MEMSECS %PROGR TIME NAME',
    );
    expect(lines.slice(8)).toEqual([expect.stringMatching(`^${running} .* yarn root.default +0 +2 `), '']);
    expect(await json('top', '-users', 'ann')).toMatchObject({
      applications: [],
      vcores: { allocated: 2, available: 14 },
    });
  });

  test('shows in top on a terminal, which is left as it was', async () => {
    const line = `'${process.execPath}' '${EXECUTABLE}' top -rows 20 -cols 200`;
    const top = spawn('script', ['-qec', line, '/dev/null'], { env: cluster.environment });
    onTestFinished(() => top.kill());
    let screen = '';
    top.stdout.on('data', (data) => {
      screen += data;
    });
    await expect.poll(() => screen).toContain(running);
    top.stdin.write('h');
    await expect.poll(() => screen).toContain('R  reverse the order');
    top.stdin.write(' q');
    expect(await once(top, 'close')).toEqual([0, null]);
    expect(screen.endsWith('\x1b[?25h\x1b[?1049l')).toBe(true);
  });

  test("stays `last` when another user's is newer", async () => {
    const args = ['-shell_command', 'true', '-node_label_expression', 'Idle', '--user', 'bob', '--detach'];
    const { id: newer } = await json('shell', ...args);
    onTestFinished(() => cluster.client.applications.kill({ applicationId: newer }));
    expect(await json('app', '-status', 'last')).toMatchObject({ id: running });
  });

  test('keeps its AppMaster through a thread dump', async () => {
    const [master] = await json('container', '-list', running);
    await succeed('container', '-signal', master.id);
    await expect.poll(() => follower.output.stdout).toMatch(/syslog \| .*Thread dump: idle, with \d+ MB/);
    expect(await json('applicationattempt', '-list', running)).toMatchObject([{ state: 'RUNNING' }]);
  });

  test('takes a lifetime', async () => {
    const text = await succeed('app', '-appId', 'last', '-updateLifetime', '3600');
    const [, expiry] = text.match(/\nSuccessfully updated LIFETIME of an application \S+ New expiry time is (\S+)\n$/);
    expect((Date.parse(expiry) - Date.now()) / 1000).toBeCloseTo(3600, -2);
    expect(await succeed('app', '-status', 'last')).toContain(`\tExpiryTime : ${expiry}\t`);
  });

  test('gets a new attempt when one is failed', async () => {
    const first = `${running.replace('application', 'appattempt')}_000001`;
    expect(await succeed('applicationattempt', '-fail', first)).toBe(
      `Failing attempt ${first} of application ${running}\n`,
    );
    await expect.poll(() => succeed('applicationattempt', '-status', 'last')).toMatch(/_000002\n\tState : RUNNING\n/);
    const lines = (await succeed('applicationattempt', '-list', running)).split('\n');
    expect(lines[0]).toBe('Total number of application attempts :2');
    expect(lines[1].split('\t').map((title) => title.length)).toEqual([30, 20, 35, 35]);
    expect(cellsOf(lines[2])).toEqual([first, 'FAILED', expect.stringMatching(/^container_.*_01_000001$/), 'N/A']);
  });

  test('is followed into new files, and to the end that a signal brings', async () => {
    writeFileSync(gate, '');
    await expect.poll(() => follower.output.stdout).toContain(' extra | two\n');
    const task = (await json('container', '-list', 'last')).find(({ isAppMaster }) => !isAppMaster);
    expect(await succeed('container', '-signal', task.id, 'graceful_shutdown')).toBe(
      `Signalling container ${task.id}\n`,
    );
    const { status, stdout } = await follower.result;
    expect(stdout.match(/stdout \| .*/g)).toEqual(['stdout | one', 'stdout | bye']);
    expect(status).toBe(0);
  });
});

test('a number stands for an id', async () => {
  expect(await json('explain', '0001')).toMatchObject({ id });
  expect(await succeed('app', '-movetoqueue', '1', '-queue', 'default')).toBe(
    `Application ${id} has already finished \n`,
  );
});

const absent = (kind, name) => `${kind} with id '${name}' doesn't exist in RM or Timeline Server.\n`;

test.each([
  ['application -status application_1_0001', /application_1_0001/, 255, absent('Application', 'application_1_0001')],
  [
    'application -kill application_1_0001',
    /_0001/,
    255,
    "Application with id 'application_1_0001' doesn't exist in RM.\n",
  ],
  ['application -status application_1_0001 --json', /application_1_0001/, 255, ''],
  ['application -status job_1', /should look like application_/, 1, ''],
  ['application -status 99', /No application has the number 99/, 255, ''],
  ['app -lsit', /Did you mean --list/, 1, ''],
  ['application -list -status application_1_0001', /exactly one of -list, -status, -kill/, 255, ''],
  ['container -status container_1_0001_01_000001', /_1_0001/, 255, expect.stringContaining("doesn't exist in RM")],
  ['node -status n9', /n9. The nodes are: n1, x1/, 0, 'Could not find the node report for node id : n9\n'],
  ['node -status n9 --json', /n9. The nodes are: n1, x1/, 255, ''],
  ['queue -status q', /root.default/, 255, 'Cannot get queue from RM by queueName = q, please check.\n'],
  ['logs', /-applicationId/, 255, ''],
  ['logs -applicationId application_1_0002 -containerId container_1_0001_01_000001', /different applications/, 255, ''],
  ['logs 1 -appOwner bob', /belongs to "ann"/, 255, ''],
  ['logs 1 -size_limit_mb 0', /over the limit of 0 MB/, 255, ''],
  ['top -delay x', /-delay/, 1, ''],
  ['aplication', /Did you mean "application"/, 255, ''],
  ['schedulerconf -getconf', /-refreshQueues/, 255, ''],
])('%s fails with its cause, and as yarn does', async (line, cause, status, stdout) => {
  expect(await heddle(...line.split(' '))).toMatchObject({ status, stdout, stderr: expect.stringMatching(cause) });
});

test('logs says which node is down', async () => {
  cluster.crash('x1');
  const { status, stderr } = await heddle('logs', id, '-client_max_retries', '1', '-client_retry_interval_ms', '10');
  expect(stderr).toMatch(/^heddle: Skipped the logs of node x1\. .*\n$/);
  expect(status).toBe(255);
});
