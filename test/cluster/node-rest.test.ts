import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { startTestCluster, type TestCluster } from './harness.ts';

let cluster: TestCluster;
let web: string;
let applicationId: string;
let task: { id: string; containerLogsLink: string };
let logs: string;

const get = (path, headers = {}) => fetch(web + path, { headers, redirect: 'manual' });
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const asAdmin = (path) => get(path, bearer(cluster.file.token));
const json = async (path) => (await asAdmin(`/ws/v1/node${path}`)).json();
const contentsOf = async (response) => /LogContents:\n(.*?)\nEnd of LogType/s.exec(await response.text())?.[1];

beforeAll(async () => {
  cluster = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: n1, memory: 4096, vcores: 4 }]' },
    settings: { 'heddle.security.trust-user-name': 'true' },
  });
  const job = shellSubmission({ command: 'printf "<b>0123456789"; sleep 300' }, Configuration.of({}));
  applicationId = (await cluster.client.submit({ ...job, user: 'alice' })).id;
  web = `http://${(await cluster.client.cluster.listNodes()).nodes[0].description.httpAddress}`;
  await vi.waitFor(
    async () => {
      task = (await json('/containers')).containers.container[1];
      logs = `/ws/v1/node/containers/${task.id}/logs`;
      expect(await contentsOf(await asAdmin(`${logs}/stdout`))).toBe('<b>0123456789');
    },
    { timeout: 30_000 },
  );
});
afterAll(() => cluster?.stop());

test('a node tells its capacity, applications and containers', async () => {
  const capacity = { totalPmemAllocatedContainersMB: 4096, totalVCoresAllocatedContainers: 4 };
  for (const path of ['', '/', '/info'])
    expect((await json(path)).nodeInfo).toMatchObject({ ...capacity, nodeHealthy: true });
  const app = { id: applicationId, state: 'RUNNING', user: 'alice', containerids: [expect.any(String), task.id] };
  expect(await json('/apps?state=RUNNING&user=alice')).toEqual({ apps: { app: [app] } });
  expect(await json(`/apps/${applicationId}`)).toEqual({ app });
  for (const filter of ['user=bob', 'state=FINISHED']) expect(await json(`/apps?${filter}`)).toEqual({ apps: {} });
  const { container } = await json(`/containers/${task.id}`);
  expect(container).toMatchObject({ state: 'RUNNING', exitCode: -1000, user: 'alice', totalMemoryNeededMB: 1024 });
  expect(container.containerLogFiles).toContain('stdout');
});

test('logs are listed, and read whole, from the start or from the end', async () => {
  const { containerLogsInfo } = await json(`/containers/${task.id}/logs`);
  expect(containerLogsInfo.containerLogInfo).toContainEqual(
    expect.objectContaining({ fileName: 'stdout', fileSize: '13' }),
  );
  const cuts = { 5: '<b>01', '-4': '6789', '-99': '<b>0123456789', 0: '' };
  for (const [size, text] of Object.entries(cuts))
    expect(await contentsOf(await asAdmin(`/ws/v1/node/containerlogs/${task.id}/stdout?size=${size}`))).toBe(text);
});

test("a container's link gives every log as plain text, and sends a browser to the dashboard", async () => {
  const path = task.containerLogsLink.replace(web, '');
  const response = await asAdmin(path);
  expect(response.headers.get('content-type')).toMatch(/^text\/plain/);
  expect(await response.text()).toMatch(/LogType:stderr\n.*LogType:stdout\n.*<b>0123456789\nEnd of LogType:stdout/s);
  expect(await contentsOf(await asAdmin(`${path}/stdout?size=-2`))).toBe('89');
  // As Spark links to them.
  const tails = { '-4096': '<b>0123456789', '-3': '789', 9: '6789' };
  for (const [start, text] of Object.entries(tails))
    expect(await contentsOf(await asAdmin(`${path}/stdout?start=${start}`))).toBe(text);
  const visit = await get(path, { accept: 'text/html' });
  expect(visit.headers.get('location')).toBe(`${cluster.file.web}/cluster/container/${task.id}`);
});

test('logs are only for the owner or an admin', async () => {
  for (const path of [logs, `${logs}/stdout`, `/node/containerlogs/${task.id}/alice`]) {
    const replies = [get(path), get(path, bearer('a.b')), get(`${path}?user.name=bob`), get(`${path}?user.name=alice`)];
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([401, 401, 403, 200]);
  }
  const { container } = await (await get(`/ws/v1/node/containers/${task.id}`)).json();
  expect(Object.keys(container)).toContain('state');
  expect(Object.keys(container)).not.toContain('containerLogFiles');
});

test("a claimed name's cookie stands for it", async () => {
  const [cookie] = (await get('/ws/v1/node/info?user.name=alice')).headers.get('set-cookie').split(';');
  expect((await get(`${logs}/stdout`, { cookie })).status).toBe(200);
});

test.each([
  ['/apps/nonsense', 400],
  ['/apps?state=nonsense', 400],
  ['/apps?user=', 400],
  ['/apps/application_1_0009', 404],
  ['/containers/nonsense', 400],
  ['/containers/container_1_0009_01_000001', 404],
  ['/containers/container_1_0009_01_000001/logs', 404],
  ['/containers/TASK/logs/stdout?size=big', 400],
  ['/containers/TASK/logs/absent', 404],
  ['/containers/TASK/logs/..%2Fstdout', 404],
])('%s gives %i', async (path, status) => {
  expect((await asAdmin(`/ws/v1/node${path.replace('TASK', task.id)}`)).status).toBe(status);
});

test("a finished application's logs stay its owner's", async () => {
  await cluster.client.applications.kill({ applicationId });
  const finished = { app: { id: applicationId, state: 'FINISHED', user: 'alice' } };
  await expect.poll(() => json(`/apps/${applicationId}`)).toEqual(finished);
  expect(await contentsOf(await get(`${logs}/stdout?user.name=alice`))).toBe('<b>0123456789');
  expect((await get(`${logs}/stdout?user.name=bob`)).status).toBe(403);
});

test('with anonymous reads and trusted names off, a node answers only to a token', async () => {
  const closed = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: n1 }]' },
    settings: { 'heddle.security.anonymous-read': 'false' },
  });
  onTestFinished(() => closed.stop());
  const info = `http://${(await closed.client.cluster.listNodes()).nodes[0].description.httpAddress}/ws/v1/node/info`;
  const withToken = (token) => fetch(info, { headers: bearer(token) });
  const replies = [
    fetch(info),
    fetch(`${info}?user.name=alice`),
    withToken(cluster.file.token),
    withToken(closed.file.token),
  ];
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([401, 401, 401, 200]);
});
