// rmadmin's sizes, nodeattributes, signals, and AppMasters that are plain commands.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Submission } from '../../lib/protocol/messages.ts';
import { hadoopXml, startTestCluster, type TestCluster } from './harness.ts';
import { holdingCommand, holdingJob, nodeNamed } from './holding-jobs.ts';

let cluster: TestCluster;
beforeAll(async () => {
  const files = { 'cluster.yaml': 'nodes:\n  - { name: n1, attributes: { os: debian } }\n' };
  cluster = await startTestCluster({ files, settings: { 'yarn.nodemanager.container-monitor.interval-ms': '200' } });
});
afterAll(() => cluster?.stop());

const refusal = (text) => ({ status: 255, stdout: '', stderr: expect.stringMatching(text) });
const rmadmin = (...args) => cluster.heddle('rmadmin', ...args);
const attributes = (...args) => cluster.heddle('nodeattributes', ...args);

test('an AppMaster that never registers leaves its application ACCEPTED, and its exit fails it', async () => {
  const { applications } = cluster.client;
  const { applicationId } = await applications.newApplication();
  const { command, release } = holdingCommand(cluster);
  await applications.submit(Submission.create({ applicationId, maxAttempts: 1, masterSpec: { command } }));
  await expect
    .poll(() => applications.getApplication({ applicationId }))
    .toMatchObject({ state: 'ACCEPTED', reasons: [{ code: 'MASTER_UNREGISTERED' }] });
  release();
  expect(await cluster.client.waitFor(applicationId)).toMatchObject({
    state: 'FAILED',
    diagnostics: expect.stringContaining('never registered'),
  });
});

test('each signal reaches the process, and what it uses is reported', async () => {
  const mark = (name) => join(cluster.root, name);
  const traps = ['QUIT', 'TERM'].map((name) => `trap "touch ${mark(name)}" ${name}`).join('; ');
  const job = await holdingJob(cluster, 1, { first: `${traps}; touch ${mark('ready')}` });
  await expect.poll(() => existsSync(mark('ready'))).toBe(true);
  await job.untilRunning(1);
  const [{ id: containerId }] = await job.running();
  const signal = (command) => cluster.client.applications.signalContainer({ containerId, command });

  const utilization = async () => (await nodeNamed(cluster, 'n1')).utilization;
  await expect.poll(async () => (await utilization())?.containers.physicalMemoryMb).toBeGreaterThan(20);
  const { machine, containers } = await utilization();
  expect(containers.virtualMemoryMb).toBeGreaterThan(containers.physicalMemoryMb);
  expect(machine.physicalMemoryMb).toBeGreaterThan(containers.physicalMemoryMb);

  await signal('OUTPUT_THREAD_DUMP');
  await expect.poll(() => existsSync(mark('QUIT'))).toBe(true);
  await signal('GRACEFUL_SHUTDOWN');
  await expect.poll(() => existsSync(mark('TERM'))).toBe(true);
  await signal('FORCEFUL_SHUTDOWN');
  await expect.poll(() => job.nodesWith(137)).toEqual(['n1']);
  await expect(signal('FORCEFUL_SHUTDOWN')).rejects.toThrow(/is not running/);
});

test("nodeattributes changes what expressions match, and lists with Hadoop's columns", async () => {
  const job = await holdingJob(cluster, 1, { labelExpression: 'java=17' });
  expect(await attributes('-add', 'n1:java(STRING)=17,os=bsd n9:fast')).toMatchObject({
    status: 0,
    stdout: '',
    stderr: expect.stringMatching(/n1 has its own os=debian.*\n.*"n9"/),
  });
  await job.untilRunning(1);
  const row = (...cells) => cells.map((cell, at) => cell.padStart([40, 15][at])).join('\t');
  expect((await attributes('-attributestonodes', '-attributes', 'os')).stdout.split('\n')).toEqual([
    row('Hostname', 'Attribute-value'),
    ...['nm.yarn.io/os :', row('n1', 'debian'), 'rm.yarn.io/os :', row('n1', 'bsd'), '', ''],
  ]);
  expect(await attributes('-add', '-failOnUnknownNodes', 'n8:a')).toMatchObject(refusal('no node "n8"'));
  expect(await attributes('-add', 'n1:a(int)=1')).toMatchObject(refusal('no type but STRING'));
  await cluster.succeed('nodeattributes', '-replace', 'n1:');
  expect(await cluster.json('nodeattributes', '-list')).toEqual([
    ...['disk', 'os', 'ssd'].map((name) => `nm.yarn.io/${name}`),
    'rm.yarn.io/fast',
  ]);
});

test('rmadmin resizes a node, and takes that back', async () => {
  const size = async () => (await nodeNamed(cluster, 'n1')).description.resource;
  const own = await size();
  expect(await rmadmin('-updateNodeResource', 'n1:8041', '3072', '3', '-1')).toMatchObject({ status: 0, stdout: '' });
  await cluster.succeed('rmadmin', '-updateNodeResource', 'n1', 'memory-mb=2Gi,licences=5');
  expect(await size()).toMatchObject({ memoryMb: 2048, vcores: 3, named: { licences: 5 } });
  expect(await rmadmin('-updateNodeResource', 'n1', '1024')).toMatchObject(refusal(/^updateNodeResource: .*vcores/));
  await cluster.succeed('rmadmin', '-resetNodeResource', 'n1');
  expect(await size()).toEqual(own);
});

test('rmadmin reads the highest priority again, prints your groups, and says what it lacks', async () => {
  cluster.write({ 'yarn-site.xml': hadoopXml({ 'yarn.cluster.max-application-priority': 7 }) });
  await cluster.succeed('rmadmin', '-refreshClusterMaxPriority');
  expect(await (await holdingJob(cluster, 1, { priority: 9 })).report()).toMatchObject({ priority: 7 });
  expect(await cluster.succeed('rmadmin', '-getGroups')).toMatch(/^\S+ :.*\n$/);
  expect(await rmadmin('-transitionToActive', 'rm1')).toMatchObject(refusal('no manual failover'));
});
