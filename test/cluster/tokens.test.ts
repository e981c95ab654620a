import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { commandOf } from '../../chaos/processes.ts';
import { HeddleClient } from '../../client/client.ts';
import { claimsOf } from '../../lib/auth/tokens.ts';
import { API_PREFIX } from '../../lib/dashboard/api.ts';
import { readCredentials } from '../../lib/system/credentials.ts';
import { startCount } from './gated-count.ts';
import { all, startTestCluster, type TestCluster } from './harness.ts';
import { holdingCommand, nodeNamed } from './holding-jobs.ts';

let cluster: TestCluster;
let directory: string;
beforeAll(async () => {
  cluster = await startTestCluster({ files: { 'cluster.yaml': 'labels: { X: exclusive }\nnodes: [{ name: n1 }]' } });
  const [folder] = readdirSync(join(cluster.home, 'clusters'));
  directory = join(cluster.home, 'clusters', folder);
});
afterAll(() => cluster?.stop());

function clientWith(token = cluster.file.token) {
  const client = new HeddleClient({ address: cluster.file.rpc, token });
  onTestFinished(() => client.close());
  return client;
}

const codeOf = (call) =>
  call.then(
    () => 'good',
    (error) => error.reason.code,
  );
const check = (token) => codeOf(clientWith(token).cluster.getCluster());
const issue = (request) => clientWith().tokens.issue(request);
const get = (url, token = cluster.file.token) => fetch(url, { headers: { authorization: `Bearer ${token}` } });

function startNode(name, token, label = '') {
  const settings = {
    'yarn.resourcemanager.address': cluster.file.rpc,
    'heddle.nodemanager.name': name,
    'yarn.nodemanager.address': '127.0.0.1:0',
    'yarn.nodemanager.webapp.address': '127.0.0.1:0',
    'yarn.nodemanager.node-labels.provider.configured-node-partition': label,
  };
  const flags = Object.entries(settings).map(([key, value]) => `-D${key}=${value}`);
  return cluster.start(['nodemanager', ...flags], { HEDDLE_TOKEN: token, HEDDLE_HOME: join(cluster.root, name) });
}

const untilNode = (name, state) =>
  expect.poll(() => nodeNamed({ client: clientWith() }, name)).toMatchObject({ state });

test('a user acts only as herself, and revoking her token ends her open streams', async () => {
  const token = (await cluster.succeed('token', 'issue', 'ada', '--groups', 'a, b', '--expires', '1h')).trim();
  expect(claimsOf(token)).toMatchObject({ user: 'ada', groups: ['a', 'b'], role: 'user' });
  const ada = clientWith(token);
  expect(await codeOf(ada.applications.submit({ masterSpec: { command: 'true' }, user: 'bob' }))).toBe('NOT_OWNER');
  const { id } = await ada.applications.submit({ masterSpec: { command: holdingCommand(cluster).command } });
  const watch = ada.applications.watch({ applicationId: id });
  await watch.next();
  const feed = await get(`${cluster.file.web}${API_PREFIX}/live?watch=summary`, token);
  expect(feed.status).toBe(200);

  const ends = [codeOf(all(watch)), feed.text().catch(() => 'cut')];
  expect(await cluster.succeed('token', 'revoke', token)).toMatch(/^Revoked the user token \w+ for ada/);
  expect(await Promise.all(ends)).toEqual(['TOKEN_REVOKED', 'cut']);
  expect(await check(token)).toBe('TOKEN_REVOKED');
  expect(await cluster.succeed('token', 'list')).toMatch(/revoked +user +ada +a,b/);
  await clientWith().applications.kill({ applicationId: id });
});

test("a MapReduce job's lists admit users and groups, and a followed log ends with its reader's token", async () => {
  const [owner, viewer, modifier] = await Promise.all(
    [{ name: 'olga' }, { name: 'vic', groups: ['audit'] }, { name: 'max' }].map(issue),
  );
  cluster.environment.HEDDLE_TOKEN = owner.token;
  const job = await startCount(cluster, {
    maps: 1,
    first: holdingCommand(cluster).command,
    settings: { 'mapreduce.job.acl-view-job': ' audit', 'mapreduce.job.acl-modify-job': 'max' },
  });
  cluster.environment.HEDDLE_TOKEN = undefined;
  const application = { applicationId: job.id };
  const master = async () => (await all(clientWith().applications.listContainers(application)))[0];
  await expect.poll(master).toMatchObject({ state: 'RUNNING' });
  const log = `${cluster.file.web}${API_PREFIX}/containers/${(await master()).id}/logs/stdout?follow=true`;

  const brief = await issue({ name: 'vic', groups: ['audit'], lifetimeMs: 2000 });
  const replies = await Promise.all([brief, viewer, modifier].map(({ token }) => get(log, token)));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 403]);
  const [expiring, revoked] = replies.map((reply) => reply.text().catch(() => 'cut'));
  expect(await codeOf(clientWith(viewer.token).applications.kill(application))).toBe('NOT_OWNER');
  expect(await Promise.race([expiring, revoked.then(() => 'the good one ended')])).toBe('cut');
  await clientWith().tokens.revoke({ id: viewer.record.id });
  expect(await revoked).toBe('cut');
  expect(await master()).toMatchObject({ state: 'RUNNING' });
  expect(await clientWith(modifier.token).applications.kill(application)).toMatchObject({ mayView: false });
  expect(await clientWith().waitFor(job.id)).toMatchObject({ user: 'olga', state: 'KILLED' });
});

test("a node's token gives only its own name, labels and files, until it is revoked", async () => {
  const { token, record } = await issue({ role: 'node', name: 'far', labels: ['X'] });
  const plain = await issue({ role: 'node', name: 'plain' });
  const refused = await Promise.all([startNode('other', token).result, startNode('plain', plain.token, 'X').result]);
  expect(refused[0].stderr).toContain('speaks for');
  expect(refused[1].stderr).toContain('lets it claim no label');

  cluster.write({ 'data.txt': 'private' });
  const flags = ['-files', join(cluster.folder, 'data.txt'), '--detach'];
  const { command, release } = holdingCommand(cluster);
  const applicationId = (await cluster.succeed('shell', '-shell_command', command, ...flags)).trim();
  const admin = clientWith();
  const { job } = await admin.applications.getSubmission({ applicationId });
  const file = { ...job.files[0], user: claimsOf(admin.token).user };
  const fetchAs = (bearer, wanted = file) => codeOf(all(clientWith(bearer).files.fetch({ file: wanted })));
  const near = (await issue({ role: 'node', name: 'n1' })).token;
  expect([await fetchAs(near), await fetchAs(token), await fetchAs(near, { ...file, user: 'bob' })]).toEqual([
    'good',
    'FILE_NOT_FOR_NODE',
    'FILE_NOT_FOR_NODE',
  ]);
  release();
  await admin.waitFor(applicationId);
  await expect.poll(() => fetchAs(near)).toBe('FILE_NOT_FOR_NODE');

  const far = startNode('far', token, 'X');
  await untilNode('far', 'RUNNING');
  await admin.tokens.revoke({ id: record.id });
  await untilNode('far', 'LOST');
  expect((await far.result).stderr).toContain('was revoked');
});

/** Any token, whoever has it: each identifier is the base64 of JSON that begins with `user`. */
const TOKENS = /eyJ1c2VyIjo[\w-]+\.[\w-]{43}/g;
const tokensIn = (text) => text.match(TOKENS) ?? [];

function filesUnder(root) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

function textOf(path) {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

test('`join` issues a token for one named node, and prints what gives it its label and size', async () => {
  expect(await cluster.heddle('join')).toMatchObject({ status: 255, stderr: expect.stringContaining('--node NAME') });
  const flags = '--node gpubox --label gpu --resources memory-mb=2Gi,gpu=2 --expires 1d'.split(' ');
  const { command, tokenId } = await cluster.json('join', ...flags);
  expect(command).toMatch(/name=gpubox.*partition=gpu.*resource\.memory-mb=2048.*resource-type\.gpu=2/);
  const record = (await cluster.client.tokens.list()).tokens.find(({ id }) => id === tokenId);
  expect(record).toMatchObject({ name: 'gpubox', labels: ['gpu'], expiresMs: record.issuedMs + 86_400_000 });
  expect((await cluster.client.cluster.getCluster()).labels).toContainEqual({ name: 'gpu', exclusive: true });
});

test('a job runs through a rotation with no secret in sight, and then the old key dies', async () => {
  const old = { admin: cluster.file.token, user: (await issue({ name: 'bob' })).token };
  const nodeToken = (await issue({ role: 'node', name: 'kept', labels: ['X'] })).token;
  const kept = startNode('kept', nodeToken, 'X');
  const { command, release } = holdingCommand(cluster);
  cluster.environment.HEDDLE_TOKEN = old.admin;
  const job = await startCount(cluster, { maps: 1, first: `env > $JOB/env; cp $JOB/env /dev/stderr; (${command})` });
  cluster.environment.HEDDLE_TOKEN = undefined;
  await expect.poll(() => textOf(join(job.folder, 'env'))).toContain('NM_HOST');
  await untilNode('kept', 'RUNNING');

  const rolesIn = (text) => [...new Set(tokensIn(text).map((token) => claimsOf(token).role))].join();
  const processes = cluster.processes().map((pid) => ({
    command: commandOf(pid).join(' '),
    roles: rolesIn(textOf(`/proc/${pid}/environ`)),
    container: /CONTAINER_ID=\w+_(\d+)/.exec(textOf(`/proc/${pid}/environ`))?.[1],
  }));
  expect(processes.flatMap(({ command }) => tokensIn(command))).toEqual([]);
  const rolesOf = (wanted) => [...new Set(processes.filter(wanted).flatMap(({ roles }) => roles || []))];
  expect(rolesOf(({ container }) => container === '000001')).toEqual(['master']);
  expect(rolesOf(({ container }) => container > '000001')).toEqual(['task']);
  // Only the two that this test gave a token to.
  expect(rolesOf(({ container, command }) => !container && !/ (streaming|nodemanager -D)/.test(command))).toEqual([]);

  expect(await cluster.succeed('token', 'rotate')).toContain(job.id);
  expect([await check(old.admin), await check(old.user), await check()]).toEqual(['good', 'good', 'good']);
  expect(await codeOf(clientWith(old.admin).tokens.issue({ name: 'eve' }))).toBe('KEY_ROTATED');
  expect((await cluster.heddle('token', 'retire')).stderr).toContain(`still used by 1 application (${job.id}).`);

  const { applications, cluster: view, overview, tokens } = clientWith();
  const application = { applicationId: job.id };
  const { httpAddress } = (await nodeNamed({ client: clientWith() }, 'n1')).description;
  const pages = [
    ...['apps', 'nodes', `apps/${job.id}/appattempts`].map((path) => `${cluster.file.web}/ws/v1/cluster/${path}`),
    ...['ws/v1/node/containers', 'ws/v1/node/info', 'metrics'].map((path) => `http://${httpAddress}/${path}`),
  ];
  const replies = await Promise.all([
    applications.getSubmission(application),
    applications.getApplication(application),
    all(applications.listContainers(application)),
    all(applications.listEvents(application)),
    view.listNodes(),
    overview.getNodeDetail({ node: 'n1' }),
    tokens.list(),
    ...pages.map(async (url) => {
      const reply = await get(url);
      expect(reply.status, url).toBe(200);
      return reply.text();
    }),
  ]);
  release();
  await job.succeeds();
  expect((await job.containers()).map(({ isAppMaster, exitStatus }) => isAppMaster || exitStatus)).toEqual([
    true,
    0,
    0,
    0,
  ]);

  const logs = filesUnder(directory).filter((path) => /\.log$|\/(stdout|stderr|syslog)$/.test(path));
  expect(logs.length).toBeGreaterThan(8);
  const seen = [JSON.stringify(replies), kept.output.stdout, kept.output.stderr, ...logs.map(textOf)].join('\n');
  // The mapper printed its whole environment.
  expect(seen).not.toContain('FastifyWarning');
  expect([seen.includes('NM_HOST=n1'), tokensIn(seen)]).toEqual([true, []]);
  const { secret, keys } = readCredentials(join(directory, 'resourcemanager'));
  for (const key of [secret, keys.newest.key, keys.forNode('n1').newest.key])
    for (const encoding of ['hex', 'base64', 'base64url'])
      expect(seen).not.toContain(Buffer.from(key).toString(encoding));

  expect(await cluster.succeed('token', 'retire')).toContain('for bob');
  expect([await check(old.admin), await check(old.user), await check()]).toEqual([
    'KEY_RETIRED',
    'KEY_RETIRED',
    'good',
  ]);
  kept.child.kill('SIGTERM');
  await untilNode('kept', 'SHUTDOWN');
  await kept.result;
  startNode('kept', nodeToken, 'X');
  await untilNode('kept', 'RUNNING');
  cluster.crash('resourcemanager');
  await cluster.succeed('up', cluster.folder, '--detach');
  expect([await check(old.admin), await check()]).toEqual(['KEY_RETIRED', 'good']);
  expect(
    await cluster.succeed('shell', '-files', join(cluster.folder, 'data.txt'), '-shell_command', 'cat data.txt'),
  ).toContain('private');
}, 90_000);
