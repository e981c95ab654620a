import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { Scrape } from '../../bench/scrape.ts';
import { HeddleClient } from '../../client/client.ts';
import { HealthDefinition } from '../../lib/protocol/generated/grpc/health/v1/health.ts';
import * as messages from '../../lib/protocol/messages.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { startCluster, startJob } from './cluster.ts';

let server: EtcdServer;
beforeAll(async () => {
  server = await EtcdServer.start();
});
afterAll(() => server?.stop());

const labelsOf = async ({ client }) => (await client.cluster.getCluster()).labels.map(({ name }) => name);

test('the leader is killed, twice: no task restarts, the client follows on, and labels and history stay', async () => {
  const { sandbox, cluster, active, standby } = await startCluster(server);
  await sandbox.succeed('rmadmin', '-addToClusterNodeLabels', 'gpu');
  const job = await startJob(sandbox);
  await active.daemon.stop('SIGKILL');
  await expect.poll(standby.health).toBe('active');
  expect(await sandbox.json('rmadmin', '-getAllServiceState')).toEqual(
    cluster.managers.map(({ id, address }) => ({ address, state: id === active.id ? 'unreachable' : 'active' })),
  );
  expect(await cluster.start()).toEqual([standby, active]);
  await standby.daemon.stop('SIGKILL');
  await job.finish();
  expect(await labelsOf(cluster)).toEqual(['gpu']);
  await cluster.start();
  await active.daemon.stop();
  await expect.poll(standby.health).toBe('active');
  expect(await sandbox.json('container', '-list', job.id)).toHaveLength(5);
});

test('a leader that is paused and resumed changes nothing, answers nothing, and can lead again', async () => {
  const { sandbox, cluster, active, standby, revisions } = await startCluster(server);
  const job = await startJob(sandbox);
  const direct = new HeddleClient({ ...cluster.connection, address: active.address });
  onTestFinished(() => direct.close());
  await direct.cluster.getCluster();
  active.daemon.signal('SIGSTOP');
  await expect.poll(standby.health).toBe('active');
  // These wait in its socket, and are the first thing that it sees on waking.
  const late = Promise.allSettled([
    direct.admin.addLabels({ labels: [{ name: 'stale' }] }),
    direct.applications.kill({ applicationId: job.id }),
    direct.cluster.listNodes(),
  ]);
  const running = async () => (await sandbox.json('container', '-list', job.id)).map(({ state }) => state);
  await expect.poll(running).toEqual(Array(5).fill('RUNNING'));
  // The AppMaster may find the new leader later than the nodes do, and its registration is a write.
  await expect.poll(revisions).toSatisfy((now) => Number(now[`records/application/${job.id}/`]) > Number(now.leader));
  await expect
    .poll(async () => [await revisions(), await running(), await revisions()])
    .toSatisfy(([first, , second]) => first.head === second.head);
  const before = await revisions();

  active.daemon.signal('SIGCONT');
  for (const { reason } of await late) expect(reason?.reason.code).toMatch(/^(STANDBY|UNREACHABLE)$/);
  await expect.poll(() => active.daemon.output).toContain('became a standby');
  expect(await sandbox.succeed('rmadmin', '-getServiceState', active.id)).toBe('standby\n');
  expect(await revisions()).toEqual(before);
  expect(await labelsOf(cluster)).toEqual([]);

  await standby.daemon.stop();
  await expect.poll(active.health).toBe('active');
  await job.finish();
});

test('a clean stop hands over long before the lease ends, and a job finds its files and tokens good', async () => {
  const { sandbox, active, standby } = await startCluster(server, {
    'heddle.etcd.lease-seconds': '600',
    'heddle.node-labels': 'later(exclusive=true)',
    'yarn.scheduler.capacity.root.queues': 'default',
    'yarn.scheduler.capacity.root.default.capacity': '100',
    'yarn.scheduler.capacity.root.accessible-node-labels.later.capacity': '100',
    'yarn.scheduler.capacity.root.default.accessible-node-labels.later.capacity': '100',
  });
  const [first, second] = [active, standby].map(({ stateDirectory }) => readFileSync(join(stateDirectory, 'secret')));
  expect(first).toEqual(second);
  sandbox.write({ 'input.txt': 'sent to the first leader' });
  const flags = ['-node_label_expression', 'later', '-files', join(sandbox.folder, 'input.txt'), '--detach'];
  const id = (await sandbox.succeed('shell', '-shell_command', 'cat input.txt', ...flags)).trim();
  await active.daemon.stop();
  await expect.poll(standby.health).toBe('active');
  await sandbox.succeed('rmadmin', '-replaceLabelsOnNode', 'n2=later');
  await expect.poll(() => sandbox.json('application', '-status', id)).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(await sandbox.succeed('logs', '-applicationId', id)).toContain('sent to the first leader');
});

test('revocations and rotations reach the standby and its token files, while a job runs on', async () => {
  const { sandbox, active, standby } = await startCluster(server);
  const job = await startJob(sandbox);
  const tokenAt = ({ stateDirectory }) => readFileSync(join(stateDirectory, 'admin.token'), 'utf8').trim();
  const old = tokenAt(active);
  const revoked = await sandbox.json('token', 'issue', 'ada');
  await sandbox.succeed('token', 'revoke', revoked.id);
  await sandbox.succeed('token', 'rotate');
  expect(tokenAt(active)).not.toBe(old);
  await expect.poll(() => tokenAt(standby)).toBe(tokenAt(active));
  await active.daemon.stop();
  await expect.poll(standby.health).toBe('active');
  await job.finish();
  const refusalOf = async (token) => (await sandbox.start(['node', '-list'], { HEDDLE_TOKEN: token }).result).stderr;
  expect(await refusalOf(revoked.token)).toContain('was revoked');
  sandbox.environment.HEDDLE_TOKEN = tokenAt(standby);
  await sandbox.succeed('token', 'retire');
  expect(await refusalOf(old)).toContain('was retired');
});

test('a standby refuses every call of every service as one to try elsewhere', async () => {
  const { cluster, standby } = await startCluster(server);
  const channel = new RpcChannel('ResourceManager', standby.address);
  onTestFinished(() => channel.close());
  const ofNodes = [messages.NodeManagerDefinition, messages.ShuffleDefinition];
  const services = Object.values(messages).filter((each) => each.methods && !ofNodes.includes(each));
  expect(services.length).toBeGreaterThan(5);
  for (const service of services) {
    for (const [name, call] of Object.entries(channel.stub(service, cluster.connection.token))) {
      const { requestStream, responseStream } = service.methods[name];
      const reason = requestStream
        ? await new Promise((closed) => call({ closed }))
        : await (responseStream ? call({}).next() : call({})).catch((error) => error.reason);
      expect(reason, name).toMatchObject({ code: 'STANDBY', retryable: true });
    }
  }
});

test('health checks and metrics tell the active ResourceManager from the standby', async () => {
  const { cluster, active, standby } = await startCluster(server);
  const stateOf = async ({ id, address }) => {
    const channel = new RpcChannel('ResourceManager', address);
    onTestFinished(() => channel.close());
    const web = `http://${cluster.settings[`yarn.resourcemanager.webapp.address.${id}`]}`;
    const scrape = await Scrape.of(web, cluster.connection.token);
    const { status } = await channel.stub(HealthDefinition, undefined).check();
    return [status, scrape.sum('heddle_resourcemanager_active'), scrape.sum('heddle_nodes')];
  };
  expect(await stateOf(active)).toEqual(['SERVING', 1, 2]);
  expect(await stateOf(standby)).toEqual(['NOT_SERVING', 0, undefined]);
});

test('a job that is submitted while no ResourceManager answers waits for one', async () => {
  const { sandbox, cluster } = await startCluster(server);
  await Promise.all(cluster.managers.map(({ daemon }) => daemon.stop('SIGKILL')));
  const { output, result } = sandbox.start(['shell', '-shell_command', 'echo ran']);
  await expect.poll(() => output.stderr).toContain('ResourceManager');
  await cluster.start();
  expect(await result).toMatchObject({ status: 0, stdout: 'ran\n' });
});

test('the leader compacts etcd', async () => {
  const own = await EtcdServer.start();
  onTestFinished(() => own.stop());
  const { etcd } = await startCluster(own, { 'heddle.etcd.compaction-interval-ms': '200' });
  const oldest = () => etcd.call(({ kv }) => kv.range({ key: etcd.key('head'), revision: 1 })).catch(String);
  await expect.poll(oldest).toEqual(expect.stringContaining('compacted'));
});

test('etcd is killed for longer than the lease: nobody leads, and then the job goes on', async () => {
  const own = await EtcdServer.start();
  onTestFinished(() => own.stop());
  const { sandbox, cluster } = await startCluster(own);
  const job = await startJob(sandbox);
  await own.members[0].stop('SIGKILL');
  for (const { health } of cluster.managers)
    await expect.poll(health).toMatch(/^standby: etcd at .*connection refused/);
  await own.resume();
  await job.finish();
});

test('of three members of etcd, any one may be killed, or one frozen, while jobs run', async () => {
  const three = await EtcdServer.start({ size: 3 });
  onTestFinished(() => three.stop());
  const { sandbox } = await startCluster(three, { 'heddle.etcd.lease-seconds': '5' });
  const job = await startJob(sandbox);
  for (const member of three.members) {
    await member.stop('SIGKILL');
    expect(await sandbox.succeed('shell', '-shell_command', 'echo ran')).toContain('ran');
    await three.resume();
  }
  three.members[0].signal('SIGSTOP');
  await job.finish();
});

test("a standby sends REST calls to the leader, and a claimed name's cookie outlasts a failover", async () => {
  const { cluster, active, standby } = await startCluster(server, {
    'heddle.security.trust-user-name': 'true',
    'heddle.etcd.lease-seconds': '30',
  });
  const url = ({ id }, path) =>
    `http://${cluster.settings[`yarn.resourcemanager.webapp.address.${id}`]}/ws/v1/cluster${path}`;
  const send = async () => {
    const response = await fetch(url(standby, '/apps?limit=1'), { method: 'POST', body: '{}', redirect: 'manual' });
    return [response.status, response.headers.get('location'), await response.text()];
  };
  await expect.poll(send).toEqual([307, url(active, '/apps?limit=1'), expect.stringMatching(/^This is standby RM\./)]);
  expect((await (await fetch(url(standby, '/info'))).json()).clusterInfo.haState).toBe('STANDBY');
  const [cookie] = (await fetch(url(standby, '/userinfo?user.name=alice'))).headers.get('set-cookie').split(';');
  await active.daemon.stop();
  await expect.poll(standby.health).toBe('active');
  expect((await (await fetch(url(standby, '/userinfo'), { headers: { cookie } })).json()).requestedUser).toBe('alice');
});
