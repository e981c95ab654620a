// Text that looks like shell syntax, terminal escapes, markup or a path goes in everywhere, and comes out as text.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseXml } from '@rgrove/parse-xml';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { MasterClient } from '../../client/master/master-client.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { API_PREFIX } from '../../lib/dashboard/api.ts';
import { formatAttemptId } from '../../lib/ids.ts';
import { AllocatorDefinition, JobOutcome } from '../../lib/protocol/messages.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { mutationsOf, oddWord, SEED, SLIP } from '../properties/inputs.ts';
import { TestCluster } from './harness.ts';

// If a shell ever runs it, a file named RAN appears. If its line break is ever kept, a line begins with FORGED.
const NAME = `'"$(touch RAN)\`touch RAN\`;\x1b[2J\x9b31m\u202e\r<b>&]]>\nFORGED`;
const TEXT = `../../${NAME}`;

// A queue's name may hold anything but dots, commas and control characters.
const QUEUE = `/'"\\$(touch RAN)}<b>`;

const cluster = new TestCluster({ 'cluster.yaml': 'nodes:\n  - { name: n1 }\n  - { name: n2 }\n' });
afterAll(() => cluster.stop());

function expectInert(output) {
  expect(output).not.toMatch(/[^\P{Cc}\n\t]|[\u202a-\u202e]/u);
  expect(output).not.toMatch(/^FORGED/m);
}

const request = (path, { headers, ...options } = {}) =>
  fetch(cluster.file.web + path, {
    redirect: 'manual',
    headers: { authorization: `Bearer ${cluster.file.token}`, 'content-type': 'application/json', ...headers },
    ...options,
  });

let [id, task, followed] = [];
beforeAll(async () => {
  const [health, seen, sent] = ['health', 'seen', 'sent'].map((name) => join(cluster.root, name));
  writeFileSync(sent, TEXT);
  // Only the first node to ask is ill.
  writeFileSync(
    health,
    `#!/bin/sh\nmkdir ${health}.$PPID ${health}.ill && touch ${health}.$PPID/ill\n[ -e ${health}.$PPID/ill ] && printf 'ERROR ' && cat ${sent}\nexit 0\n`,
  );
  chmodSync(health, 0o755);
  await cluster.open(undefined, {
    'yarn.nodemanager.health-checker.script.path': health,
    'yarn.scheduler.capacity.root.queues': `default,${QUEUE}`,
    'yarn.scheduler.capacity.root.default.capacity': '50',
    [`yarn.scheduler.capacity.root.${QUEUE}.capacity`]: '50',
  });
  const command = 'cat -- "$FILE" >"$SEEN"; printf %s "$VALUE" | tee -a "$SEEN" >&2; : >"$LOG_DIRS/$FILE"; exit 3';
  const variables = [`VALUE=${TEXT}`, `FILE=${NAME}`, `SEEN=${seen}`];
  followed = await cluster.heddle(
    ...['shell', '-shell_command', command, '-shell_env', ...variables, '-files', `${sent}#${NAME}`],
    ...['-appname', TEXT, '-application_tags', TEXT, '-attempts', '1', '-user', 'ann$', '-queue', QUEUE],
  );
  [id] = /application_\d+_\d+/.exec(followed.stderr) ?? expect.fail(followed.stderr);
  task = (await cluster.json('container', '-list', id)).find(({ isAppMaster }) => !isAppMaster);
});

test('a task gets its variables and files exactly as they were given', () => {
  expect(readFileSync(join(cluster.root, 'seen'), 'utf8')).toBe(TEXT + TEXT);
  // A task's own output is copied byte for byte. What Heddle says about it is not.
  expect(followed.stderr).toContain(TEXT);
  expectInert(followed.stderr.replace(TEXT, ''));
});

test('reports show the text, escaped', async () => {
  const { nodes } = await cluster.client.cluster.listNodes();
  const ill = nodes.find(({ state }) => state === 'UNHEALTHY').description.name;
  const commands = [
    ['application', '-list', '-appStates', 'ALL', '-appTags', TEXT],
    ['application', '-status', id],
    ['application', '-status', id, '--json'],
    ['explain', id],
    ['node', '-status', ill],
    ['logs', '-containerId', task.id, '-show_container_log_info'],
  ];
  for (const output of await Promise.all(commands.map((args) => cluster.succeed(...args)))) {
    expect(output).toMatch(/\\u001b\[2J\\u009b/i);
    expectInert(output);
  }
});

test("an AppMaster's address and last words are shown as text, and never followed", async () => {
  const { client } = cluster;
  const tokenFile = join(cluster.root, 'token');
  const command = `printf %s "$HEDDLE_TOKEN" >${tokenFile}; exec sleep 60`;
  const { id } = await client.submit({ name: 'own', type: TEXT, masterSpec: { command }, maxAttempts: 1 });
  await expect.poll(() => existsSync(tokenFile) && readFileSync(tokenFile, 'utf8')).toBeTruthy();
  const channel = new RpcChannel('ResourceManager', cluster.file.rpc);
  const { allocate } = channel.stub(AllocatorDefinition, readFileSync(tokenFile, 'utf8'));
  const handler = {
    registered: () => master.finish(JobOutcome.create({ status: 'FAILED', diagnostics: TEXT })),
    news() {},
    interrupted() {},
    ended() {},
  };
  const endpoint = { host: TEXT, trackingUrl: `javascript:${TEXT}` };
  const master = new MasterClient(
    formatAttemptId({ applicationId: id, attempt: 1 }),
    allocate,
    systemClock,
    handler,
    endpoint,
  );
  onTestFinished(() => {
    master.close();
    channel.close();
  });
  master.connect();
  const report = () => client.applications.getApplication({ applicationId: id });
  await expect.poll(async () => (await report()).finalStatus).toBe('FAILED');
  for (const output of await Promise.all([
    cluster.succeed('app', '-status', id),
    cluster.succeed('applicationattempt', '-list', id),
  ])) {
    expect(output).toContain('javascript:../../');
    expectInert(output);
  }
  expect((await request(`/proxy/${id}/`)).headers.get('location')).toBe(`/cluster/app/${id}`);
  const { app } = await (await request(`/ws/v1/cluster/apps/${id}`)).json();
  expect(app.trackingUrl).toBe(`${cluster.file.web}/proxy/${id}/`);
});

test('where only a name will do, the text is refused, and quoted', async () => {
  const { client } = cluster;
  const job = shellSubmission({ command: 'true' }, new Configuration());
  const calls = [
    () => client.submit({ ...job, user: TEXT }),
    () => client.submit({ ...job, queue: TEXT }),
    () => client.submit({ ...job, labelExpression: TEXT }),
    () => client.submit({ ...job, job: { ...job.job, files: [{ name: TEXT, sha256: '0'.repeat(64), bytes: 0 }] } }),
    () => client.applications.getApplication({ applicationId: TEXT }),
    () => client.applications.getContainer({ containerId: TEXT }),
    () => client.admin.replaceLabelsOnNodes({ labels: { n1: TEXT } }),
    () => client.admin.replaceLabelsOnNodes({ labels: { [TEXT]: '' } }),
    () => client.admin.updateNodeResource({ node: TEXT }),
    () => client.admin.changeNodeAttributes({ operation: 'ADD', attributes: [{ node: 'n1', name: TEXT, value: 'a' }] }),
    () => client.admin.changeNodeAttributes({ operation: 'ADD', attributes: [{ node: 'n1', name: 'a', value: TEXT }] }),
  ];
  for (const call of calls) {
    const { reason } = await call().then(
      () => expect.fail(`${call} was accepted`),
      (error) => error,
    );
    expect(reason.code).not.toBe('INTERNAL_ERROR');
    expectInert(reason.message);
  }
  const commands = [
    ['rmadmin', '-addToClusterNodeLabels', TEXT],
    ['shell', '-shell_command', 'true', '-shell_env', `${TEXT}=1`],
    ['shell', '-shell_script', TEXT],
    ['streaming', '-input', TEXT, '-output', 'out'],
    ['node', `-x${TEXT}`],
  ];
  for (const { status, stdout, stderr } of await Promise.all(commands.map((args) => cluster.heddle(...args)))) {
    expect(status).toBeGreaterThan(0);
    expectInert(stdout + stderr);
  }
});

test('REST returns the text whole in JSON, and well formed in XML', async () => {
  const path = `/ws/v1/cluster/apps/${id}`;
  expect((await (await request(path)).json()).app.name).toBe(TEXT);
  const xml = await (await request(path, { headers: { accept: 'application/xml' } })).text();
  const name = parseXml(xml).root.children.find((element) => element.name === 'name');
  expect(name.text).toBe(TEXT.replace('\x1b', '\ufffd'));
  for (const forward of ['/proxy/', '/cluster/container/']) {
    const { status, headers } = await request(forward + encodeURIComponent('//a\r\nforged: 1'));
    expect([status >= 400 && status < 500, headers.get('location'), headers.get('forged')]).toEqual([true, null, null]);
  }
  const queues = await request('/ws/v1/cluster/scheduler', { headers: { accept: 'application/xml' } });
  expect(parseXml(await queues.text()).root.text).toContain(QUEUE);
  expect(await (await request('/metrics')).text()).toContain(`queue=${JSON.stringify(`root.${QUEUE}`)}`);
});

const SUBMISSION = `{"application-id":"application_1_0001","application-name":"n","queue":"absent","priority":1,
"application-tags":{"tag":["t"]},"max-app-attempts":1,"resource":{"memory":512,"vCores":1},
"am-container-spec":{"commands":{"command":"true"},"environment":{"entry":[{"key":"A","value":"b"}]}}}`;

test.each([
  ['GET', '/ws/v1/cluster/apps', 'states=NEW,FAILED&limit=5&startedTimeBegin=1&queue=default&deSelects=timeouts'],
  ['GET', '/ws/v1/cluster/appstatistics', 'states=running&applicationTypes=yarn'],
  ['GET', '/ws/v1/cluster/nodes', 'states=running,lost'],
  ['GET', `${API_PREFIX}/apps`, 'q=a&queue=default&user=ann&limit=5'],
  ['POST', '/ws/v1/cluster/apps', SUBMISSION],
  ['POST', '/ws/v1/cluster/add-node-labels', '{"nodeLabelInfo":[{"name":"X","exclusivity":"false"}]}'],
  ['PUT', '/ws/v1/cluster/apps/ID/priority', '{"priority":1}'],
  [
    'PUT',
    '/ws/v1/cluster/apps/ID/timeout',
    '{"timeout":{"type":"LIFETIME","expiryTime":"2030-01-01T00:00:00.000+0000"}}',
  ],
])('%s %s answers or refuses whatever it is sent', async (method, path, example) => {
  const isAnswered = fc.asyncProperty(
    fc.oneof({ weight: 9, arbitrary: mutationsOf([example]) }, oddWord),
    async (text) => {
      const reply = await (method === 'GET'
        ? request(`${path}?${text}`)
        : request(path.replace('ID', id), { method, body: text }));
      const body = await reply.text();
      expect(reply.status, body).toBeLessThan(500);
      expect(body).not.toMatch(SLIP);
    },
  );
  await fc.assert(isAnswered, { seed: SEED, numRuns: 40 });
});

test('what `heddle env` prints may be evaluated', async () => {
  const token = `'$(touch RAN)' "a" \`touch RAN\`\n;touch RAN`;
  cluster.write({ 'home/cluster.json': JSON.stringify({ ...cluster.file, token, web: `http://a\n${token}` }) });
  const { stdout } = await cluster.start(['env'], { HEDDLE_HOME: join(cluster.folder, 'home') }).result;
  const script = `${stdout}\nprintf %s "$HEDDLE_TOKEN"`;
  expect(execFileSync('bash', ['-c', script], { cwd: cluster.root, encoding: 'utf8' })).toBe(token);
});

test('no shell ran the text, no file is outside its folder, and no log was forged', async () => {
  await cluster.succeed('logs', '-applicationId', id, '-out', 'saved');
  const paths = readdirSync(cluster.root, { recursive: true });
  expect(paths.filter((path) => basename(path) === 'RAN')).toEqual([]);
  const strays = paths.filter((path) => path.includes('FORGED') && !path.includes(task.id));
  expect(strays.filter((path) => !path.includes('/usercache/ann$/filecache/'))).toEqual([]);
  expect(paths.filter((path) => /^saved\/.*\//.test(path))).toHaveLength(2);
  const logs = paths.filter((path) => /(\.log|\/syslog)$/.test(path));
  const text = logs.map((path) => readFileSync(join(cluster.root, path), 'utf8')).join('');
  expect(text).toContain('FORGED');
  expectInert(text);
});
