// Runs the units' own command lines, and signals them as systemd would under their settings.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hadoopXml, heldPort, Sandbox } from '../cluster/harness.ts';

const [MANAGER, NODE] = ['resourcemanager', 'nodemanager'].map((name) => `deploy/systemd/heddle-${name}.service`);
const setting = (unit, name) => new RegExp(`^${name}=(.*)$`, 'm').exec(readFileSync(unit, 'utf8'))?.[1];

test('systemd finds no fault in the units', () => {
  const { status, stdout, stderr } = spawnSync('systemd-analyze', ['verify', MANAGER, NODE], { encoding: 'utf8' });
  expect({ status, faults: `${stdout}${stderr}`.split('\n').filter((line) => line.includes('heddle')) }).toEqual({
    status: 0,
    faults: [],
  });
});

test("jobs do not run as the account that holds the cluster's secret, and both accounts get made", () => {
  const { stdout, stderr } = spawnSync('systemd-sysusers', ['--dry-run', resolve('deploy/systemd/heddle.sysusers')], {
    encoding: 'utf8',
  });
  const made = [...`${stdout}${stderr}`.matchAll(/Creating user '?([\w-]+)/g)].map(([, name]) => name);
  expect(made).toEqual([setting(MANAGER, 'User'), setting(NODE, 'User')]);
});

test('the units make a cluster, reload its queues, and keep a container through a restart of its node', async () => {
  const queues = (limit) => ({
    'capacity-scheduler.xml': hadoopXml({
      'yarn.scheduler.capacity.root.queues': 'default',
      'yarn.scheduler.capacity.root.default.capacity': 100,
      'yarn.scheduler.capacity.root.default.maximum-applications': limit,
    }),
  });
  const { port, release } = await heldPort();
  const sandbox = new Sandbox({
    ...queues(77),
    'yarn-site.xml': hadoopXml({
      'yarn.resourcemanager.hostname': '127.0.0.1',
      'yarn.resourcemanager.bind-host': '127.0.0.1',
      'yarn.resourcemanager.address': `127.0.0.1:${port}`,
      'yarn.resourcemanager.webapp.address': '127.0.0.1:0',
      'yarn.nodemanager.resource.memory-mb': 8192,
    }),
  });
  const bin = join(sandbox.root, 'bin');
  mkdirSync(bin);
  symlinkSync(resolve('dist/heddle.js'), join(bin, 'heddle'));
  onTestFinished(async () => {
    for (const pid of sandbox.processes()) process.kill(pid, 'SIGKILL');
    await sandbox.stop();
  });

  const moved = (text) =>
    text
      .replace('/etc/heddle', sandbox.folder)
      .replace('/var/lib/heddle-rm', sandbox.home)
      .replace('/var/lib', sandbox.root);
  function exec(unit, line, fromFile = {}) {
    const [name, home] = moved(setting(unit, 'Environment')).split('=');
    const env = { PATH: bin + delimiter + process.env.PATH, [name]: home, ...fromFile };
    // ${NAME} is one word, and $NAME as many as its value has.
    const words = setting(unit, line)
      .split(' ')
      .flatMap((word) => {
        const [, isOneWord, variable] = /^\$(\{?)(\w+)/.exec(word) ?? [];
        if (!variable) return moved(word);
        return isOneWord ? env[variable] : env[variable].split(' ');
      });
    return spawn(words[0], words.slice(1), {
      cwd: sandbox.root,
      env,
      detached: true,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }

  await release();
  exec(MANAGER, 'ExecStart');
  await expect.poll(async () => (await sandbox.heddle('node', '-list')).status).toBe(0);
  const { address, token, command } = await sandbox.json('join', '--conf', sandbox.folder, '--node', 'w1');
  const OPTIONS = command.slice(command.indexOf(' -D ') + 1);
  const startNode = () => exec(NODE, 'ExecStart', { HEDDLE_RM: address, HEDDLE_TOKEN: token, OPTIONS });
  const node = startNode();

  sandbox.write(queues(78));
  expect(await once(exec(MANAGER, 'ExecReload'), 'exit')).toEqual([0, null]);
  expect(await sandbox.json('queue', '-status', 'default')).toMatchObject({ maxApplications: 78 });

  const [starts, gate] = ['starts', 'gate'].map((name) => join(sandbox.root, name));
  const job = sandbox.start([
    'shell',
    '-shell_command',
    `echo started >> ${starts}; until [ -e ${gate} ]; do sleep 0.05; done`,
  ]);
  await expect.poll(() => existsSync(starts)).toBe(true);
  // Under any other mode, systemd would signal the containers as well.
  expect([setting(NODE, 'KillMode'), setting(NODE, 'PrivateTmp')]).toEqual(['process', undefined]);
  node.kill('SIGTERM');
  expect(await once(node, 'exit')).toEqual([0, null]);
  startNode();
  writeFileSync(gate, '');
  expect((await job.result).status).toBe(0);
  expect(readFileSync(starts, 'utf8')).toBe('started\n');
});
