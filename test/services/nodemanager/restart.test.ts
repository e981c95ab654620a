import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../../lib/log.ts';
import { resource } from '../../../lib/resources.ts';
import { endLeftoverContainers } from '../../../services/nodemanager/main.ts';
import { application, masterOf } from './grants.ts';
import { createRig, HOLD, isRunning, release, runningRig } from './rig.ts';

const SUPERVISED = { 'yarn.nodemanager.recovery.supervised': 'true' };
const oneGpu = { resource: resource(1, 1, { gpu: 1 }) };
const processFile = (rig, { id }) => `${rig.home}/nodes/n1/state/running/${id}.process`;

async function restart(rig, meanwhile = async () => {}) {
  await rig.node.stop();
  await meanwhile();
  await rig.startNode();
}

test.each(['SIGKILL', 'SIGINT'])(
  'containers outlive %s to the daemon, and the next one adopts them',
  async (signal) => {
    const rig = await createRig({ 'yarn.nodemanager.resource-type.gpu': '2' });
    const kill = await rig.spawnNode();
    const unforgotten = await rig.run('exit 9');
    const meanwhile = await rig.start(`sleep 50 & echo $$ $!; ${HOLD}; echo late >&2; exit 7`);
    const survivor = await rig.start(`echo $$; ${HOLD}; exit 8`, oneGpu);
    const stopped = await rig.start('echo $$; sleep 50');
    const [pids, [survivorPid], [stoppedPid]] = await Promise.all(
      [meanwhile, survivor, stopped].map((c) => rig.pids(c)),
    );
    await kill(signal);
    release(meanwhile);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);

    await rig.startNode();
    expect(rig.heardOf('holdsApplication')).toEqual([application()]);
    expect(await rig.ending(unforgotten)).toEqual(unforgotten);
    expect(await rig.ending(meanwhile)).toMatchObject({ exitStatus: 7, diagnostics: expect.stringMatching(/\nlate$/) });
    expect((await rig.status(survivor.id, 'RUNNING')).startedMs).toBe(survivor.startedMs);
    expect((await rig.run('echo $CUDA_VISIBLE_DEVICES', oneGpu)).stdout).toBe('1\n');
    rig.order('stop', { containerId: stopped.id, exitStatus: -106, diagnostics: '' });
    expect([(await rig.ending(stopped)).exitStatus, isRunning(stoppedPid)]).toEqual([-106, false]);
    release(survivor);
    expect(await rig.ending(survivor)).toMatchObject({ exitStatus: 8, stdout: `${survivorPid}\n` });
  },
);

test('a container whose supervisor is killed runs on, and then ends as lost', async () => {
  const rig = await runningRig();
  const container = await rig.start(`sleep 50 & echo $PPID $!; ${HOLD}; echo done`);
  const [supervisor, child] = await rig.pids(container);
  process.kill(supervisor, 'SIGKILL');
  release(container);
  expect(await rig.ending(container)).toMatchObject({ exitStatus: 154, stdout: expect.stringContaining('done') });
  expect(isRunning(child)).toBe(false);
});

/** Freezes the launcher, so that the next container is accepted but does not begin. Returns how to thaw it. */
async function freezeLauncher(rig) {
  const { stdout } = await rig.run('ps -o ppid= -p $PPID');
  const launcher = Number(stdout);
  process.kill(launcher, 'SIGSTOP');
  const thaw = () => void (isRunning(launcher) && process.kill(launcher, 'SIGCONT'));
  onTestFinished(thaw);
  return thaw;
}

test('a container that had not begun when the daemon died is aborted, which costs its task no attempt', async () => {
  const rig = await createRig();
  const kill = await rig.spawnNode();
  await freezeLauncher(rig);
  const container = await rig.start('echo ran');
  await kill();
  await rig.startNode();
  expect(await rig.ending(container)).toMatchObject({
    exitStatus: -100,
    diagnostics: expect.stringContaining('never began'),
    stdout: '',
  });
});

test('a container that is stopped before it begins leaves no run file, however late its supervisor is', async () => {
  const rig = await runningRig();
  const thaw = await freezeLauncher(rig);
  const container = await rig.start('echo ran');
  rig.order('stop', { containerId: container.id, exitStatus: -106, diagnostics: '' });
  await rig.ending(container);
  thaw();
  // The launcher takes containers in order.
  await rig.run('sleep 0.2');
  await expect.poll(() => readdirSync(`${rig.home}/nodes/n1/state/running`), { timeout: 5000 }).toEqual([]);
  expect(rig.stdout(container)).toBe('');
});

test('a pid that now belongs to another process is never signalled', async () => {
  const rig = await runningRig(SUPERVISED);
  const container = await rig.start(`echo $$; ${HOLD}`);
  const [pid] = await rig.pids(container);
  await rig.node.stop();
  const file = processFile(rig, container);
  const withoutExit = readFileSync(file, 'utf8');
  release(container);
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('exit 0');
  // ps tells births apart only by the second.
  await expect.poll(() => Date.now() - container.startedMs).toBeGreaterThan(process.platform === 'linux' ? 50 : 2000);
  const stranger = spawn('sleep', ['50'], { detached: true });
  onTestFinished(() => void stranger.kill());
  writeFileSync(file, withoutExit.replace(new RegExp(`\\b${pid}\\b`, 'g'), stranger.pid));
  await rig.startNode();
  expect((await rig.ending(container)).exitStatus).toBe(154);
  expect(isRunning(stranger.pid)).toBe(true);
});

test('a forgotten container is not reported again, and does not start again', async () => {
  const rig = await runningRig();
  const container = await rig.start('echo once');
  await rig.ending(container);
  rig.order('forget', container.id);
  await rig.run('true', { isAppMaster: true });
  await restart(rig, async () => appendFileSync(`${rig.home}/nodes/n1/state/journal`, '{"kind":"conta'));
  const reply = await rig.client(masterOf(application())).startContainers({ containers: [container.start] });
  await rig.run('true');
  expect(reply.refusals).toEqual({});
  expect(rig.heardOf('status').filter(({ grant }) => grant.containerId === container.id)).toEqual([]);
  expect(rig.stdout(container)).toBe('once\n');
});

test('logs go when their time is up, even if the daemon restarted meanwhile', async () => {
  const rig = await runningRig({ 'yarn.nodemanager.log.retain-seconds': '600' });
  const done = await rig.run('echo hello');
  rig.order('finishApplication', application());
  await expect.poll(() => readdirSync(`${rig.home}/nodes/n1/local/usercache/ada/appcache`)).toEqual([]);
  await restart(rig);
  expect([rig.stdout(done), rig.heardOf('holdsApplication')]).toEqual(['hello\n', []]);
  rig.settings['yarn.nodemanager.log.retain-seconds'] = '1';
  await restart(rig);
  await expect.poll(() => existsSync(done.logDirectory)).toBe(false);
});

test('a clean stop aborts containers, says so, and takes leave', async () => {
  const rig = await runningRig();
  const container = await rig.start('sleep 50 & echo $$ $!; wait');
  const pids = await rig.pids(container);
  await rig.node.stop();
  await rig.node.ended;
  expect(rig.heard.slice(-2)).toMatchObject([{ value: { exitStatus: -100 } }, { $case: 'shutdown' }]);
  expect([pids.filter(isRunning), existsSync(container.workDirectory)]).toEqual([[], false]);
});

test.each(['is about to break', 'has just broken'])('a node takes leave even if its stream %s', async (when) => {
  const rig = await createRig();
  const broken = new EventEmitter();
  const node = await rig.openNode({ log: { ...silentLog, warn: () => broken.emit('noticed') } });
  await node.registered;
  rig.server.hangUp();
  if (when === 'has just broken') await once(broken, 'noticed');
  await node.stop();
  expect(rig.heardOf('shutdown')).toHaveLength(1);
});

test("a supervised stop leaves containers running, and a dead node's leftovers can be ended", async () => {
  const rig = await runningRig(SUPERVISED);
  const container = await rig.start(`trap '' TERM; sleep 50 & echo $$ $!; wait`);
  const pids = await rig.pids(container);
  await restart(rig, async () => {
    expect([rig.heardOf('shutdown'), pids.filter(isRunning)]).toEqual([[], pids]);
    await endLeftoverContainers(rig.configuration);
    expect(pids.filter(isRunning)).toEqual([]);
  });
  expect((await rig.ending(container)).exitStatus).toBe(-100);
});

test('a state directory that is in use, or of a newer format, is refused and left alone', async () => {
  const rig = await runningRig();
  const inUse = { reason: { code: 'NODE_STATE_IN_USE' } };
  await expect(rig.openNode()).rejects.toMatchObject(inUse);
  await expect(endLeftoverContainers(rig.configuration)).rejects.toMatchObject(inUse);
  const journal = `${rig.home}/nodes/n1/state/journal`;
  await rig.node.stop();
  writeFileSync(journal, 'heddle node journal 2\n');
  await expect(rig.openNode()).rejects.toMatchObject({ reason: { code: 'NODE_STATE_UNREADABLE' } });
  expect(readFileSync(journal, 'utf8')).toBe('heddle node journal 2\n');
  writeFileSync(journal, 'heddle node journal 1\n');
});

test('a container that ended with its machine is aborted, which costs its task nothing', async () => {
  const rig = await runningRig(SUPERVISED);
  const container = await rig.start(`echo $$; ${HOLD}`);
  await rig.pids(container);
  await rig.node.stop();
  const file = processFile(rig, container);
  const fromEarlierBoot = readFileSync(file, 'utf8').replace(/^.*/, 'another-boot');
  release(container);
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('exit 0');
  writeFileSync(file, fromEarlierBoot);
  await rig.startNode();
  expect(await rig.ending(container)).toMatchObject({
    exitStatus: -100,
    diagnostics: 'Container ended when its machine restarted.',
  });
});
