import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as grpc from '@grpc/grpc-js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { HeddleClient } from '../../../client/client.ts';
import { shellSubmission } from '../../../client/shell-job.ts';
import { authorize } from '../../../lib/auth/access.ts';
import { issueToken, nodeKey } from '../../../lib/auth/tokens.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import type { ApplicationReport, NodeDescription } from '../../../lib/protocol/messages.ts';
import { readSecret } from '../../../lib/system/credentials.ts';
import { routesOf as nodeRoutes } from '../../../services/nodemanager/http/routes.ts';
import { routesOf as managerRoutes } from '../../../services/resourcemanager/http/routes.ts';
import { schedulerValues } from '../../lib/config/files.ts';
import { children } from '../../lib/queues/trees.ts';
import { all, hadoopXml, startTestCluster, type TestCluster } from '../harness.ts';
import { EVERYONE, METHODS, ROUTES, STANDBY_PATHS } from './expectations.ts';
import { ALL_METHODS, knockByGrpc, knockByHttp, registeredBy } from './surface.ts';

const queues = (more = {}) => ({
  'capacity-scheduler.xml': hadoopXml(
    schedulerValues({
      ...children('root', { team: 50, open: 25, closed: 25 }),
      ...children('root.team', { work: 100 }),
      'maximum-am-resource-percent': 1,
      'queue-mappings': 'g:team:work',
      'root.acl_submit_applications': ' ',
      'root.team.acl_administer_queue': ' leads',
      'root.team.work.acl_submit_applications': ' team',
      'root.open.acl_submit_applications': '*',
      ...more,
    }),
  ),
});
const admins = (list) => ({ 'yarn-site.xml': hadoopXml({ 'yarn.admin.acl': list }) });
const GROUPS = { owner: ['team'], viewer: ['auditors'], queueAdmin: ['leads'] };
const PRIVATE = 'words-for-viewers';

let cluster: TestCluster;
let secret: Buffer;
let node: NodeDescription;
/** Of an application that has failed, so that whoever gets through to it changes nothing. */
let ids: Record<string, string>;
/** Of one that runs, since a job's tokens end with it. */
let live: ApplicationReport;
const clients = {};

function tokenOf(party, key = secret) {
  if (party === 'nobody') return undefined;
  const subjects = { node: 'n1', master: key === secret ? live?.attempts[0].id : live?.id, task: live?.id };
  // A job's tokens bear its owner's name, and must gain nothing by it.
  if (party in subjects) return issueToken(key, { user: 'owner', groups: [], role: party, subject: subjects[party] });
  const role = party === 'admin' || party === 'monitor' ? party : 'user';
  return issueToken(key, { user: party, groups: GROUPS[party] ?? [], role });
}

function as(party) {
  clients[party] ??= new HeddleClient({ address: cluster.file.rpc, token: tokenOf(party) });
  return clients[party];
}

/** Its AppMaster asks for nothing. */
const idleSubmission = () => ({
  ...shellSubmission({ command: 'true' }, new Configuration()),
  masterSpec: { command: 'sleep 300' },
});

beforeAll(async () => {
  cluster = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: n1 }]', ...queues(), ...admins('listedAdmin') },
    settings: { 'heddle.security.anonymous-read': 'false', 'heddle.security.trust-user-name': 'true' },
  });
  const secretFile = readdirSync(cluster.home, { recursive: true }).find((path) => path.endsWith('/admin.token'));
  secret = readSecret(dirname(join(cluster.home, secretFile)));
  const job = ['-shell_command', `echo ${PRIVATE} >&2; exit 3`, '--attempts', '1', '--detach'];
  const lists = ['-view_acls', ' auditors', '-modify_acls', 'modifier'];
  const owner = { HEDDLE_RM: cluster.file.rpc, HEDDLE_TOKEN: tokenOf('owner') };
  const { stdout, stderr } = await cluster.start(['shell', ...job, ...lists], owner).result;
  expect(stdout, stderr).toMatch(/^application_/);
  const { id, attempts } = await cluster.client.waitFor(stdout.trim());
  const containers = await all(cluster.client.applications.listContainers({ applicationId: id }));
  ids = { applicationId: id, attemptId: attempts[0].id, containerId: containers.at(-1).id };
  live = await as('owner').submit({ ...idleSubmission(), queue: 'open' });
  node = (await cluster.client.cluster.listNodes()).nodes[0].description;
  const master = async () => (await all(cluster.client.applications.listContainers({ applicationId: live.id })))[0];
  await vi.waitFor(async () => expect(await master()).toMatchObject({ state: 'RUNNING' }), 30_000);
});

afterAll(async () => {
  for (const client of Object.values(clients)) client.close();
  await cluster?.stop();
});

const refusal = (promise) =>
  promise.then(
    () => undefined,
    ({ reason }) => reason,
  );

async function idleJob(party, fields) {
  const report = await as(party).submit({ ...idleSubmission(), ...fields });
  onTestFinished(() => cluster.client.applications.kill({ applicationId: report.id }));
  return report;
}

const rest = (path, user, method = 'GET', body) =>
  fetch(`${cluster.file.web}/ws/v1/cluster${path}?user.name=${user}`, {
    method,
    headers: body && { 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });

describe('the lists', () => {
  test("a token's groups choose the queue and open it, and a refusal names the key", async () => {
    expect((await idleJob('owner')).queue).toBe('root.team.work');
    const key = 'yarn.scheduler.capacity.root.team.work.acl_submit_applications';
    const denied = { code: 'QUEUE_DENIED', key, message: expect.stringContaining(key) };
    expect(await refusal(idleJob('other', { queue: 'work' }))).toMatchObject(denied);
    expect(await refusal(idleJob('admin', { queue: 'work', user: 'other' }))).toMatchObject(denied);
    expect((await idleJob('admin', { queue: 'closed' })).queue).toBe('root.closed');
    expect((await refusal(idleJob('listedAdmin', { queue: 'open', user: 'other' }))).code).toBe('NOT_OWNER');
  });

  test('a move needs a right on both queues', async () => {
    const { id: applicationId } = await idleJob('owner');
    const move = async (party, queue) => (await refusal(as(party).applications.change({ applicationId, queue })))?.code;
    expect(await move('other', 'open')).toBe('NOT_OWNER');
    expect(await move('owner', 'closed')).toBe('QUEUE_DENIED');
    expect(await move('queueAdmin', 'open')).toBeUndefined();
    expect(await move('queueAdmin', 'work')).toBe('NOT_OWNER');
    expect(await move('owner', 'work')).toBeUndefined();
  });

  test('what a job said is in no report to another user', async () => {
    const reports = async (party) => {
      const { applications, overview } = as(party);
      const replies = [
        applications.getApplication(ids),
        applications.listApplications(),
        overview.searchApplications(),
        applications.getContainer(ids),
        ...[applications.watch, applications.listContainers, applications.listEvents].map((call) => all(call(ids))),
      ];
      return (await Promise.all(replies)).map((reply) => JSON.stringify(reply).includes(PRIVATE));
    };
    for (const party of ['viewer', 'monitor']) expect(await reports(party)).not.toContain(false);
    for (const party of ['other', 'modifier']) expect(await reports(party)).not.toContain(true);
    expect(await as('modifier').applications.kill(ids)).toMatchObject({
      user: 'owner',
      finalStatus: 'FAILED',
      diagnostics: expect.stringContaining('mapreduce.job.acl-view-job'),
      mayView: false,
      mayModify: true,
    });
  });

  test("REST sets an application's lists, and shows a queue's", async () => {
    const { 'application-id': id } = await (await rest('/apps/new-application', 'ada', 'POST')).json();
    const spec = {
      commands: { command: 'sleep 60' },
      'application-acls': { entry: [{ key: 'MODIFY_APP', value: 'bob ' }] },
    };
    const submit = (queue) => rest('/apps', 'ada', 'POST', { 'application-id': id, queue, 'am-container-spec': spec });
    expect([(await submit('closed')).status, (await submit('open')).status]).toEqual([403, 202]);
    const kill = async (user) => (await rest(`/apps/${id}/state`, user, 'PUT', { state: 'KILLED' })).status;
    expect([await kill('eve'), await kill('bob')]).toEqual([403, 200]);
    const { schedulerInfo } = (await (await rest('/scheduler', 'ada')).json()).scheduler;
    const team = schedulerInfo.queues.queue.find(({ queueName }) => queueName === 'team');
    expect(team.queueAcls.queueAcl.map(({ accessControlList }) => accessControlList)).toEqual([' leads', '*', ' ']);
  });

  test('each refresh reads its own lists, and * makes no admin of a claimed name', async () => {
    const { admin } = cluster.client;
    onTestFinished(async () => {
      cluster.write({ ...queues(), ...admins('listedAdmin') });
      await Promise.all([admin.refreshQueues(), admin.refreshAdminAcls()]);
    });
    const claimed = async (user) => [
      (await rest('/replace-node-to-labels', user, 'POST', { nodeToLabels: [] })).status === 401,
      (await fetch(`http://${node.httpAddress}/ws/v1/node/containers/${ids.containerId}/logs?user.name=${user}`))
        .status,
    ];
    expect(await claimed('listedAdmin')).toEqual([false, 200]);
    cluster.write({ ...queues({ 'root.closed.acl_submit_applications': 'other' }), ...admins('*') });
    await admin.refreshQueues();
    expect((await idleJob('other', { queue: 'closed' })).queue).toBe('root.closed');
    expect(await refusal(as('other').admin.refreshQueues())).toMatchObject({ key: 'yarn.admin.acl' });
    await cluster.succeed('rmadmin', '-refreshAdminAcls');
    expect(await refusal(as('other').admin.refreshQueues())).toBeUndefined();
    expect(await claimed('listedAdmin')).toEqual([true, 403]);
  });
});

/** Each party whose outcome is not what it should be. No `allowed` means that the daemon should lack the operation. */
async function surprises(name, allowed, knock) {
  const outcomes = await Promise.all(
    (allowed ? EVERYONE : ['admin']).map(async (party) => [party, await knock(party)]),
  );
  const expected = (party) => {
    if (!allowed) return 'absent';
    if (allowed.includes(party)) return 'admitted';
    return party === 'nobody' ? 'unknown' : 'refused';
  };
  return outcomes.flatMap(([party, outcome]) => (outcome === expected(party) ? [] : `${name} as ${party}: ${outcome}`));
}

function pathOf(pattern) {
  const { applicationId: app, attemptId: attempt, containerId: container } = ids;
  const kinds = [
    [/nodes\/:id/, 'n1'],
    [/container\w*\/:id/, container],
    [/appattempt\/:id/, attempt],
    [/./, app],
  ];
  const [, id] = kinds.find(([kind]) => kind.test(pattern));
  const values = {
    id,
    app,
    attempt,
    container,
    node: 'n1',
    user: 'owner',
    file: 'stderr',
    type: 'LIFETIME',
    command: 'GRACEFUL_SHUTDOWN',
  };
  return pattern.replace(/:(\w+)\??/g, (_, name) => values[name]).replace('*', 'index.html');
}

/** Where the body is read before the application's lists are. */
const BODIES = {
  state: { state: 'KILLED' },
  queue: { queue: 'open' },
  priority: { priority: 1 },
  timeout: { timeout: { type: 'LIFETIME', expiryTime: '2099-01-01T00:00:00.000+0000' } },
};

describe('every operation, as every party', () => {
  test('one that has no row is denied, even to an admin', () => {
    expect(() => authorize({ user: 'root', groups: [], role: 'admin' }, 'Admin/Unlisted')).toThrow(/may not call/);
  });

  test.each(['node', 'resourceManager'])('over HTTP, on the %s', async (daemon) => {
    const [registered, standby] = await registeredBy(daemon === 'node' ? nodeRoutes : managerRoutes);
    if (standby) expect(new Set(standby.map((route) => route.split(' ')[1]))).toEqual(new Set(STANDBY_PATHS));
    // It is answered before the router is loaded.
    const routes = new Set(['GET /health', ...registered]);
    const asGet = (route) => route.replace(/^HEAD/, 'GET');
    expect(new Set([...routes].map(asGet))).toEqual(new Set(ROUTES[daemon].keys()));
    const site = daemon === 'node' ? `http://${node.httpAddress}` : cluster.file.web;
    const found = [];
    for (const route of routes) {
      const [method, pattern] = route.split(' ');
      const body = BODIES[pattern.split('/').at(-1)] ?? {};
      const knock = (party) => knockByHttp(method, site + pathOf(pattern), tokenOf(party), body);
      found.push(...(await surprises(route, ROUTES[daemon].get(asGet(route)), knock)));
    }
    expect(found).toEqual([]);
  });

  test('each method of proto/ has an expectation', () => {
    expect(new Set([...METHODS.node.keys(), ...METHODS.resourceManager.keys()])).toEqual(new Set(ALL_METHODS.keys()));
  });

  test.each(['node', 'resourceManager'])('over gRPC, on the %s', async (daemon) => {
    // A node knows only its own key, so the parties are given tokens that it can verify.
    const [address, key] = daemon === 'node' ? [node.address, nodeKey(secret, 'n1')] : [cluster.file.rpc, secret];
    const client = new grpc.Client(address, grpc.credentials.createInsecure());
    onTestFinished(() => client.close());
    const found = [];
    for (const name of new Set([...METHODS[daemon].keys(), ...ALL_METHODS.keys()])) {
      const knock = (party) =>
        knockByGrpc(client, name, tokenOf(party, key), name === 'Applications/Submit' ? {} : ids);
      found.push(...(await surprises(name, METHODS[daemon].get(name), knock)));
    }
    expect(found).toEqual([]);
    const foreign = tokenOf('admin', daemon === 'node' ? secret : nodeKey(secret, 'n1'));
    expect(await knockByGrpc(client, 'Metrics/GetMetrics', foreign, {})).toBe('unknown');
  });
});
