import { execFile, execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import {
  DockerComposeEnvironment,
  getContainerRuntimeClient,
  type StartedDockerComposeEnvironment,
  Wait,
} from 'testcontainers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { expectedOutput } from '../../chaos/word-count.ts';
import { readClusterYaml } from '../../cli/local/cluster-yaml.ts';
import { HeddleClient } from '../../client/client.ts';
import { DOCUMENTED_COMMAND, Sandbox } from '../cluster/harness.ts';
import { shellBlocks } from '../docs/markdown.ts';

const NODES = ['n1', 'n2', 'n3', 'n4', 'n5', 'n6'];
const BLACKLIST_NODES = ['h1', 'h2', 'h3', 'h4'];
const STORAGE_NODES = ['d1', 'd2', 's1', 's2'];

let compose: StartedDockerComposeEnvironment;
beforeAll(async () => {
  compose = await new DockerComposeEnvironment('.', 'docker-compose.yml')
    .withBuild()
    .withProfiles('blacklist', 'storage', 'ha')
    .withEnvironment({
      HEDDLE_RPC_PORT: '0',
      HEDDLE_WEB_PORT: '0',
      HEDDLE_BLACKLIST_RPC_PORT: '0',
      HEDDLE_BLACKLIST_WEB_PORT: '0',
      HEDDLE_STORAGE_RPC_PORT: '0',
      HEDDLE_STORAGE_WEB_PORT: '0',
      HEDDLE_RM1_RPC_PORT: '0',
      HEDDLE_RM1_WEB_PORT: '0',
      HEDDLE_RM2_RPC_PORT: '0',
      HEDDLE_RM2_WEB_PORT: '0',
    })
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .withWaitStrategy('etcd-1', Wait.forLogMessage(/ready to serve client requests/))
    .up();
});
afterAll(() => compose?.down({ removeVolumes: true, timeout: 10_000 }));

const service = (name) => compose.getContainer(`${name}-1`);

async function inside(name, ...command) {
  const result = await service(name).exec(command);
  expect(result.exitCode, result.output).toBe(0);
  return result;
}

const heddle = (...args) => inside('resourcemanager', 'heddle', ...args);
const json = async (...args) => JSON.parse((await heddle(...args, '--json')).stdout);

test('ten containers of 1536 MB on X run in queue A, on n1 and n2 alone', async () => {
  const [id] = /application_\d+_\d+/.exec((await heddle(...DOCUMENTED_COMMAND)).stderr);
  expect(await json('application', '-status', id)).toMatchObject({ queue: 'root.A', finalStatus: 'SUCCEEDED' });
  const containers = await json('container', '-list', id);
  expect(new Set(containers.map(({ node }) => node))).toEqual(new Set(['n1', 'n2']));
  expect(containers.filter(({ isAppMaster, exitStatus }) => !isAppMaster && exitStatus === 0)).toHaveLength(10);
});

test("the README's commands count words, shuffle between containers, and leave nothing behind", async () => {
  const project = `heddle-readme-${process.pid}`;
  const env = { ...process.env, COMPOSE_PROJECT_NAME: project, HEDDLE_RPC_PORT: '0', HEDDLE_WEB_PORT: '0' };
  // `docker compose exec` reads its input to the end.
  const type = async (script) =>
    (await promisify(execFile)('bash', ['-ec', `exec </dev/null\n${script}`], { env })).stdout;
  const [block] = shellBlocks('README.md')['With Docker Compose'];
  const [, work, down] = /(.*\n)(docker compose down.*)/s.exec(block);
  onTestFinished(() => type(down));

  const files = readdirSync('examples/labels').map((name) => readFileSync(`examples/labels/${name}`, 'latin1'));
  expect(await type(work)).toContain(expectedOutput(files, 1)['part-r-00000']);
  const containers = JSON.parse(await type('docker compose exec resourcemanager heddle container -list last --json'));
  const partitions = (part) =>
    new Set(containers.filter(({ tag }) => tag.includes(part)).map(({ partition }) => partition));
  expect([partitions('_m_'), partitions('_r_')]).toEqual([new Set(['X']), new Set(['Y'])]);

  await type(down);
  const ours = `--quiet --filter label=com.docker.compose.project=${project}`;
  expect(await type(`docker ps --all ${ours}; docker volume ls ${ours}`)).toBe('');
});

test('a path that only the client has fails the job, which names the path', async () => {
  await inside('resourcemanager', 'sh', '-c', 'mkdir /tmp/private && echo text >/tmp/private/text');
  const wordcount = (...paths) => service('resourcemanager').exec(['heddle', 'jar', 'x.jar', 'wordcount', ...paths]);
  for (const paths of [
    ['/tmp/private/text', '/data/unseen'],
    ['/opt/heddle/package.json', '/tmp/private/out'],
  ]) {
    const { exitCode, stderr } = await wordcount(...paths);
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/due to: .*cannot see.*\/tmp\/private/s)]);
  }
});

test('the host reaches the cluster with what `heddle env` prints, and finds the nodes of the example', async () => {
  const address = `127.0.0.1:${service('resourcemanager').getMappedPort(8032)}`;
  const host = new Sandbox();
  onTestFinished(() => host.stop());
  Object.assign(host.environment, await json('env', '-D', `yarn.resourcemanager.address=${address}`));
  const output = await host.succeed(
    'shell',
    '-queue',
    'B',
    '-node_label_expression',
    'Y',
    '-shell_command',
    'echo "$NM_HOST $(id -un)"',
  );
  expect(output).toMatch(/n[34] node/);

  const client = new HeddleClient({ address, token: host.environment.HEDDLE_TOKEN });
  onTestFinished(() => client.close());
  const example = readClusterYaml('examples/labels/cluster.yaml', []);
  const nodes = (await client.cluster.listNodes({})).nodes.map(({ partition, description }) => ({
    name: description.name,
    label: partition || undefined,
    memory: description.resource.memoryMb,
    vcores: description.resource.vcores,
    disks: description.localDirectories.map(({ type }) => type),
  }));
  expect(new Set(nodes)).toEqual(new Set(example.nodes));
  expect((await client.cluster.getCluster({})).labels).toEqual(example.labels);
});

test("ports are on loopback only, and nodes do not have the cluster's secret", async () => {
  const { container } = await getContainerRuntimeClient();
  const published = [];
  const profiles = ['blacklist', ...BLACKLIST_NODES, 'storage', ...STORAGE_NODES, 'etcd', 'rm1', 'rm2', 'a1', 'a2'];
  for (const name of ['resourcemanager', ...NODES, ...profiles]) {
    const { NetworkSettings } = await container.inspect(container.getById(service(name).getId()));
    published.push(...Object.values(NetworkSettings.Ports).flatMap((bindings) => bindings ?? []));
  }
  expect(published.map(({ HostIp }) => HostIp)).toEqual(Array(10).fill('127.0.0.1'));
  const { stdout } = await inside('n1', 'find', '/var/lib/heddle', '/var/lib/heddle-join', '-type', 'f');
  expect(stdout.trim()).toBe('/var/lib/heddle-join/node.token');
});

test('without the profile, there is only the cluster of examples/labels', () => {
  const services = execFileSync('docker', ['compose', 'config', '--services'], { encoding: 'utf8' });
  expect(services.trim().split('\n').sort()).toEqual([...NODES, 'resourcemanager']);
});

test('under the blacklist profile, a job lists the node that has a fault, and finishes on the other three', async () => {
  const run = async (...args) => (await inside('blacklist', 'heddle', ...args)).stdout;
  const report = async (...args) => JSON.parse(await run(...args, '--json'));
  expect((await report('node', '-list')).map(({ id }) => id)).toEqual(BLACKLIST_NODES);
  await run('fault', 'h4', 'tasks-fail');
  const hold = 'for i in {1..600}; do [ -e /data/release ] && break; sleep 0.2; done';
  const id = (await run('shell', '--detach', '-num_containers', '16', '-shell_command', hold)).trim();
  await expect.poll(() => report('application', '-status', id)).toMatchObject({ blacklistedNodes: ['h4'] });

  await inside('blacklist', 'touch', '/data/release');
  await expect.poll(() => report('application', '-status', id)).toMatchObject({ finalStatus: 'SUCCEEDED' });
  const tasks = (await report('container', '-list', id)).filter(({ isAppMaster }) => !isAppMaster);
  const nodesWhere = (status) =>
    new Set(tasks.filter(({ exitStatus }) => exitStatus === status).map(({ node }) => node));
  expect([nodesWhere(0), nodesWhere(1)]).toEqual([new Set(['h1', 'h2', 'h3']), new Set(['h4'])]);
});

test('under the storage profile, an SSD that really fills leaves service, and returns when space does', async () => {
  const run = async (...args) => (await inside('storage', 'heddle', ...args)).stdout;
  const report = async (...args) => JSON.parse(await run(...args, '--json'));
  const job = [
    'shell',
    '--storage',
    'SSD',
    '-num_containers',
    '4',
    '-shell_command',
    'echo $NM_HOST $PWD | cut -d/ -f1,3',
  ];
  const placesOf = async (...flags) => (await run(...job, ...flags)).trim().split('\n');
  const ssdOf = async (node) => (await report('node', '-status', node)).localDirectories[0];
  const fill = async (node) => {
    // More than the 64 MB that it holds.
    const { output } = await service(node).exec(['dd', 'if=/dev/zero', 'of=/mnt/ssd1/filler', 'bs=1M', 'count=70']);
    expect(output).toContain('No space left on device');
  };
  const disks = (await report('node', '-list')).map(
    ({ id, localDirectories }) => `${id} ${localDirectories.map(({ type, problem }) => problem?.message ?? type)}`,
  );
  expect(disks).toEqual(['d1 DISK', 'd2 DISK', 's1 SSD,DISK', 's2 SSD,DISK']);
  expect(await placesOf()).toEqual(Array(4).fill(expect.stringMatching(/^s[12] \/ssd1$/)));

  await fill('s1');
  expect(await placesOf('--ensure-storage')).toEqual(Array(4).fill('s2 /ssd1'));
  await expect.poll(() => ssdOf('s1')).toMatchObject({ problem: { code: 'DISK_ABOVE_PERCENTAGE' } });

  await fill('s2');
  expect(await placesOf()).toEqual(Array(4).fill(expect.stringMatching(/ \/disk1$/)));
  const id = (await run(...job, '--ensure-storage', '--detach')).trim();
  await expect.poll(() => run('explain', id)).toMatch(/\/mnt\/ssd1\/local is full: 100% used.*max-disk-utilization/s);

  await inside('s1', 'rm', '/mnt/ssd1/filler');
  await expect.poll(() => report('application', '-status', id)).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(await ssdOf('s1')).toEqual({ path: '/mnt/ssd1/local', type: 'SSD' });
  const succeeded = (await report('container', '-list', id)).filter(
    ({ isAppMaster, exitStatus }) => !isAppMaster && exitStatus === 0,
  );
  expect(succeeded.map(({ node, localStorage }) => `${node} ${localStorage.given}`)).toEqual(Array(4).fill('s1 SSD'));
});

test('under the ha profile, a job outlives the active ResourceManager, and nodes have no way to etcd', async () => {
  const probe = ['timeout', '5', 'bash', '-c', 'exec 3<>/dev/tcp/etcd/2379'];
  await inside('rm1', ...probe);
  expect((await service('a1').exec(probe)).exitCode).not.toBe(0);

  const states = JSON.parse((await inside('rm1', 'heddle', 'rmadmin', '-getAllServiceState', '--json')).stdout);
  const [active, standby] = ['active', 'standby'].map(
    (role) => states.find(({ state }) => state === role).address.split(':')[0],
  );
  const run = async (...args) => (await inside(standby, 'heddle', ...args)).stdout;
  const hold = 'echo >> /data/ha-starts; for i in {1..600}; do [ -e /data/ha-release ] && break; sleep 0.2; done';
  const id = (
    await run('shell', '--detach', '-num_containers', '2', '-files', '/etc/passwd', '-shell_command', hold)
  ).trim();
  const starts = async () => (await service(standby).exec(['cat', '/data/ha-starts'])).stdout;
  await expect.poll(starts).toBe('\n\n');

  const { container } = await getContainerRuntimeClient();
  await container.getById(service(active).getId()).kill();
  await expect.poll(() => run('rmadmin', '-getServiceState', standby)).toBe('active\n');
  await inside(standby, 'touch', '/data/ha-release');
  await expect.poll(() => run('application', '-status', id, '--json')).toContain('SUCCEEDED');
  expect(await starts()).toBe('\n\n');
  // This needs the file that went to the other one.
  await run('shell', '--rerun', id);
});

test('the link that `heddle env` prints opens the dashboard from the host, signed in', async () => {
  const address = `127.0.0.1:${service('resourcemanager').getMappedPort(8088)}`;
  const link = new URL((await json('env', '-D', `yarn.resourcemanager.webapp.address=${address}`)).HEDDLE_DASHBOARD);
  for (const page of [link, new URL('/static/main.js', link)]) expect((await fetch(page)).status).toBe(200);
  const headers = { authorization: `Bearer ${link.hash.replace('#token=', '')}` };
  expect(await (await fetch(new URL('/ws/v1/heddle/whoami', link), { headers })).json()).toMatchObject({
    role: 'admin',
  });
});
