import { execFileSync } from 'node:child_process';
import { closeSync, constants, existsSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Configuration } from '../../../lib/config/configuration.ts';
import { Disks } from '../../../services/nodemanager/core/disks.ts';
import { NodeCore } from '../../../services/nodemanager/core/node.ts';
import { readSettings } from '../../../services/nodemanager/settings.ts';
import { application, masterOf, startOf } from './grants.ts';
import { createRig, HOLD } from './rig.ts';

const CHECKER = 'yarn.nodemanager.disk-health-checker.';
const ADMIN = { role: 'admin', user: 'root', groups: [] };
const NEVER = { [`${CHECKER}interval-ms`]: '3600000' };
const OFTEN = { [`${CHECKER}interval-ms`]: '20' };

/** A disk named ssd… is an SSD. Each has a local and a log directory. */
async function rigWith(disks, settings) {
  const rig = await createRig({ ...settings, 'heddle.faults.enabled': 'true' });
  const listOf = (leaf) =>
    disks.map((disk) => `${disk.startsWith('ssd') ? '[SSD]' : ''}${rig.home}/${disk}/${leaf}`).join();
  Object.assign(rig.settings, {
    'yarn.nodemanager.local-dirs': listOf('local'),
    'yarn.nodemanager.log-dirs': listOf('logs'),
  });
  for (const disk of disks) mkdirSync(join(rig.home, disk));
  return Object.assign(rig, {
    /** A file where the disk was stops root too. */
    breakDisk(disk) {
      renameSync(join(rig.home, disk), join(rig.home, `${disk}.dead`));
      writeFileSync(join(rig.home, disk), '');
    },
    mendDisk: (disk) => rmSync(join(rig.home, disk)),
    diskOf: (path) => path.slice(rig.home.length).split('/')[1],
    problems: () => rig.description.localDirectories.map(({ problem }) => problem?.code),
  });
}

test('LOCAL_DIRS and LOG_DIRS list the asked type first, or alone, and all of them exist', async () => {
  const rig = await rigWith(['disk1', 'ssd1', 'disk2', 'ssd2']);
  await rig.startNode();
  const command = `IFS=,; for each in $LOCAL_DIRS $LOG_DIRS; do [ -d "$each" ] || exit 1; done
    printf '%s\\n' "$LOCAL_DIRS" "$LOG_DIRS" "$LOCAL_DIRS_STORAGE_TYPES"`;
  const listsFor = async (environment) => {
    const { stdout, workDirectory, logDirectory } = await rig.run({ command, environment });
    const [local, logs, types] = stdout.split('\n').map((line) => line.split(','));
    expect([local[0], logs[0]]).toEqual([dirname(workDirectory), logDirectory]);
    expect(types).toEqual(local.map((path) => rig.diskOf(path).slice(0, -1).toUpperCase()));
    return [local, logs].map((paths) => paths.map(rig.diskOf).join(' '));
  };
  expect(await listsFor({ LOCAL_STORAGE_TYPE: 'ssd', LOG_STORAGE_TYPE: 'DISK' })).toEqual([
    expect.stringMatching(/^ssd. ssd. disk. disk.$/),
    expect.stringMatching(/^disk. disk. ssd. ssd.$/),
  ]);
  expect(await listsFor({ LOG_STORAGE_TYPE: 'SSD', ENSURE_LOG_STORAGE_TYPE: 'TRUE' })).toEqual([
    expect.stringMatching(/^(\w+ ){3}\w+$/),
    expect.stringMatching(/^ssd. ssd.$/),
  ]);
  const firsts = new Set();
  for (let turn = 0; turn < 6; turn++) firsts.add((await listsFor({}))[0].split(' ')[0]);
  expect(firsts.size).toBe(4);
});

test('a file in any of the LOG_DIRS is served, beside the real stdout', async () => {
  const rig = await rigWith(['disk1', 'ssd1']);
  await rig.startNode();
  for (const LOG_STORAGE_TYPE of ['SSD', 'DISK']) {
    const { id } = await rig.run({
      command: 'echo out; echo far >"${LOG_DIRS##*,}/gc"',
      environment: { LOG_STORAGE_TYPE },
    });
    const files = {};
    for await (const { file, data } of rig.client(ADMIN).readLogs({ containerId: id })) files[file] = `${data}`;
    expect(files).toEqual({ gc: 'far\n', stderr: '', stdout: 'out\n' });
  }
});

test('a disk that dies between checks fails none of six launches', async () => {
  const rig = await rigWith(['disk1', 'disk2', 'disk3'], NEVER);
  await rig.startNode();
  rig.breakDisk('disk1');
  const endings = await Promise.all(Array.from({ length: 6 }, () => rig.run('echo "$LOCAL_DIRS $LOG_DIRS"')));
  expect(endings.map(({ exitStatus }) => exitStatus)).toEqual(Array(6).fill(0));
  expect(endings.map(({ stdout }) => stdout).join()).not.toContain('disk1');
  expect([rig.problems(), rig.description.healthReport]).toEqual([['DISK_FAILED', undefined, undefined], '']);
});

test.each(['LOCAL', 'LOG'])(
  'an ensured %s launch on a dead SSD ends with -101, after the news of the disk',
  async (use) => {
    const rig = await rigWith(['ssd1', 'disk1'], NEVER);
    await rig.startNode();
    rig.breakDisk('ssd1');
    const heardBefore = rig.heard.length;
    const start = startOf({
      command: 'true',
      environment: { [`${use}_STORAGE_TYPE`]: 'SSD', [`ENSURE_${use}_STORAGE_TYPE`]: 'true' },
    });
    await rig.client(masterOf(application())).startContainers({ containers: [start] });
    const { exitStatus, diagnostics, workDirectory } = await rig.status(start.grant.containerId, 'COMPLETE');
    expect([exitStatus, workDirectory, rig.heard.slice(heardBefore).map(({ $case }) => $case)]).toEqual([
      -101,
      '',
      ['describe', 'status'],
    ]);
    expect(diagnostics).toMatch(/ensures \w+ storage on SSD.*ssd1\/\w+ has failed/);
  },
);

test('a storage variable that is not understood is refused by name', async () => {
  const rig = await rigWith(['disk1']);
  await rig.startNode();
  const start = startOf({ command: 'true', environment: { LOCAL_STORAGE_TYPE: 'NVME' } });
  const { refusals } = await rig.client(masterOf(application())).startContainers({ containers: [start] });
  expect(refusals[start.grant.containerId].message).toMatch(/LOCAL_STORAGE_TYPE.*NVME|NVME.*LOCAL_STORAGE_TYPE/);
});

test('a container that fails on a disk that died ends with -101, and one on a full disk keeps its code', async () => {
  const rig = await rigWith(['ssd1', 'disk1'], NEVER);
  await rig.startNode();
  const failOn = (LOCAL_STORAGE_TYPE) =>
    rig.start({
      command: `${HOLD}; exit 3`,
      environment: {
        LOCAL_STORAGE_TYPE,
        ENSURE_LOCAL_STORAGE_TYPE: 'true',
        LOG_STORAGE_TYPE: LOCAL_STORAGE_TYPE,
        ENSURE_LOG_STORAGE_TYPE: 'true',
      },
    });
  const [onSsd, onDisk] = [await failOn('SSD'), await failOn('DISK')];
  for (const { logDirectory } of [onSsd, onDisk])
    await expect.poll(() => existsSync(`${logDirectory}/stderr`)).toBe(true);
  rig.breakDisk('ssd1');
  writeFileSync(join(onSsd.workDirectory.replace('/ssd1/', '/ssd1.dead/'), 'release'), '');
  expect(await rig.ending(onSsd)).toMatchObject({
    exitStatus: -101,
    diagnostics: expect.stringContaining('ssd1/local has failed'),
  });
  await rig.client(ADMIN).changeFaults({ change: { $case: 'inject', value: { kind: 'DISK_FULL', disk: 'DISK' } } });
  writeFileSync(join(onDisk.workDirectory, 'release'), '');
  expect(await rig.ending(onDisk)).toMatchObject({
    exitStatus: 3,
    diagnostics: expect.stringContaining('disk1/local is full'),
  });
});

test('a node starts with a bad directory, is unhealthy below min-healthy-disks, and recovers by itself', async () => {
  const rig = await rigWith(['disk1', 'disk2', 'disk3'], { ...OFTEN, [`${CHECKER}min-healthy-disks`]: '0.5' });
  rig.breakDisk('disk1');
  await rig.startNode();
  expect(rig.heardOf('describe')[0]).toMatchObject({ healthReport: '', localDirectories: [{ problem: {} }, {}, {}] });
  rig.breakDisk('disk2');
  await expect
    .poll(() => rig.description.healthReport)
    .toMatch(/^1 of 3 local-dirs.*min-healthy-disks.*disk1\/local has failed.*;1 of 3 log-dirs/);
  for (const disk of ['disk1', 'disk2']) rig.mendDisk(disk);
  await expect.poll(rig.problems).toEqual([undefined, undefined, undefined]);
  expect(rig.description.healthReport).toBe('');
});

test('a node that cannot write its state is unhealthy, charges no task, and recovers', async () => {
  const rig = await rigWith(['disk1', 'disk2'], NEVER);
  await rig.startNode();
  rig.breakDisk('nodes');
  const start = startOf('true');
  await rig.client(masterOf(application())).startContainers({ containers: [start] });
  expect((await rig.status(start.grant.containerId, 'COMPLETE')).exitStatus).toBe(-101);
  expect(rig.description.healthReport).toContain('yarn.nodemanager.recovery.dir');
  rig.mendDisk('nodes');
  renameSync(join(rig.home, 'nodes.dead'), join(rig.home, 'nodes'));
  expect([(await rig.run('true')).exitStatus, rig.description.healthReport]).toEqual([0, '']);
});

test('five hung disks count as failed, hold up neither I/O nor launches, and return once they answer', async () => {
  const disks = ['disk1', 'disk2', 'disk3', 'disk4', 'disk5'];
  const rig = await rigWith([...disks, 'ssd1', 'ssd2'], {
    ...OFTEN,
    'heddle.nodemanager.disk-health-checker.timeout-ms': '400',
  });
  // Opening a pipe that has no reader blocks in the kernel, as a hung disk does.
  const pipes = disks.map((disk) => join(rig.home, disk, 'local', '.heddle-disk-check'));
  for (const pipe of pipes) mkdirSync(dirname(pipe));
  execFileSync('mkfifo', pipes);
  const readers = [];
  try {
    await rig.startNode();
    await expect.poll(rig.problems).toEqual([...Array(5).fill('DISK_HUNG'), undefined, undefined]);
    const done = await rig.run('echo alive');
    expect(rig.diskOf(done.workDirectory)).toMatch(/^ssd/);
    expect([await readFile(`${done.logDirectory}/stdout`, 'utf8'), rig.sessions]).toEqual(['alive\n', 1]);
  } finally {
    readers.push(...pipes.map((pipe) => openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK)));
    rig.closers.push(() => readers.map(closeSync));
  }
  await expect.poll(rig.problems).toEqual(Array(7).fill(undefined));
});

test('a fault takes a type, one directory or a whole disk, and names the choices if it matches nothing', async () => {
  const rig = await rigWith(['ssd1', 'disk1', 'disk10']);
  await rig.startNode();
  const inject = (kind, disk) => rig.client(ADMIN).changeFaults({ change: { $case: 'inject', value: { kind, disk } } });
  await expect(inject('DISK_FAIL', '/nowhere')).rejects.toThrow(`[SSD]${rig.home}/ssd1/local`);
  await inject('DISK_FULL', 'ssd');
  await inject('DISK_FAIL', `${rig.home}/disk1/`);
  await inject('DISK_FAIL', `${rig.home}/disk10/logs`);
  await expect.poll(() => rig.description.healthReport).toMatch(/^0 of 3 log-dirs/);
  expect(rig.problems()).toEqual(['DISK_FULL_BY_FAULT', 'DISK_FAILED_BY_FAULT', undefined]);
});

const PERCENT = 'max-disk-utilization-per-disk-percentage';
const LOW_WATER = 'disk-utilization-watermark-low-per-disk-percentage';
const LEAST = 'min-free-space-per-disk-mb';
const HIGH_WATER = 'min-free-space-per-disk-watermark-high-mb';

test.each([
  ['a large disk needs under 1 GiB free too', {}, 100_000, [8300, 1024, 1023, 1024], ['', '', PERCENT, '']],
  ['a small disk goes by percentage', {}, 100, [10, 9, 10], ['', PERCENT, '']],
  ['a percentage that is set stands alone', { [PERCENT]: '90' }, 100_000, [8300], [PERCENT]],
  ['a low watermark delays the return', { [LOW_WATER]: '80' }, 100, [15, 5, 15, 20], ['', PERCENT, LOW_WATER, '']],
  ['so does a high one', { [LEAST]: '30', [HIGH_WATER]: '50' }, 100, [30, 29, 49, 50], ['', LEAST, HIGH_WATER, '']],
  ['the percentage can be turned off', { 'disk-utilization-threshold.enabled': 'false' }, 100, [1], ['']],
  ['so can the floor', { [LEAST]: '30', 'disk-free-space-threshold.enabled': 'false' }, 100, [20], ['']],
])('%s', (_name, given, totalMb, freeMbs, keys) => {
  const settings = Object.fromEntries(Object.entries(given).map(([name, value]) => [CHECKER + name, value]));
  const { description, diskPolicy } = readSettings(
    Configuration.of({ ...settings, 'heddle.nodemanager.name': 'n1', 'yarn.nodemanager.local-dirs': '/a' }),
  );
  const disks = new Disks(description, diskPolicy);
  const found = freeMbs.map((freeMb) => {
    disks.record(new Map([['/a', { kind: 'measured', freeBytes: freeMb * 2 ** 20, totalBytes: totalMb * 2 ** 20 }]]));
    return disks.describe([]).localDirectories[0].problem?.key.replace(CHECKER, '') ?? '';
  });
  expect(found).toEqual(keys);
});

test('a node whose disks are only full drains, and one with a failed disk or another fault does not', async () => {
  const rig = await rigWith(['disk1']);
  await rig.startNode();
  const change = (change) => rig.client(ADMIN).changeFaults({ change });
  const state = () => [rig.description.healthReport !== '', rig.description.drains];
  for (const kind of ['DISK_FAIL', 'UNHEALTHY']) {
    await change({ $case: 'inject', value: { kind: 'DISK_FULL' } });
    await expect.poll(state).toEqual([true, true]);
    await change({ $case: 'inject', value: { kind } });
    await expect.poll(state).toEqual([true, false]);
    await change({ $case: 'clear', value: {} });
    await expect.poll(state).toEqual([false, false]);
  }
});

test('a state directory that is full lacks only space, and one that has failed lacks more', () => {
  const { description, diskPolicy } = readSettings(Configuration.of({ 'heddle.nodemanager.name': 'n1' }));
  const disks = new Disks(description, diskPolicy);
  const verdictOn = (reading) => [
    disks.record(new Map([[diskPolicy.stateDirectory, reading]])),
    disks.lacksOnlySpace([]),
  ];
  expect(verdictOn({ kind: 'measured', freeBytes: 0, totalBytes: 9, refusedWrite: true })).toEqual([true, true]);
  expect(verdictOn({ kind: 'failed', detail: 'EIO' })).toEqual([true, false]);
});

/** A node's core with an SSD at /s and a disk at /d. */
function smallCore() {
  const { description, retention, diskPolicy } = readSettings(
    Configuration.of({ 'heddle.nodemanager.name': 'n1', 'yarn.nodemanager.local-dirs': '[SSD]/s,/d' }),
  );
  return new NodeCore(description, retention, diskPolicy, []);
}
const measured = (freeBytes) => ({ kind: 'measured', freeBytes, totalBytes: freeBytes });

test.each([
  [50, 'false', ['SSD', 'DISK']],
  [51, 'false', ['DISK', 'SSD']],
  [51, 'true', ['SSD']],
])('two files of %i bytes for an SSD with 100 free, ensured %s, get %j', (bytes, ensure, localTypes) => {
  const core = smallCore();
  core.condition.recordDisks(new Map(Object.entries({ '/s': measured(100), '/d': measured(1000) })));
  const environment = { LOCAL_STORAGE_TYPE: 'SSD', ENSURE_LOCAL_STORAGE_TYPE: ensure };
  const start = startOf({ command: 'true', environment, files: [{ bytes }, { bytes }] });
  core.startForResourceManager(start, 0);
  const { launch } = core.launch(start.grant.containerId, 0).at(-1);
  expect([launch.localTypes, dirname(launch.workDirectory)]).toEqual([localTypes, launch.applicationDirectories[0]]);
});

test.each([
  ['local', ({ user }) => `usercache/${user}`],
  ['logs', () => application()],
])(
  'a file in the way below a %s directory costs no attempt, and takes it out until it is gone',
  async (leaf, pathOf) => {
    const rig = await rigWith(['disk1', 'disk2'], NEVER);
    await rig.startNode();
    const obstacle = join(rig.home, 'disk1', leaf, pathOf(startOf('true').grant));
    mkdirSync(dirname(obstacle), { recursive: true });
    writeFileSync(obstacle, '');
    const run = async () => {
      const { exitStatus } = await rig.run('true');
      const { localDirectories, logDirectories } = rig.description;
      return [
        exitStatus,
        [...localDirectories, ...logDirectories].filter(({ problem }) => problem).map(({ path }) => path),
      ];
    };
    const bad = [join(rig.home, 'disk1', leaf)];
    expect([await run(), await run(), await run()]).toEqual([
      [-101, bad],
      [0, bad],
      [0, bad],
    ]);
    rmSync(obstacle);
    expect(await run()).toEqual([0, []]);
  },
);

test.each([
  ['moved away', (root) => renameSync(root, `${root}.old`)],
  ['deleted', (root) => rmSync(root, { recursive: true })],
  ['swapped', (root) => [renameSync(root, `${root}.old`), mkdirSync(root)]],
])(
  'a container that fails after its directory was %s ends with -101, and the next keeps its code',
  async (_name, lose) => {
    const rig = await rigWith(['disk1'], NEVER);
    await rig.startNode();
    const container = await rig.start(`cd <LOG_DIR>; echo $$; ${HOLD}; exit 3`);
    await rig.pids(container);
    lose(join(rig.home, 'disk1', 'local'));
    expect((await rig.run('exit 3')).exitStatus).toBe(3);
    writeFileSync(join(container.logDirectory, 'release'), '');
    expect(await rig.ending(container)).toMatchObject({
      exitStatus: -101,
      diagnostics: expect.stringContaining('disk1/local was moved, deleted or unmounted'),
    });
  },
);

test('a removal that was due while a disk had failed is repeated when it returns, however much later', () => {
  const [core, dayMs] = [smallCore(), 86_400_000];
  const start = startOf('true');
  core.startForResourceManager(start, 0);
  core.ended(start.grant.containerId, { exitCode: 0, finishedMs: 0 }, 0);
  core.recordDisks(new Map([['/s', { kind: 'failed', detail: 'EIO' }]]), 0);
  core.finishApplication(application(), 0);
  expect(core.tidy(application(), dayMs).at(-1).kind).toBe('remind');
  const effects = core.recordDisks(new Map([['/s', measured(100)]]), dayMs);
  expect(effects.map(({ kind }) => kind)).toEqual(['describe', 'remove', 'erase']);
  expect(effects[1].directories).toContain(`/s/usercache/${start.grant.user}/appcache/${application()}`);
});
