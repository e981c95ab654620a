import { existsSync, readdirSync, readlinkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { directoryState } from '../../lib/storage/storage.ts';
import { Sandbox, startTestCluster } from './harness.ts';

// Half of the nodes have an SSD.
const CLUSTER = `nodes:
  - { name: both, disks: [SSD, DISK], attributes: { host: both } }
  - { name: ssd, disks: [SSD], attributes: { host: ssd } }
  - { name: disk, disks: [DISK], attributes: { host: disk } }
  - { name: spare, disks: [DISK] }
`;

let cluster: Awaited<ReturnType<typeof startTestCluster>>;
beforeAll(async () => {
  cluster = await startTestCluster({
    files: { 'cluster.yaml': CLUSTER },
    settings: {
      'yarn.nodemanager.disk-health-checker.interval-ms': '100',
      'yarn.nodemanager.container-monitor.interval-ms': '200',
    },
  });
});
afterAll(() => cluster?.stop());

const idIn = (text) => /application_\d+_\d+/.exec(text)[0];
const tasksOf = async (id) => (await cluster.json('container', '-list', id)).filter(({ isAppMaster }) => !isAppMaster);

async function directoriesOf(node, type) {
  const { description } = (await cluster.client.cluster.listNodes()).nodes.find(
    (each) => each.description.name === node,
  );
  return [...description.localDirectories, ...description.logDirectories].filter((each) => each.type === type);
}

/** Until the test ends. A failure is real; a full disk is a fault, since a real one needs root or Docker. */
async function spoil(type, state) {
  const disk = dirname((await directoriesOf('both', type))[0].path);
  const changeFaults = (change) => cluster.client.admin.changeFaults({ node: 'both', change });
  const states = async () => (await directoriesOf('both', type)).map(directoryState);
  if (state === 'full') await changeFaults({ $case: 'inject', value: { kind: 'DISK_FULL', disk: type } });
  else {
    renameSync(disk, `${disk}.dead`);
    writeFileSync(disk, '');
  }
  onTestFinished(async () => {
    if (state === 'full') await changeFaults({ $case: 'clear', value: {} });
    else for (const path of [disk, `${disk}.dead`]) rmSync(path, { recursive: true });
    await expect.poll(states).toEqual(['good', 'good']);
  });
  await expect.poll(states).toEqual([state, state]);
}

/** The type of disk on which the task's process found itself, or `waits`. */
async function outcomeOf(node, use, type, ensure) {
  const { client, root } = cluster;
  const evidence = join(root, `${Math.random()}`);
  const settings = {
    'mapreduce.job.node-label-expression': `host=${node}`,
    [`mapreduce.job.${use}-storage-type`]: type,
    [`mapreduce.job.ensure-${use}-storage-type`]: String(ensure),
  };
  const where = use === 'local' ? 'echo x >written && realpath written' : 'readlink /proc/$$/fd/2';
  const command = `ln -s "$(${where})" '${evidence}'`;
  const { id } = await client.submit(shellSubmission({ command }, Configuration.of(settings)));
  for await (const { application } of client.watch(id)) {
    if (!application?.reasons.some(({ message }) => message.includes(`healthy ${type} ${use} directory`))) continue;
    await client.applications.kill({ applicationId: id });
    return application.attempts.some((attempt) => attempt.node) ? 'was granted' : 'waits';
  }
  return /\/(ssd|disk)1\/(local|logs)\//.exec(readlinkSync(evidence))[1].toUpperCase();
}

describe.each([
  ['SSD', 'DISK'],
  ['DISK', 'SSD'],
])('asking for %s', (type, other) => {
  test.each(['present', 'absent', 'full', 'failed'])(
    'which is %s, for local and log, ensured and not',
    async (state) => {
      if (state === 'full' || state === 'failed') await spoil(type, state);
      const node = state === 'absent' ? other.toLowerCase() : 'both';
      const [preferred, ensured] = state === 'present' ? [type, type] : [other, 'waits'];
      const outcomes = ['local', 'log'].flatMap((use) =>
        [false, true].map((ensure) => outcomeOf(node, use, type, ensure)),
      );
      expect(await Promise.all(outcomes)).toEqual([preferred, ensured, preferred, ensured]);
    },
  );
});

test('with SSDs on half the nodes, 60 ensured tasks each launch once, on SSD', async () => {
  const flags = ['--storage', 'SSD', '--ensure-storage', '-num_containers', '60', '-shell_command', 'pwd -P'];
  const { status, stdout, stderr } = await cluster.heddle('shell', ...flags);
  expect([status, stdout.trim().split('\n')]).toEqual([0, Array(60).fill(expect.stringContaining('/ssd1/local/'))]);
  expect(stderr).not.toContain('fell back');
  const tasks = await tasksOf(idIn(stderr));
  expect(tasks.map(({ exitStatus, taskAttempt }) => [exitStatus, taskAttempt])).toEqual(Array(60).fill([0, 0]));
  expect(new Set(tasks.map(({ node }) => node))).toEqual(new Set(['both', 'ssd']));
});

test('a fallback is told once by `shell`, and shown by `container` and `node`', async () => {
  onTestFinished(() => cluster.succeed('fault', 'both', 'clear'));
  expect(await cluster.succeed('fault', 'both', 'disk-full', 'ssd')).toContain('both has the fault disk-full SSD');
  const flags = ['--storage', 'ssd', '-node_label_expression', 'host=both', '-num_containers', '3'];
  const { stderr } = await cluster.heddle('shell', ...flags, '-shell_command', 'true');
  expect(stderr.match(/fell back from SSD to DISK/g)).toHaveLength(1);
  const [task] = await tasksOf(idIn(stderr));
  expect(task.localStorage).toEqual({ asked: { type: 'SSD', ensure: false }, given: 'DISK' });
  expect(await cluster.succeed('container', '-status', task.id)).toContain(
    'Local-Storage : preferred SSD, given DISK (fallback)',
  );
  expect((await cluster.heddle('node', '-status', 'both')).stderr).toMatch(
    /\[SSD\]\S+local \(full\), \[DISK\]\S+local \(good\)/,
  );
  expect((await cluster.heddle('fault', 'both', 'crash', 'SSD')).stderr).toContain('Only disk-full and disk-fail take');
});

test('a task over its memory fails with the numbers, and leaves only its logs', async () => {
  const hog = `echo hungry; '${process.execPath}' -e 'globalThis.held = Buffer.alloc(1100 << 20, 1); setTimeout(() => {}, 30000)'`;
  const { status, stderr } = await cluster.heddle('shell', '-D', 'mapreduce.map.maxattempts=1', '-shell_command', hog);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/exit code -104.* of 1024 MB physical memory used/)]);
  expect(await cluster.succeed('logs', '-applicationId', idIn(stderr))).toContain('hungry');
  const [{ workDirectory }] = await tasksOf(idIn(stderr));
  await expect.poll(() => existsSync(dirname(workDirectory))).toBe(false);
  await expect.poll(() => readdirSync(join(workDirectory.split(/\/\w+\/local\//)[0], 'state', 'running'))).toEqual([]);
});

test('`heddle demo storage` shows preference, fallback and ENSURE', async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  expect(await sandbox.succeed('demo', 'storage')).toMatch(
    /preferred SSD, given SSD.*given DISK \(fallback\).*healthy SSD.*4 tasks on s2: ensured SSD, given SSD/s,
  );
});
