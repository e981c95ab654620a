// What a launch costs, in programs started, checks, calls and writes, and that the savings change nothing else.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { LAUNCHER_LIMITS, NodeLauncher } from '../../../client/master/node-launcher.ts';
import { issueToken } from '../../../lib/auth/tokens.ts';
import { formatAttemptId } from '../../../lib/ids.ts';
import { Quotas } from '../../../lib/rpc/quotas.ts';
import { DiskChecks } from '../../../services/nodemanager/health/disk-checks.ts';
import { PROBE_FILE } from '../../../services/nodemanager/health/quick-check.ts';
import { application, KEY, masterOf, startOf } from './grants.ts';
import { createRig, runningRig } from './rig.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const linesOf = (path) => readFileSync(path, 'utf8').split('\n').length - 1;

/** A node whose bash counts how often it is started. */
async function countingRig() {
  const rig = await createRig();
  const bash = execFileSync('bash', ['-c', 'printf %s "$BASH"'], { encoding: 'utf8' });
  mkdirSync(`${rig.home}/bin`);
  const shim = `#!${bash}\necho >>"$0.starts"\nexec -a bash ${bash} "$@"\n`;
  writeFileSync(`${rig.home}/bin/bash`, shim, { mode: 0o755 });
  writeFileSync(`${rig.home}/bin/plain`, 'echo "no #! line, $1"', { mode: 0o755 });
  vi.stubEnv('PATH', `${rig.home}/bin:${process.env.PATH}`);
  await rig.startNode();
  await rig.run('true');
  return { rig, shells: () => linesOf(`${rig.home}/bin/bash.starts`) };
}

test('a simple command starts no bash, and any command does what bash would', async () => {
  const { rig, shells } = await countingRig();
  const literalEnvironment = { TWO: 'a  b', PROGRAM: 'basename', NONE: '' };
  const simple = [
    'true',
    'false',
    `echo $TWO "$TWO" '$TWO' x\${TWO}y "it's"`,
    'exec "$PROGRAM" /a/b',
    '$NONE /bin/sh -c "exit 7"',
    `sh -c 'kill -TERM 0'`,
    'cat',
    'plain one',
    'printenv TWO USER _',
    '/usr/bin/env printenv _',
    'exec printenv _',
  ];
  const others = [
    '',
    'exit 3',
    'no-such-program',
    './missing',
    '/',
    'A=1 printenv A',
    'time -p',
    'exec -a name true',
    'type supervise',
    'echo $# $0 $-',
    'echo $BASH_SUBSHELL',
    'echo a; echo b',
    'echo "$(echo a)" \\$TWO {a,b}',
  ];
  for (const command of [...simple, ...others]) {
    const before = shells();
    const direct = await rig.run({ command, literalEnvironment });
    expect([command, shells() - before]).toEqual([command, simple.includes(command) ? 0 : 1]);
    const byBash = await rig.run({ command, literalEnvironment: { ...literalEnvironment, BASH_ENV: '/dev/null' } });
    expect(shells() - before).toBe(simple.includes(command) ? 1 : 2);
    expect([command, direct.exitStatus, direct.stdout]).toEqual([command, byBash.exitStatus, byBash.stdout]);
    expect(direct.diagnostics).toBe(byBash.diagnostics);
  }
});

test('a script is told the path that it was called by, and inherited variables change no pattern', async () => {
  const rig = await runningRig();
  writeFileSync(`${rig.home}/zero`, '#!/bin/sh\necho "$0"', { mode: 0o755 });
  const folder = `${'../'.repeat(30)}${rig.home.slice(1)}`;
  const outputOf = async (command, literalEnvironment) => (await rig.run({ command, literalEnvironment })).stdout;
  expect(await outputOf('"$FOLDER/zero"', { FOLDER: folder })).toBe(`${folder}/zero\n`);
  expect(await outputOf('zero', { PATH: `/bin:${folder}` })).toBe(`${folder}/zero\n`);
  expect(await outputOf('echo $ALL', { ALL: '*', GLOBIGNORE: 'tmp' })).toBe('tmp\n');
});

test("the launcher's low limit on processes does not reach a container", async () => {
  const rig = await runningRig();
  const command = 'ulimit -Su; ulimit -Hu';
  expect((await rig.run(command)).stdout).toBe(execFileSync('bash', ['-c', command], { encoding: 'utf8' }));
});

function launcherFor(nodeAddress, limits = {}) {
  const launcher = new NodeLauncher({ ...LAUNCHER_LIMITS, ...limits });
  onTestFinished(() => launcher.close());
  const nodeToken = issueToken(KEY, { ...masterOf(application()), attempt: 1 });
  return ({ grant, spec } = startOf('true'), changes = {}) =>
    launcher.start({ ...grant, nodeAddress, nodeToken, ...changes }, spec);
}

test('thirty containers in turn cost one call, and three lines of the journal each', async () => {
  const rig = await runningRig();
  const start = launcherFor(rig.description.address);
  await rig.run('true');
  const journal = `${rig.home}/nodes/n1/state/journal`;
  const [calls, linesBefore] = [vi.spyOn(Quotas.prototype, 'admit'), linesOf(journal)];
  for (let task = 0; task < 30; task++) {
    const given = startOf('true');
    expect(await start(given)).toBeUndefined();
    expect((await rig.status(given.grant.containerId, 'COMPLETE')).exitStatus).toBe(0);
  }
  expect([calls.mock.calls.length, linesOf(journal) - linesBefore]).toEqual([1, 90]);
});

test("each start on a stream gets its own answer, and the stream ends with its token's attempt", async () => {
  const rig = await runningRig();
  const start = launcherFor(rig.description.address);
  const answers = await Promise.all([start(), start(undefined, { signature: 'forged' }), start()]);
  expect(answers.map((answer) => answer?.code)).toEqual([undefined, 'GRANT_UNSIGNED', undefined]);
  rig.order('finishAttempt', formatAttemptId({ applicationId: application(), attempt: 1 }));
  await rig.run('true', { isAppMaster: true });
  expect((await start())?.code).toBe('ATTEMPT_OVER');
});

test('links beyond the limit are closed, least recently used first', async () => {
  const rig = await runningRig();
  const start = launcherFor(rig.description.address, { mostLinks: 2 });
  const calls = vi.spyOn(Quotas.prototype, 'admit');
  const opened = [];
  for (const node of ['a', 'b', 'a', 'c', 'a', 'b']) {
    await start(undefined, { node });
    opened.push(calls.mock.calls.length);
  }
  expect(opened).toEqual([1, 2, 2, 3, 3, 4]);
});

/** Takes connections, and says nothing. */
async function silentNode() {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => {})));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { address: `127.0.0.1:${server.address().port}`, sockets };
}

test('closing a launcher ends the starts that wait for an answer, a repeat or a turn', async () => {
  const { address: nodeAddress, sockets } = await silentNode();
  const launcher = new NodeLauncher({ mostLinks: 1, patienceMs: 600_000, retryDelaysMs: [600_000] });
  const { grant, spec } = startOf('true');
  const starts = ['a', 'b'].map((node) => launcher.start({ ...grant, node, nodeAddress }, spec));
  await expect.poll(() => sockets.length).toBe(1);
  launcher.close();
  const hungUp = { code: 'UNREACHABLE', message: expect.stringContaining('hung up') };
  expect(await Promise.all(starts)).toMatchObject([hungUp, hungUp]);
  expect(sockets).toHaveLength(1);
});

test('a node that takes the connection and says nothing is dialled again', async () => {
  const { address, sockets } = await silentNode();
  const start = launcherFor(address, { patienceMs: 200, retryDelaysMs: [0] });
  expect(await start()).toMatchObject({ code: 'UNREACHABLE', message: expect.stringContaining('no answer') });
  await expect.poll(() => sockets.length).toBe(2);
});

test('a node starts no thread while its disks are sound', async () => {
  const started = vi.fn();
  process.on('worker', started);
  onTestFinished(() => void process.off('worker', started));
  const rig = await runningRig();
  await rig.run('false');
  expect(started).not.toHaveBeenCalled();
  mkdirSync(`${rig.home}/nodes/n1/logs/${PROBE_FILE}`);
  await rig.client(masterOf(application())).startContainers({ containers: [startOf('true')] });
  await expect.poll(() => rig.description.healthReport).toContain('EISDIR');
  expect(started).toHaveBeenCalledOnce();
});

test('a long run of launches checks the disks ten times a second, and each time while there is trouble', () => {
  let reading = { kind: 'measured', freeBytes: 1, totalBytes: 1, refusedWrite: false };
  const read = vi.fn((_targets, done) => done(new Map([['/a', reading]])));
  const checks = new DiskChecks({ read }, ['/a'], () => {});
  const checksFor = (launches, fromMs, everyMs) => {
    const launch = vi.fn();
    read.mockClear();
    for (let index = 0; index < launches; index++) checks.beforeLaunch(fromMs + index * everyMs, launch);
    expect(launch).toHaveBeenCalledTimes(launches);
    return read.mock.calls.length;
  };
  expect(checksFor(100, 10_000, 0)).toBe(20);
  expect(checksFor(1000, 10_001, 1)).toBe(10);
  checks.suspect(['/a/b']);
  expect(checksFor(5, 11_000, 0)).toBe(1);
  reading = { kind: 'failed', detail: 'EIO' };
  expect(checksFor(50, 11_200, 0)).toBe(50);
});
