import { expect, test } from 'vitest';
import { shellSubmission } from '../../../client/shell-job.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { MOST_EVENTS } from '../../../lib/protocol/limits.ts';
import { Ask, JobEvent, Submission } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';
import { ScriptedMaster } from '../../../sim/scripted-master.ts';

function clusterOfOne(settings = {}) {
  const cluster = new SimulatedCluster(Configuration.of(settings));
  cluster.addNode({ name: 'n1', resource: resource(64 * 1024, 64) });
  cluster.clock.advance(0);
  return cluster;
}

function scripted(cluster, fields = {}) {
  const master = Object.assign(new ScriptedMaster(), fields);
  const id = cluster.submit(Submission.create({ masterSpec: { command: 'scripted' } }), { master });
  cluster.clock.advance(0);
  return { id, master };
}

const job = (fields = {}) => ({ ...shellSubmission({ command: 'true' }, Configuration.of({})), ...fields });
const quick = { task: () => ({ durationMs: 10, exitCode: 0 }) };

test('an ask that crosses its grants in flight does not over-allocate', () => {
  const cluster = clusterOfOne();
  const { master } = scripted(cluster);
  cluster.network.latencyMs = () => 10;
  master.ask(Ask.create({ count: 3 }));
  cluster.clock.advance(15);
  expect(master.held.size).toBe(0);
  master.ask(Ask.create({ count: 5 }));
  cluster.clock.advance(1000);
  expect(master.held.size).toBe(5);
});

test('grants that were lost with the ResourceManager are asked for again, once', () => {
  const cluster = clusterOfOne();
  const { id, master } = scripted(cluster);
  cluster.network.latencyMs = () => 10;
  master.ask(Ask.create({ count: 3 }));
  cluster.clock.advance(15);
  cluster.network.cut('n1');
  cluster.startResourceManager();
  cluster.clock.advance(5000);
  expect([...master.held.keys()].map((containerId) => containerId.slice(0, 13))).toEqual(
    Array(3).fill('container_e01'),
  );
  expect(cluster.report(id).liveContainers).toBe(4);
});

test('nothing is answered or launched before the submission is durable', () => {
  const cluster = clusterOfOne();
  cluster.disk.latencyMs = () => 50;
  cluster.submit(job(), quick);
  let answered = false;
  cluster.resourceManager.runtime.whenDurable(() => {
    answered = true;
  });
  cluster.clock.advance(49);
  expect([answered, cluster.masters.size]).toEqual([false, 0]);
  cluster.clock.advance(1);
  expect([answered, cluster.masters.size]).toEqual([true, 1]);
});

test('a submission that is sent again after a restart is the same application', () => {
  const cluster = clusterOfOne();
  const first = cluster.submit(job({ requestId: 'r' }));
  cluster.clock.advance(0);
  cluster.startResourceManager();
  expect(cluster.submit(job({ requestId: 'r' }))).toBe(first);
  expect(cluster.submit(job({ requestId: 'r', user: 'another' }))).not.toBe(first);
});

test('a lifetime or expiry of "for ever" can still be stored and read back', () => {
  const forEver = Number.MAX_SAFE_INTEGER;
  const cluster = clusterOfOne({ 'yarn.resourcemanager.rm.container-allocation.expiry-interval-ms': `${forEver}` });
  const id = cluster.submit(job({ lifetimeMs: forEver }));
  cluster.clock.advance(0);
  cluster.startResourceManager();
  cluster.clock.advance(2000);
  expect(cluster.report(id)).toMatchObject({ state: 'RUNNING', liveContainers: 2, expiresMs: 8.64e15 });
});

test('an AppMaster that has not come back after a restart is the reason given', () => {
  const cluster = clusterOfOne();
  const { id } = scripted(cluster);
  cluster.masters.get(id).pause();
  cluster.startResourceManager();
  cluster.clock.advance(2000);
  expect(cluster.report(id).reasons.map(({ code }) => code)).toEqual(['MASTER_SILENT']);
  cluster.masters.get(id).resume();
  cluster.clock.advance(2000);
  expect(cluster.report(id).reasons).toEqual([]);
});

test('the event log keeps the newest events, each once, across a restart', () => {
  const cluster = clusterOfOne();
  const { id, master } = scripted(cluster);
  for (let count = 0; count < MOST_EVENTS + 5; count++) master.client.record(JobEvent.create({ message: `${count}` }));
  cluster.clock.advance(0);
  cluster.crashResourceManager();
  master.client.record(JobEvent.create({ message: 'while it was down' }));
  cluster.startResourceManager();
  cluster.clock.advance(2000);
  const { events } = cluster.history(id);
  expect([events.length, events[0].message, events.at(-1).message]).toEqual([MOST_EVENTS, '6', 'while it was down']);
});

test('only the newest finished applications are kept, in memory and in the store', () => {
  const cluster = clusterOfOne({ 'yarn.resourcemanager.max-completed-applications': '2' });
  const ids = [1, 2, 3].map(() => {
    const id = cluster.submit(job(), quick);
    cluster.clock.advance(100);
    return id;
  });
  expect(cluster.history(ids[0])).toEqual({ containers: [], events: [] });
  cluster.startResourceManager();
  expect(() => cluster.report(ids[0])).toThrow(/doesn't exist/);
  expect(cluster.report(ids[1]).finalStatus).toBe('SUCCEEDED');
});

test("an AppMaster's endpoint is reported and stored, and its last word replaces the tracking URL", () => {
  const cluster = clusterOfOne();
  const endpoint = { host: 'n1', rpcPort: 4040, trackingUrl: 'http://n1:4041/' };
  const { id, master } = scripted(cluster, { endpoint });
  expect(cluster.report(id)).toMatchObject({ endpoint, attempts: [{ endpoint }] });
  master.client.finish({ status: 'SUCCEEDED', diagnostics: '', trackingUrl: 'http://history/1' });
  cluster.clock.advance(1000);
  cluster.startResourceManager();
  expect(cluster.report(id).endpoint).toEqual({ ...endpoint, trackingUrl: 'http://history/1' });
});
