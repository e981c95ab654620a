// The built library, as other projects load it.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { startTestCluster } from '../cluster/harness.ts';

const require = createRequire(import.meta.url);
const heddle = require('heddle');

const cluster = await startTestCluster({ folder: resolve('examples/vitest') });
const client = heddle.connect({ address: cluster.file.rpc, token: cluster.file.token });
afterAll(async () => {
  client.close();
  await cluster.stop();
});

/** Runs `body` as an AppMaster, which is sent as a file with the library. Resolves to the final report and what it printed as JSON. */
async function runMaster(body, whileRunning) {
  const script = join(cluster.root, 'master.mjs');
  const head = `import { registerAppMaster } from './library.js';
    const master = await registerAppMaster();
    const show = (value) => console.log(JSON.stringify(value));
    const codeOf = (promise) => promise.catch((error) => error.reason?.code ?? error.name);`;
  writeFileSync(script, `${head}\n${body}`);
  const { id } = await client.submitAppMaster({
    command: 'exec "$HEDDLE_NODE" --preserve-symlinks-main master.mjs',
    files: [script, require.resolve('heddle')],
  });
  await whileRunning?.(id);
  const report = await client.waitFor(id);
  const [master] = await client.listContainers(id);
  expect(await client.readLog(master.id, 'stderr')).toBe('');
  return {
    report,
    shown: (await client.readLog(master.id))
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  };
}

test('its names are these, and each is kept for ever', () => {
  expect(Object.keys(heddle).sort()).toEqual(['HeddleError', 'connect', 'registerAppMaster', 'startCluster']);
  const declared = readFileSync('dist/library.d.ts', 'utf8');
  expect([...declared.matchAll(/^export interface (\w+)/gm)].map(([, name]) => name).join(' ')).toBe(
    'Reason ClusterOptions LocalCluster Connection Client SubmitOptions ShellOptions Resource ApplicationReport ' +
      'ContainerReport NodeReport AppMaster ContainerRequest Container',
  );
  expect(Object.keys(client).join(' ')).toBe(
    'submitShell submitAppMaster waitFor kill getApplication listApplications listContainers listNodes readLog close',
  );
});

test('a cluster that it starts has what is declared, and is gone once stopped', async () => {
  const started = await heddle.startCluster({ settings: { 'yarn.scheduler.minimum-allocation-mb': 512 } });
  await started.stop();
  expect(Object.keys(started).join(' ')).toBe('home connection web environment stop');
  expect(existsSync(started.home)).toBe(false);
});

test("a shell job gets its files, its size and users' text as it is", async () => {
  const file = join(cluster.root, 'a b.txt');
  writeFileSync(file, 'from a file\n');
  const { id } = await client.submitShell({
    command: 'cat "a b.txt"; echo "$TEXT $COUNT${ABSENT-}"; exit 3',
    environment: { TEXT: '$HOME {{PWD}} é', COUNT: 2, ABSENT: undefined },
    files: [file],
    name: 'mine',
    user: 'alice',
    settings: { 'mapreduce.map.maxattempts': 1 },
  });
  expect(await client.waitFor(id)).toMatchObject({ name: 'mine', user: 'alice', finalStatus: 'FAILED' });
  const [master, task, ...retries] = await client.listContainers(id);
  expect([task, retries]).toMatchObject([{ node: 'workstation', state: 'COMPLETE', exitStatus: 3 }, []]);
  expect([master.taskIndex, task.taskIndex]).toEqual([undefined, 0]);
  expect(await client.readLog(task.id)).toBe('from a file\n$HOME {{PWD}} é 2\n');
  expect(await client.listApplications()).toContainEqual(await client.getApplication(id));
});

test('it lists nodes, stops waiting when told to, and kills', async () => {
  const nodes = await client.listNodes();
  expect(nodes.find(({ name }) => name === 'trainer')).toMatchObject({
    partition: 'gpu',
    state: 'RUNNING',
    resource: { memoryMb: 8192 },
  });
  const { id } = await client.submitAppMaster({ command: 'sleep 60' });
  await expect(client.waitFor(id, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: 'TimeoutError' });
  await client.kill(id);
  expect(await client.waitFor(id)).toMatchObject({ state: 'KILLED' });
});

test.each([
  [() => client.submitShell({ command: 'true', queue: 'none' }), 'UNKNOWN_QUEUE'],
  [() => client.submitShell({ command: 'true', resource: { memoryMb: 1e6 } }), 'LARGER_THAN_ANY_NODE'],
  [() => client.submitShell({ command: 'true', files: ['absent'] }), 'JOB_FILE_MISSING'],
  [() => client.submitShell({ command: 'true', tasks: 1.5 }), 'BAD_REQUEST'],
  [() => client.submitShell({ command: 'true', resource: { memoryMb: '1g' } }), 'BAD_REQUEST'],
  [() => client.submitShell({ command: 'true', resource: { gpu: 1 } }), 'BAD_REQUEST'],
  [() => client.submitShell({}), 'BAD_REQUEST'],
  [() => client.submitShell('true'), 'BAD_REQUEST'],
  [() => client.submitShell({ command: 'true', label: 'gpu' }), 'BAD_REQUEST'],
  [() => client.submitShell({ command: 'true', files: 'a.txt' }), 'BAD_REQUEST'],
  [() => client.submitShell({ command: 'true', environment: ['A=1'] }), 'BAD_REQUEST'],
  [() => client.submitAppMaster({ command: 'true', tasks: 2 }), 'BAD_REQUEST'],
  [() => heddle.startCluster('examples/vitest'), 'BAD_REQUEST'],
  [() => heddle.startCluster({ folder: new URL('.', import.meta.url) }), 'BAD_REQUEST'],
  [async () => heddle.connect('127.0.0.1:1'), 'BAD_REQUEST'],
  [() => client.submitShell({ command: 'true', settings: { 'mapreduce.map.maxattempts': 'x' } }), 'BAD_VALUE'],
  [() => heddle.registerAppMaster(), 'NOT_AN_APPMASTER'],
])('a refusal is a HeddleError with a code (%#)', async (call, code) => {
  const error = await call().catch((thrown) => thrown);
  expect([error instanceof heddle.HeddleError, error.reason?.code]).toEqual([true, code]);
});

test('an AppMaster is served by label, and can be refused, withdraw, release and fail', async () => {
  const { report, shown } = await runMaster(`
    const tooLarge = { resource: { memoryMb: 1e6 } };
    show([await codeOf(master.allocate(tooLarge)), await codeOf(master.allocate(tooLarge))]);
    show(await codeOf(master.allocate({ label: 'gpu' })));
    const [onGpu, plain] = await Promise.all([master.allocate({ labelExpression: 'gpu' }), master.allocate()]);
    show(await onGpu.run('test -e master.mjs && exit $CODE', { environment: { CODE: '7' } }));
    show(await codeOf(onGpu.run('true')));
    const running = plain.run('sleep 60');
    plain.release();
    show((await running).state);
    master.updateBlacklist({ add: ['workstation'] });
    show(await codeOf(master.allocate({ signal: AbortSignal.timeout(100) })));
    master.updateBlacklist({ remove: ['workstation'] });
    show((await master.allocate()).node);
    await master.finish('FAILED', 'as planned');`);
  expect(shown).toMatchObject([
    ['LARGER_THAN_ANY_NODE', 'LARGER_THAN_ANY_NODE'],
    'BAD_REQUEST',
    { node: 'trainer', partition: 'gpu', exitStatus: 7 },
    'BAD_REQUEST',
    'COMPLETE',
    'TimeoutError',
    'workstation',
  ]);
  expect(report).toMatchObject({ finalStatus: 'FAILED', diagnostics: 'as planned' });
});

test('an AppMaster with more tasks than room runs each once, across a crash of the ResourceManager', async () => {
  const [starts, gate] = ['starts', 'gate'].map((name) => join(cluster.root, name));
  const body = `
    master.reportProgress(0.25);
    const run = async (index) => (await master.allocate()).run('echo ' + index + ' >> ${starts}; until [ -e ${gate} ]; do sleep 0.1; done');
    show((await Promise.all(Array.from({ length: 20 }, (_, index) => run(index)))).map(({ exitStatus }) => exitStatus));
    await master.finish('SUCCEEDED');`;
  const { report, shown } = await runMaster(body, async (id) => {
    await expect.poll(() => client.getApplication(id)).toMatchObject({ progress: 0.25 });
    await expect.poll(() => existsSync(starts) && readFileSync(starts, 'utf8').split('\n').length).toBe(8);
    cluster.crash('resourcemanager');
    writeFileSync(gate, '');
    await cluster.succeed('up', '--detach');
  });
  expect([report.finalStatus, shown]).toEqual(['SUCCEEDED', [Array(20).fill(0)]]);
  expect(readFileSync(starts, 'utf8').trim().split('\n')).toHaveLength(20);
});

test('the example AppMaster is under 60 lines, and tries a failed task again on another node', async () => {
  expect(readFileSync('examples/appmaster/appmaster.mjs', 'utf8').split('\n').length).toBeLessThan(60);
  await cluster.client.admin.replaceLabelsOnNodes({ labels: { trainer: '' } });
  const failsOnce = `! mkdir ${join(cluster.root, 'once')}`;
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/appmaster/submit.mjs', failsOnce], {
    env: cluster.environment,
  });
  const [, first, second] = /ended with 1 on (\w+)\n.*ended with 0 on (\w+)\n.* SUCCEEDED/.exec(stdout);
  expect(second).not.toBe(first);
});
