import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resource } from '../../../lib/resources.ts';
import { identityOf, isOverLimit } from '../../../services/nodemanager/limits/memory.ts';
import { residentByProc, residentByPs } from '../../../services/nodemanager/limits/usage.ts';
import { readLogs } from '../../../services/nodemanager/operations/logs.ts';
import { HOLD, isRunning, release, runningRig } from './rig.ts';

const OFTEN = { 'yarn.nodemanager.container-monitor.interval-ms': '30' };
const LOGS = 'yarn.nodemanager.container-log-monitor.';

/** Prints its pid, holds that much beyond Node's own 40 MB or so, and ends by itself. */
const hog = (megabytes) =>
  `'${process.execPath}' -e 'console.log(process.pid); globalThis.held = Buffer.alloc(${megabytes} << 20, 1); setTimeout(() => {}, 30000)'`;
const sized = (memoryMb) => ({ resource: resource(memoryMb, 1) });

test.each([
  ['a child', `${hog(150)}; true`],
  ['an orphan', `(${hog(150)} &); ${HOLD}`],
  ['a child that left the group', `set -m; ${hog(150)} & wait`],
  ['a pair of small processes', `${hog(50)} & ${hog(50)}; wait`],
])('%s takes its container past the limit, and all of it is killed with the numbers', async (_name, command) => {
  const rig = await runningRig(OFTEN);
  const [greedy, modest] = [await rig.start(command, sized(128)), await rig.start(HOLD, sized(128))];
  const [pid] = await rig.pids(greedy);
  const { exitStatus, diagnostics } = await rig.ending(greedy);
  expect(exitStatus).toBe(-104);
  expect(diagnostics).toMatch(/is running \d+B beyond the 'PHYSICAL' memory limit. Current usage: [\d.]+ MB of 128 MB/);
  await expect.poll(() => isRunning(pid)).toBe(false);
  release(modest);
  expect((await rig.ending(modest)).exitStatus).toBe(0);
});

test('the check can be turned off, and the next NodeManager holds an adopted container to its limit', async () => {
  const rig = await runningRig({
    ...OFTEN,
    'yarn.nodemanager.pmem-check-enabled': 'false',
    'yarn.nodemanager.recovery.supervised': 'true',
  });
  const container = await rig.start(hog(0), sized(8));
  const [pid] = await rig.pids(container);
  await rig.run('sleep 0.2');
  await rig.node.stop();
  expect(isRunning(pid)).toBe(true);
  rig.settings['yarn.nodemanager.pmem-check-enabled'] = 'true';
  await rig.startNode();
  expect((await rig.ending(container)).exitStatus).toBe(-104);
});

test('a fresh fork is forgiven once, up to twice the limit', () => {
  const [parent, fork, another] = [1, 2, 3].map((pid) => ({ pid, birth: 0, residentBytes: 90 }));
  const verdict = (tree, seen) => isOverLimit(tree, new Set(seen.map(identityOf)), 100);
  expect(verdict([parent, fork], [parent])).toBe(false);
  expect(verdict([parent, fork], [parent, fork])).toBe(true);
  expect(verdict([parent, fork, another], [parent])).toBe(true);
});

test('ps and /proc agree', () => {
  expect(residentByPs()(process.pid) / residentByProc(process.pid)).toBeCloseTo(1, 0);
});

test.each([
  ['dir', 'head -c 2000 /dev/zero'],
  ['total', 'mkdir <LOG_DIR>/deep; head -c 2000 /dev/zero ><LOG_DIR>/deep/trace'],
])('logs past the %s limit end their container with -109', async (limit, command) => {
  const key = `${LOGS}${limit}-size-limit-bytes`;
  const rig = await runningRig({ [`${LOGS}interval-ms`]: '20', [key]: '1000' });
  const modest = await rig.start(`head -c 1000 /dev/zero; ${HOLD}`);
  const { exitStatus, diagnostics, stdout } = await rig.run(`echo first; ${command}; ${HOLD}`);
  expect([exitStatus, stdout.slice(0, 5)]).toEqual([-109, 'first']);
  expect(diagnostics).toMatch(new RegExp(`took 2006 bytes, over the limit of 1000.*${key}`));
  release(modest);
  expect((await rig.ending(modest)).exitStatus).toBe(0);
});

test('logs that ended their container are cut to the limit, and a slow follower gets nothing twice', async () => {
  const rig = await runningRig({
    [`${LOGS}interval-ms`]: '20',
    [`${LOGS}dir-size-limit-bytes`]: '1000',
    'yarn.nodemanager.sleep-delay-before-sigkill.ms': '20000',
  });
  const container = await rig.start(`trap '' TERM; echo small >&2; seq 5000; ${HOLD}`);
  await expect.poll(() => rig.stdout(container)).toMatch(/5000\n$/);
  const containers = { isOnHungDisk: () => false, isRunning: () => true, onContainerEnd: () => () => {} };
  const request = { containerId: container.id, files: ['stdout', 'stderr'], offsets: {}, follow: true };
  const follower = readLogs(rig.description, containers, request, new AbortController().signal);
  expect((await follower.next()).value.data).toHaveLength(23_893);
  await expect.poll(() => readdirSync(`${rig.home}/nodes/n1/state/running`)).toContain(`${container.id}.stopping`);
  release(container);
  expect((await rig.ending(container)).exitStatus).toBe(-109);
  await expect.poll(() => rig.stdout(container)).toMatch(/^1\n2\n.*\n\[Heddle cut .* 23893 bytes.\]\n.*\n5000\n$/s);
  expect(statSync(`${container.logDirectory}/stdout`).size).toBe(994);
  expect(readFileSync(`${container.logDirectory}/stderr`, 'utf8')).toBe('small\n');
  containers.isRunning = () => false;
  const rest = [];
  for await (const { file } of follower) rest.push(file);
  expect(rest).toEqual(['stderr']);
});
