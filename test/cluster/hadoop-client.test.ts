// `up --hadoop`, and Hadoop's client and admin protocols, without Java.
import { userInfo } from 'node:os';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { planCluster } from '../../cli/local/plan.ts';
import { HeddleClient } from '../../client/client.ts';
import { FREE_PORT_FLAGS, startCluster } from '../../client/start-cluster.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { AdminProtocolDefinition, ClientProtocolDefinition } from '../../lib/hadoop/messages.ts';
import { fromHadoopApplicationId } from '../../lib/hadoop/records.ts';
import { connectIpc } from '../lib/hadoop/ipc-client.ts';
import { hadoopXml, Sandbox } from './harness.ts';

const sandbox = new Sandbox({
  'cluster.yaml': 'nodes: [{ name: plain }, { name: fast, label: Y }]',
  'yarn-site.xml': hadoopXml({ 'yarn.admin.acl': 'olga', 'yarn.cluster.max-application-priority': 9 }),
  'capacity-scheduler.xml': hadoopXml({
    'yarn.scheduler.capacity.root.queues': 'default,closed',
    'yarn.scheduler.capacity.root.accessible-node-labels.Y.capacity': 100,
    'yarn.scheduler.capacity.root.default.capacity': 50,
    'yarn.scheduler.capacity.root.default.accessible-node-labels.Y.capacity': 100,
    'yarn.scheduler.capacity.root.closed.capacity': 50,
    'yarn.scheduler.capacity.root.closed.accessible-node-labels': ' ',
  }),
});
let heddle: HeddleClient;

beforeAll(async () => {
  await sandbox.succeed('up', sandbox.folder, '--hadoop', '--detach', ...FREE_PORT_FLAGS);
  heddle = new HeddleClient({ address: sandbox.file.rpc, token: sandbox.file.token });
});
afterAll(() => {
  heddle?.close();
  return sandbox.stop();
});

async function as(user, definition = ClientProtocolDefinition) {
  const connection = await connectIpc(sandbox.file.hadoop, { user });
  onTestFinished(() => connection.close());
  return connection.stub(definition);
}

const SIZE = { memory: 1024, virtualCores: 1 };
const ON_Y = { amContainerResourceRequest: [{ resourceName: '*', capability: SIZE, nodeLabelExpression: 'Y' }] };
const refusal = (name, message) => ({
  className: expect.stringMatching(new RegExp(`\\.${name}$`)),
  message: expect.stringMatching(message),
});

async function submit(client, { amContainerSpec, ...fields }) {
  const { applicationId } = await client.getNewApplication({});
  const context = { applicationId, amContainerSpec: { command: ['sleep', '600'], ...amContainerSpec }, ...fields };
  await client.submitApplication({ applicationSubmissionContext: context });
  return applicationId;
}

test('a submission keeps its settings, runs on its label, and is killed only by those whom it names', async () => {
  const ada = await as('ada');
  const applicationId = await submit(ada, {
    ...ON_Y,
    applicationName: 'nap',
    applicationType: 'SPARK',
    applicationTags: ['nightly'],
    priority: { priority: 3 },
    maxAppAttempts: 1,
    amContainerSpec: { applicationAcls: [{ accessType: 'MODIFY_APP', acl: 'bob ' }] },
  });
  const id = { applicationId: fromHadoopApplicationId(applicationId) };
  expect(await heddle.applications.getSubmission(id)).toMatchObject({ maxAttempts: 1, modifyAcl: 'bob ' });
  await expect.poll(async () => (await heddle.applications.getApplication(id)).attempts[0].node).toBe('fast');
  expect((await ada.getApplicationReport({ applicationId })).applicationReport).toMatchObject({
    user: 'ada',
    name: 'nap',
    queue: 'root.default',
    applicationTags: ['nightly'],
    priority: { priority: 3 },
    amNodeLabelExpression: 'Y',
    finalApplicationStatus: 'APP_UNDEFINED',
    trackingUrl: `${sandbox.file.web}/proxy/${id.applicationId}/`,
  });

  const count = async (filter) => (await ada.getApplications(filter)).applications.length;
  expect(await count({ users: ['ada'], queues: ['root'], name: 'nap', limit: '9223372036854775807' })).toBe(1);
  for (const filter of [{ users: ['bob'] }, { queues: ['closed'] }, { startEnd: '1' }, { limit: '0' }])
    expect(await count(filter)).toBe(0);

  const kill = async (user) => (await as(user)).forceKillApplication({ applicationId });
  await expect(kill('eve')).rejects.toMatchObject(refusal('AccessControlException', /eve/));
  expect(await kill('bob')).toEqual({ isKillCompleted: true });
  expect((await heddle.applications.getApplication(id)).state).toBe('KILLED');
});

const ON_HDFS = { key: 'a.jar', value: { type: 'FILE', resource: { scheme: 'hdfs', host: 'nn', file: '/a.jar' } } };

test.each([
  ['a label that the queue lacks', { ...ON_Y, queue: 'closed' }, 'InvalidLabelResourceRequestException', /closed.*Y/],
  ['an unmanaged AppMaster', { resource: SIZE, unmanagedAm: true }, 'YarnException', /unmanaged-AM/],
  ['HDFS', { resource: SIZE, amContainerSpec: { localResources: [ON_HDFS] } }, 'YarnException', /hdfs:\/\/nn\/a\.jar/],
  ['no size', {}, 'YarnException', /no size/],
])('%s is refused', async (_what, fields, name, message) => {
  await expect(submit(await as('ada'), fields)).rejects.toMatchObject(refusal(name, message));
});

test('submitted credentials reach the AppMaster, and no reply', async () => {
  const tokens = Buffer.from('HDTS\0\0\x01\x01k\x06hidden');
  const command = ['grep -ac hidden container_tokens >&2; echo base=$APPLICATION_WEB_PROXY_BASE. >&2; exit 3'];
  const submitted = await submit(await as('ada'), {
    resource: SIZE,
    maxAppAttempts: 1,
    amContainerSpec: { tokens, command },
  });
  const id = { applicationId: fromHadoopApplicationId(submitted) };
  await expect.poll(async () => (await heddle.applications.getApplication(id)).diagnostics).toContain('1\nbase=.');
  expect((await heddle.applications.getSubmission(id)).masterSpec.hadoop.credentials).toHaveLength(0);
});

test("the account that ran `up` and the folder's admins administer, and a host stands for its node", async () => {
  const nodeLabels = [{ name: 'Z' }];
  const eve = await as('eve', AdminProtocolDefinition);
  await expect(eve.addToClusterNodeLabels({ nodeLabels })).rejects.toMatchObject(
    refusal('AccessControlException', /yarn\.admin\.acl/),
  );
  await (await as('olga', AdminProtocolDefinition)).addToClusterNodeLabels({ nodeLabels });

  const client = await as('eve');
  const { nodeReports } = await client.getClusterNodes({});
  const { host } = nodeReports.find((node) => node.nodeLabels.length === 0).nodeId;
  const owner = await as(userInfo().username, AdminProtocolDefinition);
  await owner.replaceLabelsOnNodes({ nodeToLabels: [{ nodeId: { host, port: 0 }, nodeLabels: ['Z'] }] });
  const { nodes } = await heddle.cluster.listNodes();
  expect(nodes.map((node) => `${node.description.name}=${node.partition}`).sort()).toEqual(['fast=Y', 'plain=Z']);
  expect((await client.getClusterNodeLabels({})).nodeLabels).toContainEqual({ name: 'Z', isExclusive: true });
  expect((await client.getClusterMetrics({})).clusterMetrics).toMatchObject({ numNodeManagers: 2, numLost: 0 });
});

test("`env` exports the clients' configuration, which Heddle's own commands leave alone", async () => {
  const { HADOOP_CONF_DIR } = await sandbox.json('env');
  const configuration = loadConfiguration({ folder: HADOOP_CONF_DIR });
  expect(configuration.text('yarn.resourcemanager.scheduler.address')).toBe(sandbox.file.hadoop);
  expect((await heddle.cluster.getCluster()).hadoopAddress).toBe(sandbox.file.hadoop);
  expect(await sandbox.start(['node', '-list'], { HADOOP_CONF_DIR }).result).toMatchObject({ status: 0 });
});

test('daemons that `up` starts again are where they were', async () => {
  const places = async () => {
    const { nodeReports } = await (await as('ada')).getClusterNodes({ nodeStates: ['NS_RUNNING'] });
    return [sandbox.file.hadoop, ...nodeReports.map(({ nodeId }) => `${nodeId.host}:${nodeId.port}`).sort()];
  };
  const before = await places();
  expect(before.map((place) => place.split(':')[0])).toEqual(['127.0.0.1', '127.0.0.2', '127.0.0.3']);
  const { pids } = sandbox.file;
  for (const name of ['resourcemanager', 'fast']) sandbox.crash(name);
  await expect
    .poll(() => sandbox.processes().some((pid) => [pids.fast, pids.resourcemanager].includes(pid)))
    .toBe(false);
  await sandbox.succeed('up', '--detach');
  await expect.poll(places).toEqual(before);
});

test('a ResourceManager started by hand serves claimed names only if told to trust them', async () => {
  const { status, stderr } = await sandbox.heddle(
    'resourcemanager',
    '-Dheddle.hadoop.enabled=true',
    ...FREE_PORT_FLAGS,
  );
  expect([status, stderr]).toEqual([255, expect.stringContaining('needs heddle.security.trust-user-name=true')]);
});

test('`up` does not warn of the trust that it adds itself', () => {
  expect(planCluster(sandbox.home, undefined, { 'heddle.hadoop.enabled': 'true' }).warnings).toEqual([]);
});

test("startCluster's environment leads Hadoop's clients to its own cluster", async () => {
  const cluster = await startCluster({ hadoop: true });
  onTestFinished(() => cluster.stop());
  const address = loadConfiguration({ folder: cluster.environment.HADOOP_CONF_DIR }).text(
    'yarn.resourcemanager.address',
  );
  expect(address).toBe(cluster.hadoop);
  const connection = await connectIpc(address, { user: 'ada' });
  onTestFinished(() => connection.close());
  const { nodeReports } = await connection.stub(ClientProtocolDefinition).getClusterNodes({});
  expect(nodeReports.map(({ nodeId }) => nodeId.port > 0)).toEqual([true, true]);
});
