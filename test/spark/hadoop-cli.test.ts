// Hadoop's own command-line classes, from Spark's jars, against a cluster of real processes.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hadoopXml, startTestCluster, type TestCluster } from '../cluster/harness.ts';
import { javaHome, sparkHome } from './install.ts';

const queues = (a) =>
  hadoopXml({
    'yarn.scheduler.capacity.root.queues': 'a,b',
    'yarn.scheduler.capacity.root.a.capacity': a,
    'yarn.scheduler.capacity.root.b.capacity': 100 - a,
    'yarn.cluster.max-application-priority': 9,
    'yarn.resourcemanager.am.max-attempts': 5,
  });

let cluster: TestCluster;
let java: string;
let classPath: string;

beforeAll(async () => {
  cluster = await startTestCluster({
    files: { 'capacity-scheduler.xml': queues(60), 'cluster.yaml': 'nodes: [{name: n1}, {name: n2}, {name: n3}]' },
    settings: { 'heddle.hadoop.enabled': 'true' },
  });
  java = join(javaHome(), 'bin/java');
  classPath = `${(await cluster.json('env')).HADOOP_CONF_DIR}:${sparkHome()}/jars/*`;
});
afterAll(() => cluster?.stop());

function run(name, args, environment = {}) {
  const command = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', classPath];
  const options = { cwd: cluster.root, env: { ...cluster.environment, ...environment }, timeout: 90_000 };
  return new Promise((resolve) => {
    execFile(java, [...command, `org.apache.hadoop.yarn.client.cli.${name}`, ...args], options, (error, out, err) =>
      resolve({ succeeded: !error, output: out + err }),
    );
  });
}

async function yarn(name, ...args) {
  const { succeeded, output } = await run(name, args);
  expect(succeeded, output).toBe(true);
  return output;
}

const application = (...args) => yarn('ApplicationCLI', ...args);
const rmadmin = (...args) => yarn('RMAdminCLI', ...args);
const nodes = async () => (await cluster.client.cluster.listNodes()).nodes;
const addressOf = async (name) =>
  (await nodes()).find((node) => node.description.name === name).description.hadoopAddress;
const partitions = async () =>
  Object.fromEntries((await nodes()).map((node) => [node.description.name, node.partition]));

test('rmadmin adds labels, gives them to nodes by host or by name, and removes them', async () => {
  await rmadmin('-addToClusterNodeLabels', 'X,Y(exclusive=false)');
  const listed = await yarn('ClusterCLI', '--list-node-labels');
  expect(listed).toContain('<X:exclusivity=true>');
  expect(listed).toContain('<Y:exclusivity=false>');

  const [host] = (await addressOf('n1')).split(':');
  await rmadmin('-replaceLabelsOnNode', `${host}=X n2=Y`, '-failOnUnknownNodes');
  expect(await partitions()).toEqual({ n1: 'X', n2: 'Y', n3: '' });

  await rmadmin('-removeFromClusterNodeLabels', 'X');
  expect(await partitions()).toEqual({ n1: '', n2: 'Y', n3: '' });
});

test('another name is no admin, and hears why', async () => {
  const { succeeded, output } = await run('RMAdminCLI', ['-addToClusterNodeLabels', 'Z'], { HADOOP_USER_NAME: 'eve' });
  expect(succeeded).toBe(false);
  expect(output).toMatch(/eve.*yarn\.admin\.acl/);
});

test('node lists every node, and reports on one', async () => {
  const address = await addressOf('n2');
  const listed = await yarn('NodeCLI', '-list', '-all');
  expect(listed).toContain('Total Nodes:3');
  expect(listed).toMatch(new RegExp(`${address}\\s+RUNNING`));
  const status = await yarn('NodeCLI', '-status', address);
  expect(status).toContain('Memory-Capacity : 8192MB');
  expect(status).toContain('Node-Labels : Y');
});

test('queue shows what rmadmin has refreshed', async () => {
  cluster.write({ 'capacity-scheduler.xml': queues(70) });
  await rmadmin('-refreshQueues');
  const status = await yarn('QueueCLI', '-status', 'a');
  expect(status).toContain('Queue Path : root.a');
  expect(status).toMatch(/\tCapacity : 70\.0+%/);
  expect(await yarn('QueueCLI', '-list', 'all')).toMatch(/root\.b.*RUNNING.*30\.0+%/);
  await rmadmin('-refreshNodes', '-g', '5', '-client');
});

test('application lists, shows, moves, raises and kills a job, and acts on its attempts and containers', async () => {
  const { id } = await cluster.client.applications.submit({
    name: 'nap',
    type: 'TEST',
    queue: 'a',
    masterAsk: { resource: { memoryMb: 1024, vcores: 1 } },
    masterSpec: { command: 'sleep 600' },
  });
  const report = () => cluster.client.applications.getApplication({ applicationId: id });
  await expect.poll(async () => (await report()).liveContainers).toBe(1);
  const [attempt] = (await report()).attempts;

  expect(await application('application', '-list')).toMatch(new RegExp(`${id}\\s+nap\\s+TEST`));
  await application('application', '-changeQueue', 'b', '-appId', id);
  await application('application', '-updatePriority', '7', '-appId', id);
  const status = await application('application', '-status', id);
  expect(status).toContain('Queue : root.b');
  expect(status).toContain('Application Priority : 7');
  expect(status).toContain('has not registered');

  expect(await application('applicationattempt', '-list', id)).toContain(
    `${attempt.masterContainerId}\t${cluster.file.web}/proxy/${id}/`,
  );
  expect(await application('container', '-list', attempt.id)).toContain(await addressOf(attempt.node));
  expect(await application('container', '-status', attempt.masterContainerId)).toContain('State : RUNNING');

  await application('container', '-signal', attempt.masterContainerId, 'FORCEFUL_SHUTDOWN');
  await expect.poll(async () => (await report()).attempts.length).toBe(2);
  expect(await application('applicationattempt', '-status', attempt.id)).toContain('State : FAILED');
  await application('applicationattempt', '-fail', (await report()).attempts[1].id);
  await expect.poll(async () => (await report()).attempts.length).toBe(3);

  await application('application', '-kill', id);
  expect((await report()).state).toBe('KILLED');
  const unknown = await run('ApplicationCLI', ['application', '-status', 'application_1_0001']);
  expect(unknown).toEqual({ succeeded: false, output: expect.stringContaining("doesn't exist in RM") });
});
