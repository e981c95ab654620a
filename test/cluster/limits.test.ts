// Real daemons with small heaps and low limits, called by hand so that nothing is retried or finished for us.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { HeddleClient } from '../../client/client.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import * as limits from '../../lib/protocol/limits.ts';
import { Submission } from '../../lib/protocol/messages.ts';
import { startTestCluster, type TestCluster } from './harness.ts';

const MIB = 2 ** 20;
const SET = {
  'requests-per-second': 20,
  'connections-per-user': 24,
  'calls-per-user': 40,
  'applications-per-user': 2,
  'unidentified-connections': 30,
  'request-timeout-ms': 3000,
};
const MOST_APPLICATIONS = 4;
const GET_CLUSTER = '/heddle.v1.Cluster/GetCluster';
const HEALTH = '/grpc.health.v1.Health';

let cluster: TestCluster;
let users = 0;

beforeAll(async () => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=96');
  cluster = await startTestCluster({
    settings: {
      ...Object.fromEntries(Object.entries(SET).map(([name, value]) => [`heddle.limits.${name}`, value])),
      'heddle.files.max-file-mb': 2,
      'yarn.scheduler.capacity.maximum-applications': MOST_APPLICATIONS,
    },
  });
  vi.unstubAllEnvs();
});
afterAll(() => cluster?.stop());

/** Each has quotas of its own. */
async function newUser() {
  const { token } = await cluster.client.tokens.issue({ role: 'user', name: `user${++users}` });
  const client = new HeddleClient({ address: cluster.file.rpc, token });
  onTestFinished(() => client.close());
  const http = (path, init = {}) =>
    fetch(cluster.file.web + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
  return { token, client, http };
}

const residentMib = () =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${cluster.file.pids.resourcemanager}/status`, 'utf8'))[1]) / 1024;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function session() {
  const opened = connectHttp2(`http://${cluster.file.rpc}`, { maxSessionMemory: 1000 }).on('error', () => {});
  onTestFinished(() => opened.destroy());
  return opened;
}

function socketTo(address) {
  const { hostname, port } = new URL(address.includes('//') ? address : `tcp://${address}`);
  const socket = connect(Number(port), hostname).on('error', () => {});
  onTestFinished(() => socket.destroy());
  let heard = '';
  socket.on('data', (data) => (heard += data));
  return Object.assign(socket, { ended: new Promise((ended) => socket.once('close', () => ended(heard))) });
}

const headOf = (line, token) =>
  `${line} HTTP/1.1\r\nhost: ${new URL(cluster.file.web).host}\r\nauthorization: Bearer ${token}\r\n`;

/** Announces a message of `bytes`, and sends `body`. The call is left open unless that is all of it. */
function call(on, path, token, body = Buffer.alloc(0), bytes = body.length) {
  const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
  const stream = on.request({ ...headers, ...(token && { authorization: `Bearer ${token}` }) }).on('error', () => {});
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(bytes, 1);
  stream.write(prefix);
  stream[bytes === body.length ? 'end' : 'write'](body);
  const outcome = new Promise((resolve) => {
    const take = ({ 'grpc-status': status, 'grpc-message': message }) =>
      status && resolve(status === '0' ? 'OK' : decodeURI(message));
    stream.on('response', take).on('trailers', take);
  });
  return { stream, outcome: () => stream.resume() && outcome };
}

/** A valid message of exactly `bytes`, all in one field that no request has. */
function padding(bytes) {
  const message = Buffer.alloc(bytes);
  const length = bytes - 5;
  message.set([0x7a, ...[0, 7, 14].map((shift) => ((length >> shift) & 127) | 128), length >> 21]);
  return message;
}

const jobOf = (command, given = {}) => shellSubmission({ command, ...given }, new Configuration());
/** It waits for a node that is not there. */
const waitingJob = (given) => {
  const job = jobOf('true', given);
  return { ...job, masterAsk: { ...job.masterAsk, onlyPreferred: true, preferredNodes: ['absent'] } };
};

test('a message of the largest size is taken, and one a byte larger is refused from its length alone', async () => {
  const { token, client } = await newUser();
  const on = session();
  const node = (await cluster.client.tokens.issue({ role: 'node', name: 'other' })).token;
  for (const [path, bearer, most] of [
    [GET_CLUSTER, token, limits.MOST_REQUEST_BYTES],
    [`${HEALTH}/Check`, undefined, limits.MOST_OPEN_REQUEST_BYTES],
    ['/heddle.v1.ResourceTracker/Heartbeat', node, limits.MOST_MESSAGE_BYTES],
  ]) {
    expect(await call(on, path, bearer, padding(most)).outcome()).toBe('OK');
    expect(await call(on, path, bearer, undefined, most + 1).outcome()).toContain(`vs ${most}`);
  }
  const applicationId = 'x'.repeat(limits.MOST_REQUEST_BYTES);
  await expect(client.applications.getApplication({ applicationId })).rejects.toThrow('limit of 8388608 bytes');
});

test('an HTTP body has a largest size and depth', async () => {
  const { http } = await newUser();
  const post = async (path, body) => {
    const response = await http(path, { method: 'POST', body, headers: { 'content-type': 'application/json' } });
    return `${response.status} ${await response.text()}`;
  };
  const nested = (levels) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
  const path = '/ws/v1/cluster/apps/new-application';
  expect(await post(path, '{}'.padEnd(limits.MOST_BODY_BYTES))).toMatch(/^200/);
  expect(await post(path, nested(limits.MOST_NESTING))).toMatch(/^200/);
  expect(await post(path, nested(limits.MOST_NESTING + 1))).toMatch(/^400.*limit of 64 levels/);
  expect(await post('/ws/v1/heddle/jobs', '['.repeat(MIB))).toMatch(/^400.*limit of 64 levels/);
  expect(await post(path, '{}'.padEnd(limits.MOST_BODY_BYTES + 1))).toMatch(/^413.*limit of 1048576 bytes/);
});

test('a submission has a largest size and most tasks, and a user and the cluster have most applications', async () => {
  const [{ client }, other] = [await newUser(), await newUser()];
  const sized = (bytes) => {
    const withCommand = (length) => Submission.create(waitingJob({ command: 'x'.repeat(length) }));
    return withCommand(bytes - (Submission.encode(withCommand(200_000)).finish().length - 200_000));
  };
  const { submit, kill } = client.applications;
  await expect(submit(sized(limits.MOST_SUBMISSION_BYTES + 1))).rejects.toThrow('limit of 262144 bytes');
  await expect(submit(waitingJob({ taskCount: limits.MOST_TASKS + 1 }))).rejects.toThrow('100000');
  const first = await submit(sized(limits.MOST_SUBMISSION_BYTES));
  await submit(waitingJob({ taskCount: limits.MOST_TASKS }));
  await expect(submit(waitingJob())).rejects.toThrow(/may have 2 applications.*heddle.limits.applications-per-user/);
  await other.client.applications.submit(waitingJob());
  await kill({ applicationId: first.id });
  await submit(waitingJob());
  await other.client.applications.submit(waitingJob());
  await expect((await newUser()).client.applications.submit(waitingJob())).rejects.toMatchObject({
    reason: { code: 'TOO_MANY_APPLICATIONS', message: expect.stringMatching(/ 4 .*maximum-applications/) },
  });
  for (const { id } of (await cluster.client.applications.listApplications()).applications)
    await cluster.client.applications.kill({ applicationId: id });
});

test('an upload of the largest size is stored, and one a byte larger is refused before its data', async () => {
  const { client } = await newUser();
  const data = Buffer.alloc(2 * MIB);
  const file = { name: 'f', sha256: hash('sha256', data), bytes: data.length };
  await expect(client.files.upload({ file: { ...file, bytes: data.length + 1 } })).rejects.toThrow('max-file-mb');
  expect(await client.files.upload({ file, data })).toMatchObject({ stored: true });
});

test('gRPC and HTTP share a rate, which holds back nobody else, and the client rides it out', async () => {
  const [{ token, client, http }, other] = [await newUser(), await newUser()];
  const on = session();
  for (let sent = 0; sent < 5 * SET['requests-per-second']; sent += 20)
    expect(await Promise.all(times(20, () => call(on, GET_CLUSTER, token).outcome()))).toEqual(times(20, () => 'OK'));
  let refused: Response | undefined;
  for (let round = 0; round < 20 && !refused; round++)
    refused = (await Promise.all(times(15, () => http('/ws/v1/cluster/info')))).find(({ ok }) => !ok);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect(await refused.text()).toMatch(/20 requests a second.*heddle.limits.requests-per-second/);
  expect(await call(on, GET_CLUSTER, other.token).outcome()).toBe('OK');
  await Promise.all(times(15, () => client.cluster.getCluster()));
});

test('a user has most connections, on both ports together', async () => {
  const [{ token }, other] = [await newUser(), await newUser()];
  const sessions = times(SET['connections-per-user'], session);
  for (const on of sessions) expect(await call(on, GET_CLUSTER, token).outcome()).toBe('OK');
  const extra = session();
  expect(await call(extra, GET_CLUSTER, token).outcome()).toMatch(/24 connections.*heddle.limits.connections-per-user/);
  const web = socketTo(cluster.file.web);
  web.write(`${headOf('GET /ws/v1/cluster/info', token)}connection: close\r\n\r\n`);
  expect(await web.ended).toMatch(/^HTTP.1.1 429/);
  expect(await call(session(), GET_CLUSTER, other.token).outcome()).toBe('OK');
  sessions[0].destroy();
  await expect.poll(() => call(extra, GET_CLUSTER, token).outcome()).toBe('OK');
});

test('one connection too many without a token closes the oldest of them', async () => {
  const { token } = await newUser();
  const known = session();
  await call(known, GET_CLUSTER, token).outcome();
  const strangers = [];
  const addStranger = () => {
    strangers.push(session());
    return call(strangers.at(-1), `${HEALTH}/Check`).outcome();
  };
  while (strangers.length < SET['unidentified-connections']) await addStranger();
  expect(await call(strangers[0], `${HEALTH}/Check`).outcome()).toBe('OK');
  await Promise.all([addStranger(), new Promise((closed) => strangers[0].once('close', closed))]);
  expect(await call(strangers[1], `${HEALTH}/Check`).outcome()).toBe('OK');
  expect(await call(known, GET_CLUSTER, token).outcome()).toBe('OK');

  const watches = times(limits.MOST_OPEN_CALLS, () => call(strangers[1], `${HEALTH}/Watch`));
  await Promise.all(watches.map(({ stream }) => once(stream, 'data')));
  expect(await call(strangers[1], `${HEALTH}/Watch`).outcome()).toContain('16 open calls');
});

test('half-sent requests cost bounded memory, delay nobody else, and are given up', async () => {
  const [{ token }, other] = [await newUser(), await newUser()];
  const before = residentMib();
  const most = padding(limits.MOST_REQUEST_BYTES);
  const silent = [cluster.file.rpc, cluster.file.web].map(socketTo);
  const [halfHeaders, halfBody] = times(2, () => socketTo(cluster.file.web));
  halfHeaders.write('GET /health HTTP/1.1\r\n');
  halfBody.write(
    `${headOf('POST /ws/v1/cluster/apps', other.token)}content-type: application/json\r\ncontent-length: 100\r\n\r\n{`,
  );
  const unsigned = call(session(), GET_CLUSTER, 'made.up', undefined, limits.MOST_MESSAGE_BYTES);
  expect(await unsigned.outcome()).toContain('token');

  // 320 MiB, each a byte short.
  const on = session();
  const halves = times(SET['calls-per-user'], () => call(on, GET_CLUSTER, token, most.subarray(1), most.length));
  expect(await call(on, GET_CLUSTER, token).outcome()).toMatch(/40 open calls.*heddle.limits.calls-per-user/);
  let [isOver, peak, answered] = [false, 0, 0];
  const first = halves[0].outcome().finally(() => (isOver = true));
  for (; !isOver; answered++) {
    await other.client.cluster.getCluster();
    if (!isOver) peak = Math.max(peak, residentMib());
  }
  expect(answered).toBeGreaterThan(5);
  expect(peak - before).toBeLessThan(160);
  expect(await first).toMatch(/within 3000 ms.*heddle.limits.request-timeout-ms/);
  expect(await halfBody.ended).toContain('408');
  await Promise.all([halfHeaders, ...silent].map(({ ended }) => ended));
  await expect.poll(() => unsigned.stream.closed).toBe(true);
});

test('stalled readers of a large log cost bounded memory, and another reader gets all of it', async () => {
  const { client } = await newUser();
  const bytes = 16 * MIB;
  const { id: applicationId } = await client.applications.submit(jobOf(`head -c ${bytes} /dev/zero`));
  let containerId = '';
  for await (const { containers } of client.applications.watch({ applicationId }))
    containerId = containers.find(({ isAppMaster }) => !isAppMaster)?.id ?? containerId;
  const readAll = async () => {
    let read = 0;
    for await (const { data } of client.applications.readLogs({ containerId, files: ['stdout'] })) read += data.length;
    return read;
  };
  await readAll();
  const before = residentMib();
  const request = Buffer.concat([Buffer.from([0x0a, containerId.length]), Buffer.from(containerId)]);
  const admins = await Promise.all(times(5, (n) => cluster.client.tokens.issue({ role: 'admin', name: `a${n}` })));
  const stalled = admins.flatMap(({ token }) => {
    const on = session();
    return times(SET['calls-per-user'], () => call(on, '/heddle.v1.Applications/ReadLogs', token, request));
  });
  await Promise.all(stalled.map(({ stream }) => once(stream, 'response')));
  expect(await readAll()).toBe(bytes);
  expect(stalled.filter(({ stream }) => stream.closed)).toEqual([]);
  expect((residentMib() - before) / stalled.length).toBeLessThan(1.5);
});
