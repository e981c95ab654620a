import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { resource } from '../../../lib/resources.ts';
import { application, masterOf, startOf } from './grants.ts';
import { HOLD, isRunning, NODE_TOKEN, release, runningRig } from './rig.ts';

const KILL_DELAY = 'yarn.nodemanager.sleep-delay-before-sigkill.ms';
const PRINT_ENVIRONMENT = `'${process.execPath}' -p 'JSON.stringify(process.env)'`;

afterEach(() => vi.unstubAllEnvs());

test('a container leads its own process group in its own directories, which go in turn', async () => {
  const rig = await runningRig({ 'yarn.nodemanager.log.retain-seconds': '1' });
  const done = await rig.run({ command: 'pwd; echo $(($(ps -o pgid= -p $$) - $$)); cat; echo oops >&2', tag: 'task' });
  const node = `${rig.home}/nodes/n1`;
  expect(done).toMatchObject({
    exitStatus: 0,
    diagnostics: '',
    tag: 'task',
    grant: { nodeToken: '' },
    stdout: `${done.workDirectory}\n0\n`,
    outputBytes: done.stdout.length + 5,
    workDirectory: `${node}/local/usercache/ada/appcache/${application()}/${done.id}`,
    logDirectory: `${node}/logs/${application()}/${done.id}`,
  });
  await expect.poll(() => readdirSync(dirname(done.workDirectory))).toEqual([]);
  expect(readdirSync(`${node}/state/running`)).toEqual([]);
  rig.order('finishApplication', application());
  await expect.poll(() => existsSync(dirname(done.workDirectory))).toBe(false);
  await expect.poll(() => readdirSync(`${node}/logs`)).toEqual([]);
});

test("a container gets YARN's variables, its own and the whitelist, and nothing else", async () => {
  vi.stubEnv('KEPT', 'yes');
  vi.stubEnv('DROPPED', 'no');
  vi.stubEnv('JOINING', NODE_TOKEN);
  const rig = await runningRig({ 'yarn.nodemanager.env-whitelist': 'KEPT,JOINING,ABSENT' });
  const text = `it's "$USER" {{USER}} <LOG_DIR> $(id) \`id\` \\ é\n\ttwo`;
  const done = await rig.run({
    command: PRINT_ENVIRONMENT,
    environment: { A: '$B<CPS>{{USER}}_x', B: '${KEPT}!', KEPT: '$KEPT+', LOG: '<LOG_DIR>/gc', NM_HOST: 'forged' },
    literalEnvironment: { TEXT: text },
  });
  const { _, SHLVL, __CF_USER_TEXT_ENCODING, ...variables } = JSON.parse(done.stdout);
  expect(variables).toEqual({
    A: 'yes+!:ada_x',
    B: 'yes+!',
    KEPT: 'yes+',
    LOG: `${done.logDirectory}/gc`,
    TEXT: text,
    CONTAINER_ID: done.id,
    NM_HOST: 'n1',
    NM_PORT: rig.description.address.split(':')[1],
    NM_HTTP_PORT: rig.description.httpAddress.split(':')[1],
    USER: 'ada',
    LOGNAME: 'ada',
    HOME: expect.stringMatching(/^\//),
    PWD: done.workDirectory,
    LOCAL_DIRS: dirname(done.workDirectory),
    LOCAL_USER_DIRS: `${rig.home}/nodes/n1/local/usercache/ada`,
    LOCAL_DIRS_STORAGE_TYPES: 'DISK',
    LOG_DIRS: done.logDirectory,
  });
});

test("an AppMaster learns how to run and whom to call, and its token is in no process's arguments", async () => {
  const rig = await runningRig();
  const spec = {
    command: `${PRINT_ENVIRONMENT}; ${HOLD} # {{HEDDLE_TOKEN}}`,
    literalEnvironment: { HEDDLE_TOKEN: 'am-7x' },
  };
  const master = await rig.start(spec, { isAppMaster: true });
  await expect.poll(() => rig.stdout(master)).toContain('\n');
  expect(JSON.parse(rig.stdout(master))).toMatchObject({
    HEDDLE_TOKEN: 'am-7x',
    HEDDLE_NODE: process.execPath,
    HEDDLE_APPMASTER: expect.stringMatching(/\/appmaster\.js$/),
    HEDDLE_RM: `127.0.0.1:${rig.port}`,
  });
  expect(spawnSync('ps', ['-Aww', '-o', 'args='], { encoding: 'utf8' }).stdout).not.toContain('am-7x');
  expect(readdirSync(master.logDirectory)).toEqual(['stderr', 'stdout']);
  expect(readFileSync(`${rig.home}/nodes/n1/state/journal`, 'utf8')).not.toMatch(/am-7x|a-node-token/);
});

test('placeholders work under any quoting, in a path with spaces and quotes, and other braces stay', async () => {
  const rig = await runningRig();
  const command = [
    `printf '%s\\n' <LOG_DIR> "<LOG_DIR>" '<LOG_DIR>' "$(printf %s <LOG_DIR>)" {{LOG_DIRS}} '{{LOG_DIRS}}' # it's`,
    `cat <<END\ndon't\nEND`,
    `echo '{"a":{"b":1}}' {{USER}}_x a<CPS>b | awk '{{print}}' 1><LOG_DIR>/other`,
  ].join('\n');
  const done = await rig.run(command);
  expect(done.stdout).toBe(`${`${done.logDirectory}\n`.repeat(6)}don't\n`);
  expect(readFileSync(join(done.logDirectory, 'other'), 'utf8')).toBe('{"a":{"b":1}} ada_x a:b\n');
});

test('a failure reports its exit code and the end of its stderr', async () => {
  const rig = await runningRig();
  expect(await rig.run('echo no such table >&2; exit 3')).toMatchObject({
    exitStatus: 3,
    diagnostics: 'Container exited with a non-zero exit code 3.\nno such table',
  });
  const { diagnostics } = await rig.run('for i in {1..5000}; do printf €; done >&2; printf end >&2; false');
  expect(diagnostics).toBe(`Container exited with a non-zero exit code 1.\n${'€'.repeat(1364)}end`);
  expect((await rig.run('kill -KILL 0')).exitStatus).toBe(137);
  expect((await rig.run('kill -INT $$; sleep 5')).exitStatus).toBe(130);
  expect((await rig.run('-x')).exitStatus).toBe(127);
});

test('what cannot be launched ends with the cause, and the node carries on', async () => {
  const rig = await runningRig();
  const failed = (text) => ({ exitStatus: -1, diagnostics: expect.stringContaining(text) });
  expect(await rig.run({ command: 'true', environment: { 'a;b': '1' } })).toMatchObject(failed('"a;b"'));
  expect(await rig.run('echo \0')).toMatchObject(failed('NUL'));
  const blocker = `${rig.home}/nodes/n1/logs/${application(2)}`;
  writeFileSync(blocker, '');
  expect(await rig.run('true', { applicationId: application(2) })).toMatchObject({
    ...failed('ENOTDIR'),
    exitStatus: -101,
  });
  rmSync(blocker);
  expect((await rig.run('true', { applicationId: application(2) })).exitStatus).toBe(0);
});

test('what a container leaves behind is dead before it is reported complete', async () => {
  const rig = await runningRig({ [KILL_DELAY]: '600000' });
  const done = await rig.run(`trap '' TERM; sleep 50 & echo $!`);
  expect([done.exitStatus, isRunning(Number(done.stdout))]).toEqual([0, false]);
});

test('a stop gives every process of the group its time, and does not wait out the delay', async () => {
  const rig = await runningRig({ [KILL_DELAY]: '600000' });
  const container = await rig.start(`(trap 'sleep 0.2; echo saved; exit' TERM; echo 1; ${HOLD}) & wait`);
  await rig.pids(container);
  await rig.client(masterOf(application())).stopContainers({ containerIds: [container.id] });
  expect(await rig.ending(container)).toMatchObject({
    exitStatus: -105,
    diagnostics: 'Container killed by the ApplicationMaster.',
    stdout: '1\nsaved\n',
  });
});

test('a group that ignores SIGTERM is killed after the delay', async () => {
  const rig = await runningRig({ [KILL_DELAY]: '50' });
  const container = await rig.start(`trap '' TERM; sleep 50 & echo $$ $!; wait`);
  const pids = await rig.pids(container);
  rig.order('stop', { containerId: container.id, exitStatus: -102, diagnostics: 'preempted' });
  expect(await rig.ending(container)).toMatchObject({ exitStatus: -102, diagnostics: 'preempted' });
  expect(pids.filter(isRunning)).toEqual([]);
});

test('a stop on the heels of its start leaves nothing running', async () => {
  const rig = await runningRig();
  const starts = Array.from({ length: 30 }, () => startOf('echo $$; sleep 50'));
  for (const start of starts) {
    rig.order('start', start);
    rig.order('stop', { containerId: start.grant.containerId, exitStatus: -100, diagnostics: '' });
  }
  const endings = await Promise.all(starts.map(({ grant }) => rig.ending({ id: grant.containerId })));
  expect(endings.filter(({ exitStatus, stdout }) => exitStatus !== -100 || (stdout && isRunning(+stdout)))).toEqual([]);
});

test('a suspended container is not taken for ended', async () => {
  const rig = await runningRig();
  const container = await rig.start(`echo $$; ${HOLD}; exit 4`);
  const [pid] = await rig.pids(container);
  process.kill(pid, 'SIGSTOP');
  await rig.run('true');
  process.kill(pid, 'SIGCONT');
  release(container);
  expect((await rig.ending(container)).exitStatus).toBe(4);
});

test('a launcher that dies is replaced, and its containers end as usual', async () => {
  const rig = await runningRig();
  const container = await rig.start(`echo $(ps -o ppid= -p $PPID); ${HOLD}; exit 5`);
  const [launcher] = await rig.pids(container);
  process.kill(launcher, 'SIGKILL');
  await expect.poll(() => spawnSync('ps', ['-p', String(launcher)]).status).toBe(1);
  expect((await rig.run('echo again')).stdout).toBe('again\n');
  release(container);
  expect((await rig.ending(container)).exitStatus).toBe(5);
});

test('a batch of containers each report their own exit code', async () => {
  const rig = await runningRig();
  const containers = Array.from({ length: 200 }, (_, index) => startOf(`exit ${index}`));
  await rig.client(masterOf(application())).startContainers({ containers });
  for (const [index, { grant }] of containers.entries()) {
    expect((await rig.status(grant.containerId, 'COMPLETE')).exitStatus).toBe(index);
  }
});

test('containers on a GPU node see only their own GPUs', async () => {
  const rig = await runningRig({ 'yarn.nodemanager.resource-type.yarn.io/gpu': '3' });
  const show = 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"';
  await rig.start(HOLD, { resource: resource(1, 1, { gpu: 1 }) });
  expect((await rig.run(show, { resource: resource(1, 1, { gpu: 2 }) })).stdout).toBe('[1,2]\n');
  expect((await rig.run({ command: show, literalEnvironment: { CUDA_VISIBLE_DEVICES: '0' } })).stdout).toBe('[]\n');
});

test('a work directory goes even if it is read-only, and what it links to stays', async () => {
  const rig = await runningRig();
  const done = await rig.run('mkdir -p a/b; touch a/b/c; ln -s <LOG_DIR> logs; chmod 500 a/b a; echo kept');
  await expect.poll(() => existsSync(done.workDirectory)).toBe(false);
  expect(rig.stdout(done)).toBe('kept\n');
});
