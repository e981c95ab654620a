import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseXml } from '@rgrove/parse-xml';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { hadoopXml, type TestCluster } from './harness.ts';
import { startRestCluster } from './rest-cluster.ts';

const QUEUES = hadoopXml({
  'yarn.scheduler.capacity.root.queues': 'default,other',
  'yarn.scheduler.capacity.root.accessible-node-labels.X.capacity': 100,
  'yarn.scheduler.capacity.root.default.capacity': 75,
  'yarn.scheduler.capacity.root.default.accessible-node-labels': 'X',
  'yarn.scheduler.capacity.root.default.accessible-node-labels.X.capacity': 100,
  'yarn.scheduler.capacity.root.other.capacity': 25,
  'yarn.scheduler.capacity.root.other.accessible-node-labels': 'X',
});

let cluster: TestCluster;
let running: string;
beforeAll(async () => {
  ({ cluster, running } = await startRestCluster({ 'capacity-scheduler.xml': QUEUES }));
});
afterAll(() => cluster?.stop());

/** As the admin, unless `user` claims a name; '' claims none. */
function call(route, { user, body, headers } = {}) {
  const [method, path] = route.startsWith('/') ? ['GET', route] : route.split(' ');
  const url = new URL(`${cluster.file.web}/ws/v1/cluster${path}`);
  if (user) url.searchParams.set('user.name', user);
  const token = user === undefined && { authorization: `Bearer ${cluster.file.token}` };
  return fetch(url, {
    method,
    headers: { 'content-type': 'application/json', ...token, ...headers },
    body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
  });
}

const json = async (...request) => (await call(...request)).json();
const text = async (...request) => (await call(...request)).text();
const outcome = async (...request) => {
  const response = await call(...request);
  return `${response.status} ${response.headers.get('heddle-reason') ?? ''}`.trim();
};

async function submission(spec, more = {}) {
  const { 'application-id': id } = await json('POST /apps/new-application', { user: 'alice' });
  return { 'application-id': id, resource: { memory: 1024, vCores: 1 }, 'am-container-spec': spec, ...more };
}

test('totals cover every partition, and add up', async () => {
  const { clusterMetrics } = await json('/metrics/');
  expect(clusterMetrics).toMatchObject({
    totalMB: 12288,
    allocatedMB: 2048,
    availableMB: 10240,
    containersAllocated: 2,
  });
  expect(clusterMetrics.totalClusterResourcesAcrossPartition.memory).toBe(12288);
  const [busy, idle] = (await json('/scheduler')).scheduler.schedulerInfo.queues.queue;
  expect(busy).toMatchObject({ queueName: 'default', capacity: 75, numContainers: 2, resourcesUsed: { memory: 2048 } });
  expect(busy.capacities.queueCapacitiesByPartition).toMatchObject([
    { partitionName: '', absoluteUsedCapacity: 12.5 },
    { partitionName: 'X', absoluteUsedCapacity: 25 },
  ]);
  expect(busy.users.user).toMatchObject([
    { username: 'carol', numActiveApplications: 1, resourcesUsed: { memory: 2048 } },
  ]);
  expect([idle.users, idle.queues, idle.maxApplications]).toEqual([{}, undefined, 2500]);
  const { resourceUsagesByPartition } = (await json(`/apps/${running}`)).app.resourceInfo;
  expect(resourceUsagesByPartition.map(({ partitionName, used }) => [partitionName, used.memory])).toEqual([
    ['', 1024],
    ['X', 1024],
  ]);
});

test("the wire has Hadoop's floats, long integers and repeated key, as JSON, XML and gzip", async () => {
  expect(await text('/scheduler')).toMatch(/"capacity":100\.0,.*"maximumAllocation":9223372036854775807,/);
  expect(await text(`/apps/${running}`)).toMatch(
    /"resourceSecondsMap":{"entry":{"key":"memory-mb","value":"\d+"},"entry":/,
  );
  expect((await call('/nodes')).headers.get('content-encoding')).toBe('gzip');
  const { headers } = await call('/nodes', { headers: { 'accept-encoding': 'gzip;q=0' } });
  expect([headers.get('content-encoding'), headers.get('content-type')]).toEqual([
    null,
    'application/json;charset=utf-8',
  ]);
  const { root } = parseXml(await text(`/apps/${running}/state`, { headers: { accept: 'application/xml' } }));
  expect([root.name, root.text]).toEqual(['appstate', 'RUNNING']);
});

test.each([
  ['states=running,ACCEPTED&user=carol&queue=root.default', 1],
  ['queue=root&finalStatus=UNDEFINED&startedTimeBegin=1&user=carol&name=', 1],
  ['queue=other&user=carol', 0],
  ['state=FAILED&user=carol', 0],
  ['finishedTimeBegin=1&user=carol', 0],
  ['applicationTypes=spark', 0],
  ['applicationTags=none', 0],
])('/apps?%s finds %i', async (query, count) => {
  const { apps } = await json(`/apps?${query}`);
  expect(apps).toEqual(count ? { app: [expect.objectContaining({ id: running })] } : {});
});

test.each([
  ['/apps?states=RUNING', '400 BAD_CHOICE_PARAMETER'],
  ['/apps?queue=nowhere', '400 UNKNOWN_QUEUE'],
  ['/apps?limit=0', '400 BAD_NUMBER_PARAMETER'],
  ['/apps?startedTimeBegin=5&startedTimeEnd=4', '400 BAD_NUMBER_PARAMETER'],
  ['/apps/nonsense', '400 MALFORMED_ID'],
  ['/appstatistics?applicationTypes=a,b', '400 BAD_REQUEST'],
  ['/nodes/nowhere:1', '404 NODE_NOT_FOUND'],
  ['/reservation/list', '404 NO_SUCH_ROUTE'],
  ['POST /apps', '400 BAD_BODY_FIELD'],
  ['POST /apps', '400 BAD_HTTP_REQUEST', { body: '{' }],
  ['POST /apps', '415 BAD_HTTP_REQUEST', { body: '<a/>', headers: { 'content-type': 'application/xml' } }],
  ['POST /nodes/plain/replace-labels?labels=X&labels=Y', '400 BAD_REQUEST'],
  ['/apps', '401 NO_HTTP_TOKEN', { user: '' }],
  ['/apps', '400 BAD_USER_NAME', { user: '../x' }],
  ['/apps?user.name=alice', '401 BAD_TOKEN', { headers: { authorization: 'Bearer x.y' } }],
  ['POST /apps/new-application', '403 CROSS_SITE_REQUEST', { user: 'alice', headers: { origin: 'http://other.test' } }],
  ['POST /remove-node-labels?labels=X', '401 ROLE_DENIED', { user: 'root' }],
  ['POST /nodes/plain/resource', '403 ROLE_DENIED', { user: 'root' }],
])('%s is refused with %s', async (route, expected, options = {}) => {
  expect(await outcome(route, options)).toBe(expected);
});

test('an empty body may be of any type', async () => {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  expect(await outcome('POST /apps/new-application', { body: '', headers })).toBe('200');
});

test('a list says why an application waits, though only those in it are explained', async () => {
  const more = { 'application-name': 'wide', resource: { memory: 8192, vCores: 1 } };
  const body = await submission({ commands: { command: 'true' } }, more);
  await call('POST /apps', { user: 'alice', body });
  const applicationId = body['application-id'];
  const { applications } = cluster.client;
  onTestFinished(() => applications.kill({ applicationId }));
  await expect.poll(async () => (await json('/apps?name=wide')).apps.app[0].diagnostics).toMatch(/MB/);
  const brief = await applications.listApplications({ states: ['ACCEPTED'], withoutReasons: true });
  expect(brief.applications).toMatchObject([{ id: applicationId, reasons: [], diagnostics: '' }]);
});

test('an error is a RemoteException', async () => {
  expect(await json('/apps/application_1_0001')).toEqual({
    RemoteException: {
      exception: 'NotFoundException',
      message: 'app with id: application_1_0001 not found',
      javaClassName: 'org.apache.hadoop.yarn.webapp.NotFoundException',
    },
  });
});

test('a cookie carries a claimed name, and is no token', async () => {
  const [cookie] = (await call('/info', { user: 'alice' })).headers.get('set-cookie').split(';');
  expect((await json('/userinfo', { user: '', headers: { cookie } })).requestedUser).toBe('alice');
  expect(await outcome('/userinfo', { user: '', headers: { cookie: `${cookie}x` } })).toBe('401 NO_HTTP_TOKEN');
  expect(await outcome('/userinfo', { headers: { authorization: `Bearer ${cookie.split('=')[1]}` } })).toBe(
    '401 BAD_TOKEN',
  );
});

test('labels are added, given to a node and removed', async () => {
  expect(await json('/nodes/marked/get-labels')).toEqual({ nodeLabelInfo: { name: 'X', exclusivity: 'true' } });
  expect(await outcome('POST /add-node-labels', { body: { nodeLabelInfo: { name: 'Z' } } })).toBe('200');
  expect((await json('/get-node-labels')).nodeLabelInfo).toMatchObject([
    { name: 'X', partitionInfo: { resourceAvailable: { memory: '4096' } } },
    { name: 'Z', exclusivity: 'false' },
  ]);
  const { id: nodeId } = (await json('/nodes/marked:8041')).node;
  await call('POST /replace-node-to-labels', { body: { nodeToLabels: [{ nodeId, labels: ['Z'] }] } });
  expect((await json('/label-mappings?labels=Z')).labelsToNodes.entry.value.nodes).toBe(nodeId);
  await call(`POST /nodes/${nodeId}/replace-labels`);
  expect(await json('/get-node-to-labels')).toEqual({ nodeToLabels: {} });
  await call(`POST /nodes/${nodeId}/replace-labels?labels=X`);
  expect(await outcome('POST /remove-node-labels?labels=Z')).toBe('200');
  expect((await json('/get-rm-node-labels')).nodeLabelInfo.map(({ name, activeNMs }) => [name, activeNMs])).toEqual([
    ['<DEFAULT_PARTITION>', '1'],
    ['X', '1'],
  ]);
});

const resources = (values) => ({ entry: Object.entries(values).map(([key, value]) => ({ key, value })) });

test('a submission gets its files and environment, and can be changed and killed by its owner', async () => {
  const folder = cluster.root;
  writeFileSync(join(folder, 'a b.txt'), 'text\n');
  execFileSync('tar', ['-C', folder, '-czf', join(folder, 'all.tgz'), 'a b.txt']);
  const out = join(cluster.root, 'out');
  const spec = {
    commands: { command: `(cat one all/*; echo {{WAY}}; test -d <LOG_DIR> && echo logs) > o; mv o ${out}; sleep 60` },
    environment: { entry: { key: 'WAY', value: 'a<CPS>b' } },
    'local-resources': resources({
      one: { resource: `file:${folder}/a%20b.txt`, type: 'FILE', visibility: 'APPLICATION' },
      all: { resource: `file://${folder}/all.tgz`, type: 'ARCHIVE' },
    }),
  };
  const body = await submission(spec, { 'application-tags': { tag: ['a', 'b'] }, priority: '2', unknown: 1 });
  const app = `/apps/${body['application-id']}`;
  const asPowerShellSaves = Buffer.from(`\ufeff${JSON.stringify(body)}\r\n`, 'utf16le');
  const response = await call('POST /apps', { user: 'alice', body: asPowerShellSaves });
  expect([response.status, await response.text()]).toEqual([202, '']);
  expect(response.headers.get('location')).toBe(`${cluster.file.web}/ws/v1/cluster${app}`);
  await expect.poll(() => existsSync(out) && readFileSync(out, 'utf8')).toBe('text\ntext\na:b\nlogs\n');
  expect((await json(app)).app).toMatchObject({
    user: 'alice',
    applicationTags: 'a,b',
    priority: 2,
    allocatedMB: 1024,
  });

  const put = (part, value, user = 'alice') => [`PUT ${app}/${part}`, { user, body: { [part]: value } }];
  expect(await json(...put('priority', 99))).toEqual({ priority: 10 });
  expect(await json(...put('queue', 'other'))).toEqual({ queue: 'root.other' });
  const { timeout } = await json(...put('timeout', { type: 'LIFETIME', expiryTime: '2099-01-01T02:00:00.000+0200' }));
  expect(timeout.expiryTime).toBe('2099-01-01T00:00:00.000+0000');
  expect(await outcome(...put('timeout', { type: 'LIFETIME', expiryTime: 'soon' }))).toBe('400 BAD_BODY_FIELD');
  expect(await outcome(...put('state', 'FINISHED'))).toBe('400 STATE_NOT_SETTABLE');
  expect(await outcome(...put('state', 'KILLED', 'bob'))).toBe('403 NOT_OWNER');
  expect(await json(...put('state', 'KILLED'))).toEqual({ state: 'KILLED' });
  expect(await outcome(...put('priority', 1))).toBe('400 ALREADY_FINISHED');
  expect((await json(app)).app).toMatchObject({ finalStatus: 'KILLED', allocatedMB: -1, trackingUI: 'History' });
});

test('a local resource is for the node to read, which names one that it cannot', async () => {
  const pipe = join(cluster.root, 'pipe');
  execFileSync('mkfifo', [pipe]);
  const naming = (resource) =>
    submission(
      { commands: { command: 'true' }, 'local-resources': resources({ f: { resource } }) },
      { 'max-app-attempts': 1 },
    );
  const body = await naming(`file://${pipe}`);
  expect(await outcome('POST /apps', { user: 'alice', body })).toBe('202');
  await expect
    .poll(async () => (await json(`/apps/${body['application-id']}`)).app)
    .toMatchObject({
      state: 'FAILED',
      diagnostics: expect.stringContaining(`"${pipe}" is not a regular file`),
    });
  for (const [url, code] of [
    ['hdfs:///a.jar', 'RESOURCE_NOT_A_FILE_URL'],
    ['file:///a%00b', 'BAD_REQUEST'],
  ])
    expect(await outcome('POST /apps', { user: 'alice', body: await naming(url) })).toBe(`400 ${code}`);
});

test.each([
  [{ queue: 'nowhere' }, '400 UNKNOWN_QUEUE'],
  [{ 'unmanaged-AM': true }, '400 SUBMISSION_FIELD_UNSUPPORTED'],
  [{ 'application-id': 'application_1_0001' }, '400 ID_NOT_ISSUED'],
  [{ 'am-container-spec': { commands: { command: 'true' }, environment: { A: 'b' } } }, '400 BAD_BODY_FIELD'],
])('a submission with %j is refused', async (more, expected) => {
  const body = await submission({ commands: { command: 'true' } }, more);
  expect(await outcome('POST /apps', { user: 'alice', body })).toBe(expected);
});
