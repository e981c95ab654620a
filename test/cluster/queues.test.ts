// rmadmin, queue, cluster and explain, and moving an application.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { hadoopXml, startTestCluster, type TestCluster } from './harness.ts';
import { type HeldJobs, heldJobs } from './held-jobs.ts';

const CAPACITY = 'yarn.scheduler.capacity.';
const QUEUES = {
  'root.queues': 'a,b',
  'root.a.capacity': 50,
  'root.b.capacity': 50,
  'root.a.default-node-label-expression': 'X',
  'root.b.accessible-node-labels': ' ',
  'root.a.accessible-node-labels.X.capacity': 100,
  'root.a.accessible-node-labels.Y.capacity': 100,
};
const CLUSTER_YAML = `labels: { X: exclusive, Y: exclusive }
nodes:
  - { name: x1, label: X, memory: 2048, attributes: { os: debian } }
  - { name: x2, label: X, memory: 2048, attributes: { os: alpine } }
  - { name: y1, label: Y, memory: 2048 }
  - { name: plain, memory: 6144 }
`;

function queueFile(changes = {}) {
  const entries = Object.entries({ ...QUEUES, ...changes }).map(([name, value]) => [CAPACITY + name, value]);
  return { 'capacity-scheduler.xml': hadoopXml(Object.fromEntries(entries)) };
}

let cluster: TestCluster;
let jobs: HeldJobs;
beforeAll(async () => {
  const files = { ...queueFile(), 'cluster.yaml': CLUSTER_YAML };
  cluster = await startTestCluster({ files, settings: { 'yarn.cluster.max-application-priority': '5' } });
  jobs = heldJobs(cluster);
});
afterEach(async () => {
  await jobs.killAll();
  cluster.write(queueFile());
  await cluster.client.admin.refreshQueues();
});
afterAll(() => cluster?.stop());

const refusal = (text) => ({ status: 255, stderr: expect.stringContaining(text) });

test('explain names the limit, its holder and a value that admits the job once the queues are refreshed', async () => {
  const holder = await jobs.hold('alice', 'a', undefined, 1);
  const waiter = await jobs.hold('bob', 'a', undefined, 1, '-D', 'mapreduce.job.am.node-label-expression=X');
  const text = await cluster.succeed('explain', waiter);
  expect(text).toContain('It is waiting for its AppMaster.');
  expect(text).toContain('Waiting (AM_LIMIT):');
  expect(text).toContain(holder);
  expect(text).toMatch(/AppMaster: "X", from its own request/);
  expect(text).toMatch(/Tasks: +"X", from the queue \(\S+root\.a\.default-node-label-expression\)/);
  const { stderr } = await cluster.heddle('application', '-list');
  expect(stderr).toContain(`heddle explain ${waiter}`);
  expect(stderr).not.toContain(holder);

  const [{ key, facts }] = (await cluster.json('explain', waiter)).reasons;
  cluster.write(queueFile({ [key.slice(CAPACITY.length)]: facts.value }));
  await cluster.succeed('rmadmin', '-refreshQueues');
  await jobs.holding(waiter).toEqual({ X: 2 });
});

test('explain tells how a job failed', async () => {
  const failing = ['-shell_command', 'echo out of luck >&2; exit 3', '--attempts', '12', '--json'];
  const { id } = JSON.parse((await cluster.heddle('shell', '-queue', 'b', ...failing)).stdout);
  const text = await cluster.succeed('explain', id);
  expect(text).toMatch(/It failed after .*Why:.*failed 12 times.*Timeline:/s);
  expect(text).toContain('Task 0, attempt 1, failed on plain with exit code 3: out of luck');
  expect(text).toContain('5 more events');
  const { timeline } = await cluster.json('explain', id);
  expect(timeline.filter(({ kind }) => kind === 'ATTEMPT_FAILED')).toHaveLength(12);
});

test('a refresh lists every error and applies nothing; a good one prints its warnings', async () => {
  cluster.write(
    queueFile({ 'root.a.capacity': 70, 'root.b.capacity': 30, 'root.a.state': 'odd', 'root.b.priority': 'x' }),
  );
  const refused = await cluster.heddle('rmadmin', '-refreshQueues');
  expect(refused).toMatchObject(refusal('Nothing was applied'));
  expect(refused.stderr.match(/capacity-scheduler\.xml:\d+/g)).toHaveLength(2);
  expect(await cluster.succeed('queue', '-status', 'a')).toContain('\tCapacity : 50.00%\n\tCurrent Capacity : .00%\n');

  cluster.write(queueFile({ 'root.a.capacity': 75, 'root.b.capacity': 25, 'root.ordering-policy': 'fair' }));
  const applied = await cluster.heddle('rmadmin', '-refreshQueues');
  expect(applied).toMatchObject({ status: 0, stdout: '', stderr: expect.stringMatching(/^warning: .*fair/) });
  const list = await cluster.succeed('queue', '-list', 'root');
  expect(list).toMatch(/^2 queues were found\n/);
  expect(list).toMatch(/^root\.a +\(default\) +4608 \(75%\)/m);
  expect(list).toMatch(/^root\.a +X +4096 \(100%\)/m);
  expect(list).not.toMatch(/^root\.b +X/m);
  expect(await cluster.heddle('queue', '-status', 'c')).toMatchObject(refusal('root, root.a, root.b'));
});

test('a refresh warns of a misspelt key, and of a label that has yet to be added', async () => {
  cluster.write(queueFile({ 'root.a.user-limit-factr': 2, 'root.a.accessible-node-labels': 'X,Y,W' }));
  const warnings = (await cluster.json('rmadmin', '-refreshQueues')).warnings.join('\n');
  expect(warnings).toContain('root.a.user-limit-factor');
  expect(warnings).toContain('"W", which the cluster lacks');
});

test('an application moves with its containers, and its priority changes up to the maximum given to up', async () => {
  const id = await jobs.hold('alice', 'a', '', 1);
  await jobs.holding(id).toEqual({ '': 2 });
  const moved = await cluster.succeed('application', '-movetoqueue', id, '-queue', 'b');
  expect(moved).toBe(`Moving application ${id} to queue b\nSuccessfully completed move.\n`);
  const { queues } = await cluster.client.cluster.listQueues();
  expect(queues.map(({ shares }) => shares[0].used.memoryMb)).toEqual([2048, 0, 2048]);
  expect(await cluster.json('application', '-appId', id, '-changeQueue', 'a')).toMatchObject({ queue: 'root.a' });
  expect(await cluster.succeed('application', '-appId', id, '-updatePriority', '9')).toContain("with priority '5'");

  const onX = await jobs.hold('alice', 'a', 'X', 1);
  expect(await cluster.heddle('application', '-appId', onX, '-changeQueue', 'b')).toMatchObject(refusal('label X'));
  expect(await cluster.heddle('application', '-changeQueue', 'b')).toMatchObject(refusal('-appId'));
});

test('expressions span partitions and test attributes', async () => {
  const spanning = await jobs.hold('alice', 'a', 'X||Y', 9);
  await jobs.holding(spanning).toEqual({ X: 4, Y: 2 });
  await jobs.kill(spanning);
  const shell = ['shell', '-queue', 'a', '-num_containers', '4', '-shell_command', 'true', '-node_label_expression'];
  const { id } = await cluster.json(...shell, 'X && os=debian');
  expect((await cluster.json('container', '-list', id)).map(({ node }) => node)).toEqual(Array(5).fill('x1'));
  expect(await cluster.heddle(...shell, 'X && Y')).toMatchObject(refusal('partition'));
  expect(await cluster.succeed('node', '-status', 'x1')).toContain('Node Attributes : os=debian');
});

test('labels are added, assigned and removed, and outlive the ResourceManager', async () => {
  const rmadmin = (...args) => cluster.heddle('rmadmin', ...args);
  const partitions = async () =>
    Object.fromEntries((await cluster.json('cluster', '-lnl')).partitions.map(({ name, nodes }) => [name, nodes]));
  expect(await rmadmin('-addToClusterNodeLabels', 'Z(exclusive=false)')).toMatchObject({ status: 0, stdout: '' });
  expect(await rmadmin('-addToClusterNodeLabels', '')).toMatchObject(refusal('label names such as'));
  expect(await rmadmin('-replaceLabelsOnNode', '-failOnUnknownNodes', 'x1=Z x9=Z')).toMatchObject(refusal('"x9"'));
  expect(await rmadmin('-replaceLabelsOnNode', 'x2=Z x9=Z')).toMatchObject({ ...refusal('"x9"'), status: 0 });

  cluster.crash('resourcemanager');
  await cluster.succeed('up', '--detach');
  await expect.poll(partitions).toEqual({ '': ['plain'], X: ['x1'], Y: ['y1'], Z: ['x2'] });
  expect(await cluster.succeed('cluster', '--list-node-labels')).toBe(
    'Node Labels: <X:exclusivity=true>,<Y:exclusivity=true>,<Z:exclusivity=false>\n',
  );
  expect((await rmadmin('-removeFromClusterNodeLabels', 'Z')).status).toBe(0);
  expect(await partitions()).toEqual({ '': ['plain', 'x2'], X: ['x1'], Y: ['y1'] });
});
