// /metrics, health and reflection, on real daemons run from the bundle.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import * as grpc from '@grpc/grpc-js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Scrape } from '../../bench/scrape.ts';
import { issueToken } from '../../lib/auth/tokens.ts';
import { HealthDefinition } from '../../lib/protocol/generated/grpc/health/v1/health.ts';
import { ServerReflectionDefinition } from '../../lib/protocol/generated/grpc/reflection/v1/reflection.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { grpcMethod } from '../../lib/rpc/definitions.ts';
import { readSecret } from '../../lib/system/credentials.ts';
import { startTestCluster, type TestCluster } from './harness.ts';
import { holdingJob } from './holding-jobs.ts';

let cluster: TestCluster;
let daemons: Record<'manager' | 'node', { rpc: string; web: string }>;
let nodeName: string;
let secret: Buffer;
const tokenOf = (role) => issueToken(secret, { user: 'prometheus', groups: [], role });
const scrape = (daemon) => Scrape.of(daemons[daemon].web, tokenOf('monitor'));

beforeAll(async () => {
  cluster = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: only, memory: 4096, vcores: 4 }]' },
    settings: { 'heddle.security.anonymous-read': 'false' },
  });
  const [{ description }] = (await cluster.client.cluster.listNodes()).nodes;
  const [folder] = readdirSync(join(cluster.home, 'clusters'));
  secret = readSecret(join(cluster.home, 'clusters', folder, 'resourcemanager'));
  nodeName = description.name;
  daemons = {
    manager: { rpc: cluster.client.address, web: cluster.file.web },
    node: { rpc: description.address, web: `http://${description.httpAddress}` },
  };
});
afterAll(() => cluster?.stop());

test('a job shows in both daemons, counted from before the first scrape and under no name of its own', async () => {
  const job = await holdingJob(cluster, 2, { name: 'secret-name' });
  await job.untilRunning(2);
  const [manager, node] = await Promise.all([scrape('manager'), scrape('node')]);
  const share = { queue: 'root.default', partition: '' };
  expect(manager.sum('heddle_containers_allocated_total', share)).toBe(3);
  expect(manager.sum('heddle_allocation_latency_seconds_bucket', { ...share, le: '+Inf' })).toBe(2);
  expect(manager.sum('heddle_queue_wait_seconds_count', share)).toBe(1);
  const usedMb = (await cluster.client.cluster.listNodes()).nodes[0].used.memoryMb;
  expect(manager.sum('heddle_queue_used', { resource: 'memory_bytes' })).toBe(usedMb * 2 ** 20);
  expect(node.sum('heddle_node_used', { resource: 'memory_bytes' })).toBe(usedMb * 2 ** 20);
  expect(node.sum('heddle_node_containers')).toBe(3);
  expect(node.sum('heddle_node_directories', { use: 'local', state: 'good' })).toBeGreaterThan(0);
  expect(manager.sum('heddle_directories', { state: 'good' })).toBe(node.sum('heddle_node_directories'));
  for (const { text } of [manager, node]) expect(text).not.toMatch(/application_\d|container_\w*\d|secret-name|user=/);

  await job.finish();
  expect((await scrape('manager')).sum('heddle_containers_ended_total', { outcome: 'succeeded' })).toBe(3);
  expect((await scrape('node')).sum('heddle_node_containers_ended_total', { outcome: 'succeeded' })).toBe(3);
});

test.each(['manager', 'node'])("the %s's metrics need a reader's token, and show its event loop", async (daemon) => {
  const get = (headers) => fetch(`${daemons[daemon].web}/metrics`, { headers });
  expect((await get({})).status).toBe(401);
  expect((await get({ authorization: `Bearer ${tokenOf('node')}` })).status).toBe(403);
  const allowed = await get({ authorization: `Bearer ${tokenOf('monitor')}` });
  expect(allowed.headers.get('content-type')).toContain('text/plain; version=0.0.4');
  expect(await allowed.text()).toContain('# TYPE heddle_event_loop_delay_seconds histogram');
  await expect.poll(async () => (await scrape(daemon)).sum('heddle_event_loop_delay_seconds_count')).toBeGreaterThan(0);
});

/** Sends every request on one stream, which must then end well. */
async function reflect(address, version, ...requests) {
  const client = new grpc.Client(address, grpc.credentials.createInsecure());
  onTestFinished(() => client.close());
  const service = { ...ServerReflectionDefinition, fullName: `grpc.reflection.${version}.ServerReflection` };
  const { path, requestSerialize, responseDeserialize } = grpcMethod(service, service.methods.serverReflectionInfo);
  const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
  for (const [$case, value] of requests) call.write({ host: '', messageRequest: { $case, value } });
  const [answers, [{ code }]] = await Promise.all([call.end().toArray(), once(call, 'status')]);
  expect(code).toBe(grpc.status.OK);
  return answers.map(({ messageResponse }) => messageResponse.value);
}

test.each([
  ['manager', 'v1', 'heddle.v1.Cluster', 'ListNodes'],
  ['node', 'v1alpha', 'heddle.v1.NodeManager', 'StartContainers'],
])('reflection on the %s (%s) describes a method with all that it imports', async (daemon, version, name, method) => {
  const [list, files, missing] = await reflect(
    daemons[daemon].rpc,
    version,
    ['listServices', ''],
    ['fileContainingSymbol', `${name}.${method}`],
    ['fileByFilename', 'nothing.proto'],
  );
  expect(list.service).toEqual(expect.arrayContaining([{ name }, { name: 'grpc.health.v1.Health' }]));
  const sent = files.fileDescriptorProto.map((bytes) => fromBinary(FileDescriptorProtoSchema, bytes));
  const service = sent[0].service.find((each) => name.endsWith(`.${each.name}`));
  expect(service.method.map((each) => each.name)).toContain(method);
  const imports = new Set(sent.flatMap(({ dependency }) => dependency));
  expect(
    sent
      .slice(1)
      .map((each) => each.name)
      .sort(),
  ).toEqual([...imports].sort());
  expect(missing.errorCode).toBe(grpc.status.NOT_FOUND);
});

test('the health check needs no token, and a watcher hears when a node is cut off and when it is back', async () => {
  const healthOf = (daemon) => {
    const channel = new RpcChannel('NodeManager', daemons[daemon].rpc);
    onTestFinished(() => channel.close());
    return channel.stub(HealthDefinition, undefined);
  };
  expect(await healthOf('manager').check({ service: 'heddle.v1.Cluster' })).toEqual({ status: 'SERVING' });
  await expect(healthOf('node').check({ service: 'heddle.v1.Cluster' })).rejects.toThrow();
  const statuses = healthOf('node').watch({});
  const next = async () => (await statuses.next()).value.status;
  const change = ($case, value) => cluster.client.admin.changeFaults({ node: nodeName, change: { $case, value } });
  expect(await next()).toBe('SERVING');
  await change('inject', { kind: 'DISCONNECT' });
  expect(await next()).toBe('NOT_SERVING');
  await change('clear', {});
  expect(await next()).toBe('SERVING');
  await statuses.return();
});
