import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readRecord } from '../../cli/local/record.ts';
import { FREE_PORT_FLAGS, startCluster } from '../../client/start-cluster.ts';
import { hadoopXml, heldPort, Sandbox } from './harness.ts';

const ONE_NODE = { 'cluster.yaml': 'nodes: [{ name: n1 }]' };

function sandboxWith(files = ONE_NODE) {
  const sandbox = new Sandbox(files);
  onTestFinished(() => sandbox.stop());
  return sandbox;
}

async function busyPort(port) {
  const held = await heldPort(port);
  onTestFinished(held.release);
  return held;
}

const upIn = (sandbox, ...flags) => ['up', sandbox.folder, ...FREE_PORT_FLAGS, ...flags];
const portOf = (address) => Number(address.split(':').at(-1));
const refusal = (pattern) => ({ status: 255, stdout: '', stderr: expect.stringMatching(pattern) });

/** Resolves once a task that ignores SIGTERM runs, with a child of its own. */
async function startStubbornJob(sandbox) {
  const mark = join(sandbox.root, 'running');
  const command = 'trap "" TERM; sleep 120 & touch "$MARK"; wait';
  await sandbox.succeed('shell', '--detach', '-shell_env', `MARK=${mark}`, '-shell_command', command);
  await expect.poll(() => existsSync(mark)).toBe(true);
}

describe('up --detach and down', () => {
  test('a cluster of separate processes serves jobs until `down`, which leaves no process', async () => {
    const sandbox = sandboxWith({});
    await sandbox.succeed('up', '--detach', ...FREE_PORT_FLAGS);
    const { rpc, web, token, pids } = sandbox.file;
    expect(Object.keys(pids)).toEqual(['resourcemanager', 'n1', 'n2']);
    expect(sandbox.processes()).toEqual(expect.arrayContaining(Object.values(pids)));
    expect(statSync(join(sandbox.home, 'cluster.json')).mode & 0o777).toBe(0o600);
    expect((await fetch(`${web}/health`)).status).toBe(200);
    expect(readFileSync(`/proc/${pids.n1}/cmdline`, 'utf8')).toMatch(/\0nodemanager\0--for-up\0n1\0$/);

    const exports = await sandbox.start(['env'], { HEDDLE_RM: '127.0.0.1:1', HEDDLE_TOKEN: 'old' }).result;
    expect(exports.stdout).toBe(
      `export HEDDLE_RM=${rpc}\nexport HEDDLE_TOKEN=${token}\n# Dashboard: ${web}/cluster#token=${token}\n`,
    );
    expect(await sandbox.json('up', '--detach')).toMatchObject({ rpc, pids, started: [] });
    expect(await sandbox.heddle(...upIn(sandbox, '--detach'))).toMatchObject(refusal(/is running in .*heddle down/));
    expect(await sandbox.heddle('up', '--detach', '-Dheddle.compat=hadoop')).toMatchObject(refusal(/heddle\.compat/));

    await startStubbornJob(sandbox);
    await sandbox.succeed('down');
    expect(sandbox.processes()).toEqual([]);
    expect(sandbox.file).toBeUndefined();
    expect(await sandbox.heddle('down')).toMatchObject({ status: 0, stderr: expect.stringContaining('No cluster') });
  });

  test('`down` ends the containers of daemons that were killed, even once the folder is gone', async () => {
    const sandbox = sandboxWith();
    await sandbox.succeed(...upIn(sandbox, '--detach'));
    await startStubbornJob(sandbox);
    sandbox.crash('resourcemanager');
    sandbox.crash('n1');
    rmSync(sandbox.folder, { recursive: true });
    await sandbox.succeed('down');
    expect(sandbox.processes()).toEqual([]);
  });

  test('`down` in a home that was never used creates nothing', async () => {
    const sandbox = sandboxWith();
    await sandbox.succeed('down');
    expect(existsSync(sandbox.home)).toBe(false);
  });

  test("a process that has taken over a dead daemon's pid is neither trusted nor signalled", async () => {
    const sandbox = sandboxWith();
    const { pids } = await sandbox.json(...upIn(sandbox, '--detach'));
    const bystander = spawn('sleep', ['120']);
    onTestFinished(() => bystander.kill());
    sandbox.crash('n1');
    const path = join(sandbox.home, 'daemons.json');
    writeFileSync(path, readFileSync(path, 'utf8').replace(`"pid": ${pids.n1},`, `"pid": ${bystander.pid},`));
    expect(readFileSync(path, 'utf8')).toContain(`"pid": ${bystander.pid},`);
    expect(await sandbox.json('up', '--detach')).toMatchObject({ started: ['n1'] });
    await sandbox.succeed('down');
    expect(bystander).toMatchObject({ exitCode: null, signalCode: null });
  });

  test('a second `up` names a ResourceManager that is frozen', async () => {
    const sandbox = sandboxWith();
    const { pids } = await sandbox.json(...upIn(sandbox, '--detach'));
    process.kill(pids.resourcemanager, 'SIGSTOP');
    const frozen = await sandbox.heddle('up', '--detach');
    process.kill(pids.resourcemanager, 'SIGCONT');
    expect(frozen).toMatchObject(refusal(new RegExp(`not answered.*kill -CONT ${pids.resourcemanager}`)));
    expect((await sandbox.heddle('up', '--detach')).stderr).toMatch(/^Everything was running already/);
  });

  test('under TLS, a second `up` hears its nodes, and gives a dead one its port back', async () => {
    const sandbox = sandboxWith();
    await sandbox.succeed(...upIn(sandbox, '--detach', '-D', 'heddle.tls.enabled=true'));
    expect((await sandbox.heddle('up', '--detach')).stderr).toMatch(/^Everything was running already/);
    const addresses = () => readRecord(sandbox.home).daemons.map((daemon) => daemon.addresses);
    const before = addresses();
    const { pids } = sandbox.file;
    sandbox.crash('n1');
    await expect.poll(() => sandbox.processes()).not.toContain(pids.n1);
    expect(await sandbox.json('up', '--detach')).toMatchObject({ started: ['n1'] });
    expect(addresses()).toEqual(before);
  });

  test('two at once start one cluster', async () => {
    const sandbox = sandboxWith();
    const [first, second] = await Promise.all([1, 2].map(() => sandbox.json(...upIn(sandbox, '--detach'))));
    expect(first.pids).toEqual(second.pids);
    expect([...first.started, ...second.started]).toEqual(['resourcemanager', 'n1']);
  });

  test('a home with spaces and quotes in its path runs jobs, and keeps folders apart', async () => {
    const sandbox = sandboxWith({ ...ONE_NODE, 'other/cluster.yaml': 'nodes: []' });
    sandbox.home = join(sandbox.root, "Zoë's $home 100%");
    sandbox.environment.HEDDLE_HOME = sandbox.home;
    await sandbox.succeed(...upIn(sandbox, '--detach'));
    expect(await sandbox.succeed('shell', '-shell_command', 'pwd')).toContain(sandbox.home);
    await sandbox.succeed('down');
    await sandbox.succeed('up', join(sandbox.folder, 'other'), '--detach', ...FREE_PORT_FLAGS);
    expect(await sandbox.json('application', '-list', '-appStates', 'ALL')).toEqual([]);
  });
});

describe('up in the foreground', () => {
  async function foreground(sandbox) {
    const up = sandbox.start(upIn(sandbox));
    await expect.poll(() => up.output.stderr).toContain('Ctrl-C');
    return up;
  }

  test('tells of a daemon that dies, and Ctrl-C stops everything', async () => {
    const sandbox = sandboxWith();
    const up = await foreground(sandbox);
    await startStubbornJob(sandbox);
    sandbox.crash('n1');
    await expect.poll(() => up.output.stderr).toContain('n1 has died');
    await sandbox.succeed('up', '--detach');
    up.child.kill('SIGINT');
    expect((await up.result).status).toBe(0);
    expect(sandbox.processes()).toEqual([]);
  });

  test('Ctrl-C while it starts leaves nothing', async () => {
    const sandbox = sandboxWith();
    const up = sandbox.start(upIn(sandbox));
    await expect.poll(() => existsSync(join(sandbox.home, 'daemons.json')), { interval: 2 }).toBe(true);
    up.child.kill('SIGINT');
    await up.result;
    expect(sandbox.processes()).toEqual([]);
    expect(sandbox.file).toBeUndefined();
  });

  test('ends when `down` is run elsewhere', async () => {
    const sandbox = sandboxWith();
    const up = await foreground(sandbox);
    await sandbox.succeed('down');
    expect(await up.result).toMatchObject({ status: 0, stderr: expect.not.stringContaining('died') });
  });
});

describe('busy ports', () => {
  test('`up` takes free ones', async () => {
    const sandbox = sandboxWith();
    const { port } = await busyPort();
    const flags = FREE_PORT_FLAGS.map((flag) => flag.replace(/:0$/, `:${port}`));
    const { rpc, web } = await sandbox.json('up', sandbox.folder, '--detach', ...flags);
    expect([portOf(rpc), portOf(web)]).not.toContain(port);
    expect((await fetch(`${web}/health`)).status).toBe(200);
  });

  test('a daemon that cannot start is reported in its own words, and the rest is stopped', async () => {
    const sandbox = sandboxWith();
    const { port } = await busyPort();
    const result = await sandbox.heddle(...upIn(sandbox, '--detach', `-Dyarn.nodemanager.address=127.0.0.1:${port}`));
    expect(result).toMatchObject(refusal(/n1 did not start\. .*the port is in use.*yarn\.nodemanager\.address/));
    expect(sandbox.processes()).toEqual([]);
    expect(sandbox.file).toBeUndefined();
  });

  test.each([[['resourcemanager']], [['resourcemanager', 'n1']]])(
    'after %s died, the old port is insisted on, since others dial it',
    async (dead) => {
      const sandbox = sandboxWith();
      const { rpc, pids } = await sandbox.json(...upIn(sandbox, '--detach'));
      for (const name of dead) sandbox.crash(name);
      await expect.poll(() => sandbox.processes()).not.toContain(pids.resourcemanager);
      const squatter = await vi.waitFor(() => busyPort(portOf(rpc)), 30_000);
      expect(await sandbox.heddle('up', '--detach')).toMatchObject(refusal(`expect the ResourceManager at ${rpc}`));
      await squatter.release();
      const repaired = await sandbox.json('up', '--detach');
      expect([repaired.rpc, repaired.pids.n1 === pids.n1]).toEqual([rpc, !dead.includes('n1')]);
    },
  );
});

describe('a bad folder is refused before anything starts', () => {
  const queues = (values) => ({ 'capacity-scheduler.xml': hadoopXml(values) });
  test.each([
    ['cut-off XML', { 'yarn-site.xml': '<configuration>\n<property>\n' }, /yarn-site\.xml:\d+: .*XML/],
    ['a misspelt field', { 'cluster.yaml': 'nodes:\n  - { name: n1, lable: X }' }, /cluster\.yaml:2: .*"lable"/],
    [
      "a bad value of a node's key",
      { 'yarn-site.xml': hadoopXml({ 'yarn.nodemanager.log.retain-seconds': 'soon' }) },
      /yarn-site\.xml:2: .*retain-seconds is "soon"/,
    ],
    [
      'capacities that do not add up',
      queues({ 'yarn.scheduler.capacity.root.queues': 'a', 'yarn.scheduler.capacity.root.a.capacity': '60' }),
      /capacity-scheduler\.xml:\d+: .*60/,
    ],
  ])('%s', async (_, files, message) => {
    const sandbox = sandboxWith(files);
    expect(await sandbox.heddle(...upIn(sandbox, '--detach'))).toMatchObject(refusal(message));
    expect(existsSync(join(sandbox.home, 'clusters'))).toBe(false);
  });

  test('one that does not exist, also through startCluster', async () => {
    const { root, home } = sandboxWith();
    await expect(startCluster({ folder: join(root, 'missing'), home })).rejects.toThrow(/^There is no folder/);
  });
});

describe('daemons started by hand', () => {
  test('find each other and the token through one folder and home, and stop cleanly on a signal', async () => {
    const { port, release } = await heldPort();
    const sandbox = sandboxWith({
      'yarn-site.xml': hadoopXml({
        'yarn.resourcemanager.address': `127.0.0.1:${port}`,
        'yarn.resourcemanager.webapp.address': '127.0.0.1:0',
        'yarn.nodemanager.resource.memory-mb': '4096',
        'yarn.scheduler.capacity.root.default.acl_application_max_priority': '[user=jo max_priority=2]',
      }),
    });
    sandbox.environment.HADOOP_CONF_DIR = sandbox.folder;
    expect(await sandbox.heddle('nodemanager')).toMatchObject(refusal(/^heddle: .*no token.*token-file\.\n$/));
    expect((await sandbox.heddle('resourcemanager')).stderr).toMatch(/^heddle: .*the port is in use.*\n$/);
    await release();

    sandbox.write({ 'Mapred-Site.xml': hadoopXml({}) });
    const manager = sandbox.start(['resourcemanager', '--conf', sandbox.folder]);
    await expect.poll(() => manager.output.stdout).toContain(`127.0.0.1:${port}`);
    expect(manager.output.stdout).toMatch(/Mapred-Site.xml: This file is not read.*max_priority is not enforced/s);
    rmSync(join(sandbox.folder, 'Mapred-Site.xml'));
    const node = sandbox.start(['nodemanager', '-D', 'heddle.nodemanager.name=solo']);
    expect(await sandbox.json('env')).toMatchObject({ HEDDLE_RM: `127.0.0.1:${port}` });
    expect(await sandbox.succeed('shell', '-shell_command', 'echo "on $NM_HOST"')).toContain('on solo');

    const moved = await sandbox.json('env', '-D', 'yarn.resourcemanager.webapp.address=127.0.0.1:18088');
    expect(moved.HEDDLE_DASHBOARD).toMatch(/^http:\/\/127.0.0.1:18088\/cluster#token=/);

    const other = await busyPort();
    const elsewhere = ['-D', `yarn.resourcemanager.address=127.0.0.1:${other.port}`];
    expect(await sandbox.heddle('nodemanager', ...elsewhere)).toMatchObject(refusal(/no token/));
    const forwarded = { ...(await sandbox.json('env')), HEDDLE_RM: `127.0.0.1:${other.port}` };
    expect(await sandbox.json('env', ...elsewhere)).toMatchObject({
      ...forwarded,
      HEDDLE_DASHBOARD: expect.any(String),
    });

    for (const [daemon, signal] of [
      [node, 'SIGINT'],
      [manager, 'SIGTERM'],
    ]) {
      daemon.child.kill(signal);
      const { status, stdout } = await daemon.result;
      expect(status).toBe(0);
      expect(
        stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      ).toContainEqual(expect.objectContaining({ signal }));
    }
    expect(sandbox.processes()).toEqual([]);
  });
});
