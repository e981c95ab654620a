import { once } from 'node:events';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Keyring } from '../../../lib/auth/keyring.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { HadoopException } from '../../../lib/hadoop/exceptions.ts';
import { CALL_IDS } from '../../../lib/hadoop/frames.ts';
import { CallHeader, SaslStep } from '../../../lib/hadoop/generated/hadoop/v1/ipc.ts';
import * as yarn from '../../../lib/hadoop/messages.ts';
import { protocolOf } from '../../../lib/hadoop/protocols.ts';
import { HadoopServer } from '../../../lib/hadoop/server.ts';
import { silentLog } from '../../../lib/log.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { Operations } from '../../../lib/rpc/operations.ts';
import { Quotas } from '../../../lib/rpc/quotas.ts';
import { connectIpc, dialIpc, saslResponse } from './ipc-client.ts';

const CLIENT = 'org.apache.hadoop.yarn.api.ApplicationClientProtocolPB';
const KEYS = [0, 1].map((id) => ({ id, key: Buffer.alloc(32, id + 1) }));
const ADA = { user: 'ada', groups: ['ops'], role: 'user' };
const MIB = 1024 * 1024;
const hex = (text) => Buffer.from(text.replace(/\s/g, ''), 'hex');
const thrown = (name, message = '') => ({
  className: expect.stringMatching(new RegExp(`\\W${name}$`)),
  message: expect.stringContaining(message),
});

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close();
});

/** A daemon whose keys, clock and term the test can change. `getQueueInfo` does what `onCall` says. */
async function start({ settings = {}, trustsNames = true, endpoint = {} } = {}) {
  const daemon = { keyring: new Keyring(KEYS.slice(0, 1)), nowMs: 0, isActive: true, callers: [], onCall: () => ({}) };
  const keys = () => {
    if (!daemon.isActive) throw new HeddleError({ code: 'STANDBY', address: 'here' });
    return daemon.keyring;
  };
  const quotas = new Quotas(Configuration.of(settings));
  const authenticate = (token) => keys().verify(token, daemon.nowMs);
  const operations = new Operations([], authenticate, () => daemon.isActive, quotas);
  const answer = (request, caller, closed) => {
    daemon.callers.push(caller);
    return daemon.onCall(request, closed);
  };
  const protocols = [
    protocolOf(yarn.ClientProtocolDefinition, {
      getQueueInfo: answer,
      getNewApplication: () => ({
        applicationId: { id: 1, clusterTimestamp: 1798173873694 },
        maximumCapability: { memory: 8192, virtualCores: 4 },
      }),
    }),
    protocolOf(yarn.MasterProtocolDefinition, { allocate: answer }),
  ];
  const log = { ...silentLog, error: vi.fn() };
  const server = new HadoopServer({ operations, log, protocols, keys, trustsNames });
  servers.push(server);
  const port = await server.listen({ address: { host: '127.0.0.1', port: 0 }, key: 'the.key', ...endpoint });
  const address = `127.0.0.1:${port}`;
  const as = async (who = { user: 'ada' }) => {
    const client = await connectIpc(address, who);
    return { ...client, ...client.stub(yarn.ClientProtocolDefinition), ...client.stub(yarn.MasterProtocolDefinition) };
  };
  return Object.assign(daemon, { address, as, log });
}

describe('a call', () => {
  test("the Java client's bytes get the bytes that it accepts", async () => {
    const { socket } = await dialIpc((await start()).address);
    const [id, protocol] = ['72d0a7995a9042fe8f54154edfdda8b4', Buffer.from(CLIENT).toString('hex')];
    const method = Buffer.from('getNewApplication').toString('hex');
    socket.write(
      hex(`68727063 09 00 00
        0000005c 1a 0802 1000 1805 2210 ${id} 2801  40 1206 0a04726f6f74 1a36 ${protocol}
        0000001b 1a 0802 1000 1807 2210 ${id} 2801
        0000006a 1a 0802 1000 1800 2210 ${id} 2800  4d 0a11 ${method} 1236 ${protocol} 1801  00`),
    );
    const [reply] = await once(socket, 'data');
    expect(reply).toEqual(
      hex(`0000002e 1a 0800 1000 1809 3a10 ${id} 4000  12 0a09 0801 109eac8fdcaa34 1205 088040 1004`),
    );
  });

  test('a slow one does not hold up the next, and hears when its caller has gone', async () => {
    const daemon = await start();
    const client = await daemon.as();
    const ended = vi.fn();
    daemon.onCall = (_, closed) => once(closed, 'abort').then(ended);
    const slow = client.getQueueInfo();
    expect((await client.getNewApplication()).applicationId.id).toBe(1);
    client.close();
    await expect(slow).rejects.toThrow('closed');
    await expect.poll(() => ended).toHaveBeenCalled();
  });

  test.each([
    [{ method: 'getReservations' }, 'RpcNoSuchMethodException', '"getReservations" of ApplicationClientProtocol'],
    [{ method: 'constructor' }, 'RpcNoSuchMethodException', 'constructor'],
    [{ protocol: 'org.apache.hadoop.hdfs.protocol.ClientProtocol' }, 'RpcNoSuchProtocolException', 'hdfs'],
    [{ version: '2' }, 'VersionMismatch', 'version 2'],
  ])('%o is refused, and the connection goes on', async (header, name, message) => {
    const client = await (await start()).as();
    const types = yarn.ClientProtocolDefinition.methods.getNewApplication;
    const call = client.call({ protocol: CLIENT, method: 'getNewApplication', ...header }, types);
    await expect(call).rejects.toMatchObject({ ...thrown(name, message), isFatal: false });
    await client.getNewApplication();
  });

  test.each([
    [new HeddleError({ code: 'UNKNOWN_APPLICATION', applicationId: 'x' }), 'ApplicationNotFoundException'],
    [new HeddleError({ code: 'NOT_OWNER', user: 'ada', subject: 'x' }), 'AccessControlException'],
    [new HeddleError({ code: 'BAD_REQUEST', detail: 'x' }), 'YarnException'],
    [new HeddleError({ code: 'STREAM_BROKEN', detail: 'x' }), 'RetriableException'],
    [new HadoopException('NMNotYetReadyException', { code: 'BAD_REQUEST', detail: 'x' }), 'NMNotYetReadyException'],
    [new TypeError('a bug'), 'YarnException'],
  ])('%s arrives as %s', async (error, name) => {
    const daemon = await start();
    daemon.onCall = () => Promise.reject(error);
    await expect((await daemon.as()).getQueueInfo()).rejects.toMatchObject(thrown(name, error.message));
    expect(daemon.log.error).toHaveBeenCalledTimes(error instanceof HeddleError ? 0 : 1);
  });

  test('a standby says so, but cuts off a call that it had begun', async () => {
    const daemon = await start();
    const token = daemon.keyring.issue(ADA);
    const [named, bearer, cut] = [await daemon.as(), await daemon.as({ token }), await daemon.as()];
    daemon.onCall = () => {
      daemon.isActive = false;
      return {};
    };
    await expect(cut.getQueueInfo()).rejects.toThrow('closed');
    for (const attempt of [named.getQueueInfo, bearer.getQueueInfo, () => daemon.as({ token })])
      await expect(attempt()).rejects.toMatchObject(thrown('StandbyException'));
  });
});

describe('who is calling', () => {
  test('a claimed name is a user and no more, and never an AppMaster', async () => {
    const daemon = await start();
    const client = await daemon.as({ user: 'root' });
    await client.getQueueInfo();
    await expect(client.allocate()).rejects.toMatchObject(thrown('AccessControlException', 'needs the token'));
    expect(daemon.callers).toEqual([{ user: 'root', groups: [], role: 'user', claimed: true }]);
    expect(await (await daemon.as({ user: '../x' })).closed).toMatchObject(thrown('AccessControlException'));
  });

  test('where names are not trusted, a token still is, whatever name comes with it', async () => {
    const daemon = await start({ trustsNames: false });
    const refusal = thrown('AccessControlException', 'heddle.security.trust-user-name');
    await expect((await daemon.as()).getQueueInfo()).rejects.toMatchObject(refusal);
    await (await daemon.as({ token: daemon.keyring.issue(ADA), user: 'root' })).allocate();
    expect(daemon.callers).toEqual([ADA]);
  });

  test('a client whose tokens are for something else falls back to its name', async () => {
    const daemon = await start();
    const client = await dialIpc(daemon.address);
    client.greet(true);
    const { auths } = await client.sasl({ state: 'SASL_NEGOTIATE' });
    client.send(CALL_IDS.sasl, SaslStep.encode({ state: 'SASL_INITIATE', auths: [auths[1]] }));
    client.claim('ada');
    await client.stub(yarn.ClientProtocolDefinition).getQueueInfo();
    expect(daemon.callers).toMatchObject([{ user: 'ada', claimed: true }]);
  });

  test("another cluster's token, a replayed response and Kerberos are refused", async () => {
    const daemon = await start();
    const invalid = { ...thrown('InvalidToken'), isFatal: true, detail: 'FATAL_UNAUTHORIZED' };
    const foreign = new Keyring([{ id: 0, key: Buffer.alloc(32, 9) }]).issue(ADA);
    for (const token of [foreign, 'no.token']) await expect(daemon.as({ token })).rejects.toMatchObject(invalid);

    const negotiate = async () => {
      const client = await dialIpc(daemon.address);
      client.greet(true);
      return { ...client, ...(await client.sasl({ state: 'SASL_NEGOTIATE' })) };
    };
    const [first, second, third] = [await negotiate(), await negotiate(), await negotiate()];
    const { step } = saslResponse(daemon.keyring.issue(ADA), first.auths[0].challenge);
    expect((await first.sasl(step)).state).toBe('SASL_SUCCESS');
    await expect(second.sasl(step)).rejects.toMatchObject(invalid);
    const kerberos = third.sasl({ state: 'SASL_INITIATE', auths: [{ method: 'KERBEROS', mechanism: 'GSSAPI' }] });
    await expect(kerberos).rejects.toMatchObject(thrown('AccessControlException', 'hadoop.security.authentication'));
  });

  test('an open connection outlasts a rotation, but not an expiry or a retirement', async () => {
    const daemon = await start();
    const old = await daemon.as({ token: daemon.keyring.issue(ADA) });
    daemon.keyring = new Keyring(KEYS);
    const brief = await daemon.as({ token: daemon.keyring.issue({ ...ADA, expiresMs: 10 }) });
    await Promise.all([old.getQueueInfo(), brief.getQueueInfo()]);
    Object.assign(daemon, { keyring: new Keyring(KEYS.slice(1)), nowMs: 10 });
    await expect(old.getQueueInfo()).rejects.toMatchObject(thrown('InvalidToken', 'retired'));
    await expect(brief.getQueueInfo()).rejects.toMatchObject(thrown('InvalidToken', 'expired'));
  });

  test('TLS on the other ports does not open this one to the network', async () => {
    const endpoint = { address: { host: '0.0.0.0', port: 0 }, identity: { cert: '', key: '' } };
    await expect(start({ endpoint })).rejects.toMatchObject({ reason: { code: 'HADOOP_PLAINTEXT_REFUSED' } });
  });
});

describe('bad input ends only its own connection', () => {
  const raw = (text) => (client) => client.socket.write(hex(text));
  const greeted = (usesSasl, then) => (client) => [client.greet(usesSasl), then(client)];
  const named = (then) => greeted(false, (client) => [client.claim('ada'), then(client)]);
  const header = () => CallHeader.encode({ protocol: CLIENT, method: 'getQueueInfo', version: '1' });

  test.each([
    ['an older version', raw('68727063 07 00 00'), 'VersionMismatch', 'version 7'],
    ['a large frame from a stranger', greeted(false, raw('00004001')), 'YarnException', '16384 bytes'],
    ['a frame over the limit', named(raw('00800001')), 'YarnException', '8388608 bytes'],
    ['an empty frame', named(raw('00000000')), 'RpcServerException', ''],
    ['a message longer than its frame', named(raw('00000002 7f00')), 'RpcServerException', ''],
    ['a call without its request', named((client) => client.send(0, header())), 'RpcServerException', ''],
    ['a call before the context', greeted(false, (client) => client.send(0, header())), 'RpcServerException', 'before'],
    ['a context in place of SASL', greeted(true, (client) => client.claim('ada')), 'RpcServerException', 'before SASL'],
    ['a change of name', named((client) => client.claim('root')), 'RpcServerException', 'second'],
  ])('%s', async (_, misbehave, name, message) => {
    const daemon = await start();
    const [bystander, client] = [await daemon.as(), await dialIpc(daemon.address)];
    misbehave(client);
    expect(await client.closed).toMatchObject({ ...thrown(name, message), isFatal: true });
    await bystander.getNewApplication();
    expect([daemon.callers, daemon.log.error.mock.calls]).toEqual([[], []]);
  });

  test('a browser is told what the port is', async () => {
    const response = await fetch(`http://${(await start()).address}/`);
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("only Hadoop's RPC")]);
  });
});

describe('limits', () => {
  test('silence and a half-sent frame time out, and a pause between calls does not', async () => {
    const daemon = await start({ settings: { 'heddle.limits.request-timeout-ms': '500' } });
    const [idle, half] = [await daemon.as(), await daemon.as()];
    await Promise.all([idle.getNewApplication(), half.getNewApplication()]);
    const silent = await dialIpc(daemon.address);
    half.socket.write(hex('00000010 00'));
    expect(await half.closed).toMatchObject(thrown('RetriableException', '500 ms'));
    await silent.closed;
    await idle.getNewApplication();
  });

  test("a user's quota of calls spans connections, and is given back by one that ends", async () => {
    const daemon = await start({ settings: { 'heddle.limits.calls-per-user': '1' } });
    const [first, second, other] = [await daemon.as(), await daemon.as(), await daemon.as({ user: 'bob' })];
    daemon.onCall = () => new Promise(() => {});
    first.getQueueInfo().catch(() => {});
    await expect.poll(() => daemon.callers).toHaveLength(1);
    await expect(second.getNewApplication()).rejects.toMatchObject(thrown('RetriableException', '1 open calls'));
    await other.getNewApplication();
    first.close();
    await expect.poll(() => second.getNewApplication()).toMatchObject({ applicationId: { id: 1 } });
  });

  test('a large request waits unread while its sender has 64 MiB on the way', async () => {
    const daemon = await start();
    daemon.onCall = ({ queueName }) => ({ queueInfo: { queueName: `${queueName.length}` } });
    const stalled = await Promise.all(Array.from({ length: 8 }, () => daemon.as()));
    for (const { socket } of stalled) socket.write(hex('00700000'));
    const [waiting, other] = [await daemon.as(), await daemon.as({ user: 'bob' })];
    await other.getNewApplication();
    const late = waiting.getQueueInfo({ queueName: 'q'.repeat(MIB) });
    await other.getQueueInfo({ queueName: 'q'.repeat(4 * MIB) });
    expect(daemon.callers.map(({ user }) => user)).toEqual(['bob']);
    stalled[0].close();
    expect((await late).queueInfo.queueName).toBe(`${MIB}`);
  });

  test('a client that stops reading is served no further, and loses nothing', async () => {
    const daemon = await start();
    const queueName = 'q'.repeat(MIB / 4);
    daemon.onCall = () => ({ queueInfo: { queueName } });
    const [client, other] = [await daemon.as(), await daemon.as()];
    client.socket.pause();
    const calls = Array.from({ length: 200 }, () => client.getQueueInfo().then(() => {}));
    await expect.poll(() => daemon.callers.length).toBeGreaterThanOrEqual(16);
    for (let round = 0; round < 50; round++) await other.getNewApplication();
    expect(daemon.callers.length).toBeLessThan(120);
    client.socket.resume();
    await Promise.all(calls);
    expect(daemon.callers).toHaveLength(200);
  });
});
