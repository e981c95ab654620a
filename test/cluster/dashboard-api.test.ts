import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { issueToken } from '../../lib/auth/tokens.ts';
import { withTiles } from '../../lib/dashboard/api.ts';
import { readSecret } from '../../lib/system/credentials.ts';
import { startTestCluster, type TestCluster } from './harness.ts';

const NODES = `nodes:
  - { name: fast, memory: 4096, vcores: 4, disks: [SSD, DISK] }
  - { name: slow, memory: 4096, vcores: 4, disks: [DISK] }
`;

let cluster: TestCluster;
beforeAll(async () => {
  const settings = { 'heddle.security.anonymous-read': 'true' };
  cluster = await startTestCluster({ files: { 'cluster.yaml': NODES }, settings });
});
afterAll(() => cluster?.stop());

const stateDirectory = () =>
  join(cluster.home, 'clusters', readdirSync(join(cluster.home, 'clusters'))[0], 'resourcemanager');

const tokenOf = (user, more = {}) =>
  issueToken(readSecret(stateDirectory()), { user, groups: [], role: 'user', ...more });

/** As the admin, unless `token` says otherwise; '' is nobody. */
function call(path, { token = cluster.file.token, body, ...options } = {}) {
  return fetch(`${cluster.file.web}/ws/v1/heddle${path}`, {
    method: body === undefined ? 'GET' : 'POST',
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
    ...options,
  });
}

const json = async (path, options) => (await call(path, options)).json();

async function refusal(path, options) {
  const response = await call(path, options);
  const { code, message } = (await response.json()).error;
  return `${response.status} ${code}: ${message}`;
}

/** Reads a streamed answer as it comes. */
async function open(path, options) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const response = await call(path, { ...options, signal: stop.signal });
  const stream = { response, text: '', ending: undefined };
  (async () => {
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) stream.text += piece;
  })().then(
    () => Object.assign(stream, { ending: 'whole' }),
    () => Object.assign(stream, { ending: 'cut' }),
  );
  function all(name) {
    const found = [];
    for (const [, event, data] of stream.text.matchAll(/event: (\w+)\ndata: (.*)\n\n/g)) {
      if (event === name) found.push(JSON.parse(data));
      if (event === 'tiles' && name === 'layout') found.push(withTiles(found.at(-1), JSON.parse(data)));
    }
    return found;
  }
  return Object.assign(stream, { all, last: (name) => all(name).at(-1) });
}

test('a job is submitted, seen on its node, followed and killed', async () => {
  const live = await open('/live?watch=summary,layout,queues,history,apps&q=SCRIPT%20ann');
  const gate = `${cluster.root}/gate`;
  const job = {
    name: '<script>\n\nevent: x',
    command: `echo "$WORD"; until [ -e ${gate} ]; do sleep 0.05; done; echo two; sleep 60`,
    environment: { WORD: 'één' },
    configuration: { 'mapreduce.job.local-storage-type': 'SSD', 'mapreduce.job.ensure-local-storage-type': 'true' },
    requestId: 'once',
  };
  const token = tokenOf('ann');
  const submitted = await call('/jobs', { token, body: `\uFEFF${JSON.stringify(job)}\r\n` });
  expect(submitted.status).toBe(201);
  const { id } = await submitted.json();
  for (const body of [job, Buffer.from(`\uFEFF${JSON.stringify(job)}`, 'utf16le')])
    expect(await json('/jobs', { token, body })).toMatchObject({ id, user: 'ann' });

  const one = await open(`/live?watch=app&app=${id}`);
  const tasks = () => one.all('app').flatMap(({ containers }) => containers.filter((each) => !each.isAppMaster));
  await expect.poll(() => tasks().at(-1)).toMatchObject({ state: 'RUNNING', node: 'fast' });
  await expect.poll(() => live.last('apps')).toMatchObject({ applications: [{ name: job.name, state: 'RUNNING' }] });
  await expect
    .poll(() => live.last('layout').nodes.find(({ name }) => name === 'fast'))
    .toMatchObject({
      slices: [{ queue: 0, containers: 2, masters: 1, memoryMb: 2048 }],
      storage: [
        { type: 'SSD', directories: 1, containers: 2 },
        { type: 'DISK', containers: 0 },
      ],
    });
  await expect
    .poll(() => live.last('summary'))
    .toMatchObject({ containers: 2, partitions: [{ nodes: 2, total: { memoryMb: 8192 }, used: { memoryMb: 2048 } }] });
  expect((await json('/nodes/fast')).containers).toMatchObject([{ applicationId: id }, { queue: 'root.default' }]);

  const logs = `/containers/${tasks()[0].id}/logs`;
  await expect
    .poll(async () => (await json(logs, { token })).files)
    .toContainEqual(expect.objectContaining({ name: 'stdout', bytes: 6 }));
  const tail = await open(`${logs}/stdout?offset=-4&follow=true`, { token });
  expect(tail.response.headers.get('heddle-log-offset')).toBe('2');
  cluster.write({ [gate]: '' });
  await expect.poll(() => tail.text).toBe('én\ntwo\n');
  expect(await refusal(`${logs}/stdout`, { token: tokenOf('bob') })).toMatch(/^403 NOT_OWNER/);
  expect(await refusal(`${logs}/stdot`)).toMatch(/^404 NO_SUCH_LOG_FILE/);
  const usedOverTime = () => live.last('history').series.find(({ queue }) => queue === 'root.default')?.memoryMb.used;
  await expect.poll(usedOverTime).toContain(2048);

  expect(await refusal(`/apps/${id}/kill`, { token: tokenOf('bob'), body: '' })).toMatch(/^403 NOT_OWNER/);
  expect(await json(`/apps/${id}/kill`, { token, body: '' })).toMatchObject({ state: 'KILLED' });
  await expect.poll(() => tail.ending).toBe('whole');
  await expect.poll(() => one.last('app').application.state).toBe('KILLED');
  expect((await json(`/apps/${id}/events`)).events[0]).toMatchObject({ kind: 'MASTER_STARTED' });
  expect((await json(`/apps/${id}/containers`)).containers).toHaveLength(2);
});

test('a fault shows on its node, and as the reason beside a job that it holds up', async () => {
  const live = await open('/live?watch=layout,apps&waiting=true');
  const fast = () => live.last('layout')?.nodes.find(({ name }) => name === 'fast');
  await json('/nodes/fast/faults', { body: { kind: 'disk_full', disk: 'SSD' } });
  await expect.poll(fast).toMatchObject({ faults: [{ kind: 'DISK_FULL' }], storage: [{ outOfService: 1 }, {}] });
  expect(JSON.stringify(await json('/storage'))).toContain('DISK_FULL_BY_FAULT');

  const configuration = {
    'mapreduce.job.local-storage-type': 'SSD',
    'mapreduce.job.ensure-local-storage-type': 'true',
  };
  const { id } = await json('/jobs', { body: { command: 'true', name: 'held', configuration } });
  const cause = expect.objectContaining({ code: 'DIRECTORY_OUT_OF_SERVICE' });
  await expect.poll(() => live.last('apps').applications[0]?.reasons).toContainEqual(cause);
  expect((await json(`/apps/${id}/reasons`)).reasons).toContainEqual(cause);

  expect(await json('/nodes/fast/faults', { method: 'DELETE' })).toEqual({ faults: [] });
  await expect.poll(() => json(`/apps/${id}`)).toMatchObject({ finalStatus: 'SUCCEEDED' });
  await expect.poll(() => live.last('apps').matches).toBe(0);
});

test('applications are searched, filtered and paged, newest first', async () => {
  const token = tokenOf('pat');
  for (const name of ['Red one', 'red two', 'blue']) {
    const { id } = await json('/jobs', { token, body: { command: 'sleep 60', name } });
    await json(`/apps/${id}/kill`, { token, body: '' });
  }
  const found = async (query) => {
    const { applications, matches } = await json(`/apps?user=pat&${query}`);
    return [matches, ...applications.map(({ name }) => name)];
  };
  expect(await found('q=RED')).toEqual([2, 'red two', 'Red one']);
  expect(await found('q=one+red')).toEqual([1, 'Red one']);
  expect(await found('offset=1&limit=1')).toEqual([3, 'red two']);
  expect(await found('states=running,killed&queue=default&limit=1')).toEqual([3, 'blue']);
  expect(await found('states=RUNNING')).toEqual([0]);
  expect(await found('queue=root.def')).toEqual([0]);
});

test('each caller is told who they are, and may do only what their role may', async () => {
  expect(await json('/whoami', { token: '' })).toMatchObject({ signedIn: false, may: { submit: false } });
  const token = tokenOf('ann');
  expect(await json('/whoami', { token })).toMatchObject({ user: 'ann', may: { submit: true, changeFaults: false } });
  expect(await refusal('/jobs', { token: '', body: { command: 'true' } })).toMatch(/^401 NO_HTTP_TOKEN/);
  expect(await refusal('/nodes/fast/faults', { token, body: { kind: 'CRASH' } })).toMatch(/^403 ROLE_DENIED/);
  expect(await refusal('/live?watch=layout', { token: 'wrong' })).toMatch(/^401 BAD_TOKEN/);
  expect(await refusal('/live?watch=layout', { token: tokenOf('n', { role: 'node' }) })).toMatch(/^403/);

  const brief = await open('/live?watch=summary', { token: tokenOf('ann', { expiresMs: Date.now() + 1500 }) });
  expect(brief.response.status).toBe(200);
  await expect.poll(() => brief.ending).toBe('cut');
});

test('a topic that cannot be had is reported, and the others go on', async () => {
  const live = await open('/live?watch=app,node,summary&app=application_1_0001&node=fsat');
  const problems = () => live.all('problem').map(({ topic, error }) => `${topic} ${error.code}`);
  await expect.poll(() => problems().sort()).toEqual(['app UNKNOWN_APPLICATION', 'node UNKNOWN_NODE_NAME']);
  await expect.poll(() => live.last('summary')).toMatchObject({ nodes: { RUNNING: 2 } });
});

test.each([
  ['/jobs', '{"command":', /^400 .*body must be valid JSON/],
  ['/jobs', '[]', /^400 .*body must be a JSON object/],
  ['/jobs', { command: ' ' }, /^400 .*"command" must be the shell command/],
  ['/jobs', { comand: 'true' }, /^400 .*Did you mean "command"/],
  ['/jobs', { command: 'true', tasks: 0 }, /^400 .*"tasks" must be a whole number from 1/],
  ['/jobs', { command: 'true', queue: 'defualt' }, /^400 .*defualt/],
  ['/jobs', { command: 'true', queue: '${env.HOME}' }, /^400 .*env\.HOME/],
  [
    '/jobs',
    { command: 'true', configuration: { 'mapreduce.map.maxatempts': '2' } },
    /mean "mapreduce.map.maxattempts"/,
  ],
  ['/jobs', { command: 'true', tasks: 1e9 }, /^400 .*"tasks" must be a whole number from 1/],
  ['/jobs', { command: 'true', environment: { 'a b': '' } }, /^400 VARIABLE_UNSETTABLE/],
  ['/nodes/fast/faults', { kind: 'fire' }, /^400 .*"kind" must be one of TASKS_FAIL/],
  ['/nodes/nope/faults', { kind: 'CRASH' }, /^404 .*no node "nope"/],
  ['/nodes/nope', undefined, /^404 UNKNOWN_NODE_NAME/],
  ['/apps?states=DONE', undefined, /^400 .*"states" must be one of NEW/],
  ['/apps?limit=many', undefined, /^400 .*"limit" must be a whole number from 1 to 500/],
  ['/apps/12', undefined, /^400 MALFORMED_ID/],
  ['/live', undefined, /^400 .*"watch" must be any of summary/],
  ['/live?watch=app', undefined, /^400 .*"app" must be given/],
  ['/sumary', undefined, /^404 .*Did you mean "\/ws\/v1\/heddle\/summary"/],
])('%s with %j is refused with the cause', async (path, body, expected) => {
  expect(await refusal(path, { body })).toMatch(expected);
});

test("the page is at Hadoop's paths, for anyone, with all that it loads", async () => {
  const get = (path, headers) => fetch(cluster.file.web + path, { redirect: 'manual', headers });
  const front = await get('/');
  const page = await front.text();
  expect(front.headers.get('content-security-policy')).toContain("default-src 'self'");
  for (const path of ['/cluster', '/cluster/', '/cluster/apps/RUNNING', '/cluster/app/application_1_0001'])
    expect(await (await get(path)).text()).toBe(page);
  const assets = [...page.matchAll(/"(\/static\/[^"]+)"/g)].map(([, path]) => path);
  expect(assets).not.toEqual([]);
  for (const path of assets) {
    const { status, headers } = await get(path);
    expect([status, (await get(path, { 'if-none-match': headers.get('etag') })).status]).toEqual([200, 304]);
  }
  expect((await get('/static/..%2Fheddle.js')).status).toBe(404);

  const targetOf = async (path) => (await get(path)).headers.get('location');
  const target = '/cluster/app/application_1_0001';
  for (const path of [
    '/proxy/application_1_0001/',
    '/proxy/application_1_0001/jobs',
    '/cluster/appattempt/appattempt_1_0001_000001',
  ])
    expect(await targetOf(path)).toBe(target);
  const container = 'container_e01_1_0001_01_000002';
  expect(await targetOf(`/cluster/container/${container}`)).toBe(`${target}?container=${container}`);
  expect(await (await get('/clustre')).text()).toContain('Did you mean "/cluster"?');
});
