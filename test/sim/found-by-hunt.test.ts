// Each of these was a bug that a seed found. They are spelt out, as a seed's run shifts with any change to the code.
import { expect, test } from 'vitest';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { resource } from '../../lib/resources.ts';
import { endFor } from '../../services/resourcemanager/core/applications/endings.ts';
import { findApplication } from '../../services/resourcemanager/core/applications/find.ts';
import { replaceLabels } from '../../services/resourcemanager/core/nodes/labels.ts';
import { SimulatedCluster } from '../../sim/cluster.ts';
import { WRITE_FAILED } from '../../sim/store.ts';

function clusterOf(labels, settings = {}) {
  const cluster = new SimulatedCluster(Configuration.of(settings));
  for (const [place, label] of labels.entries())
    cluster.addNode({ name: `n${place + 1}`, label, resource: resource(2048, 2) });
  cluster.clock.advance(0);
  return cluster;
}

function submit(cluster, taskCount, started = () => {}) {
  const starts = [];
  const task = (run) => {
    starts.push(run.node);
    started(run);
    return { durationMs: 60_000, exitCode: 0 };
  };
  const id = cluster.submit(shellSubmission({ command: 'work', taskCount }, cluster.configuration), { task });
  cluster.clock.advance(0);
  return { id, starts };
}

const KILL = { code: 'KILLED_BY_USER', user: 'admin', diagnostics: '' };
const kill = (cluster, id) => cluster.call((state) => endFor(state, findApplication(state, id), 'KILLED', KILL));

test('a task is not run again because its NodeManager died between starting it and saying so', () => {
  const cluster = clusterOf(['', '']);
  const { id, starts } = submit(cluster, 1, ({ node }) => cluster.nodes.get(node).process.killAfter(0));
  cluster.clock.advance(10_000);
  expect(cluster.nodes.get('n2').process).toBeUndefined();
  cluster.nodes.get('n2').restart();
  cluster.clock.advance(60_000);
  expect([cluster.report(id).finalStatus, starts]).toEqual(['SUCCEEDED', ['n2']]);
});

test('a start that waited out the pause of its NodeManager runs the task once', () => {
  const cluster = clusterOf(['', '']);
  cluster.nodes.get('n2').process.pause();
  const { id, starts } = submit(cluster, 1);
  cluster.clock.advance(20_000);
  cluster.nodes.get('n2').process.resume();
  cluster.clock.advance(61_000);
  expect([cluster.report(id).finalStatus, starts]).toEqual(['SUCCEEDED', ['n2']]);
});

test('a start that never arrived is taken back once its node says so, and the task runs', () => {
  const cluster = clusterOf(['', '']);
  cluster.network.silence('n2');
  const { id, starts } = submit(cluster, 1);
  cluster.clock.advance(5000);
  expect(starts).toEqual([]);
  cluster.network.rejoin('n2');
  cluster.clock.advance(61_000);
  expect([cluster.report(id).finalStatus, starts.length]).toEqual(['SUCCEEDED', 1]);
});

test('after a restart, a container is not borrowed on a node that has stopped lending', () => {
  const cluster = clusterOf(['', 'X'], { 'heddle.node-labels': 'X(exclusive=false)' });
  const { id } = submit(cluster, 3);
  const borrowed = () =>
    cluster.call((state) => [...findApplication(state, id).live].map((c) => c.allocation.borrowed));
  expect(borrowed()).toContain(true);
  cluster.call((state) => replaceLabels(state, { labels: { n2: '' }, failOnUnknownNodes: true }));
  cluster.clock.advance(0);
  cluster.startResourceManager();
  cluster.clock.advance(1000);
  expect(borrowed()).toEqual([false, false, false, false]);
});

test('a job that is killed before its node is back stays with the scheduler until its containers have gone', () => {
  const cluster = clusterOf(['']);
  const { id } = submit(cluster, 1);
  const tenants = () => cluster.call(({ scheduler }) => scheduler.tenants.size);
  cluster.startResourceManager();
  kill(cluster, id);
  expect(tenants()).toBe(1);
  cluster.clock.advance(1000);
  expect([tenants(), cluster.nodes.get('n1').running]).toEqual([0, []]);
});

test('an AppMaster is not dismissed by a kill that never became durable', () => {
  const cluster = clusterOf(['']);
  const { id } = submit(cluster, 1);
  cluster.disk.fate = () => ({ lands: false, error: WRITE_FAILED });
  kill(cluster, id);
  cluster.clock.advance(3000);
  cluster.disk.fate = () => ({ lands: true });
  cluster.startResourceManager();
  cluster.clock.advance(60_000);
  expect(cluster.report(id)).toMatchObject({ finalStatus: 'SUCCEEDED', attempts: [{ exitStatus: 0 }] });
});

test('a deposed ResourceManager does not dismiss an AppMaster that its successor started', () => {
  const cluster = clusterOf(['']);
  const deposed = cluster.resourceManager;
  deposed.process.pause();
  cluster.takeOver();
  cluster.network.cut('n1');
  cluster.clock.advance(1000);
  const { dialled } = cluster;
  deposed.process.resume();
  cluster.dialled = () => deposed;
  const { id } = submit(cluster, 1);
  cluster.clock.advance(2000);
  cluster.dialled = dialled;
  cluster.clock.advance(65_000);
  expect(cluster.report(id)).toMatchObject({ finalStatus: 'SUCCEEDED', attempts: [{ exitStatus: 0 }] });
});

test('a task on a late node is not run again after both the ResourceManager and its AppMaster restarted', () => {
  const cluster = clusterOf(['', '']);
  const { id, starts } = submit(cluster, 1);
  cluster.nodes.get('n2').crash();
  cluster.startResourceManager();
  cluster.masters.get(id).kill();
  cluster.clock.advance(20_000);
  expect(cluster.report(id).reasons).toMatchObject([{ code: 'AWAITING_HISTORY' }]);
  cluster.nodes.get('n2').restart();
  cluster.clock.advance(45_000);
  expect([cluster.report(id).finalStatus, starts]).toEqual(['SUCCEEDED', ['n2']]);
});

test('unanswered starts on nodes that are then lost cost their task nothing, however many', () => {
  const cluster = clusterOf([]);
  cluster.addNode({ name: 'n1', resource: resource(1024, 1) });
  const { id } = submit(cluster, 1);
  const addNode = (name) => cluster.addNode({ name, resource: resource(2048, 2) });
  for (const name of ['n2', 'n3', 'n4', 'n5', 'n6']) {
    const node = addNode(name);
    cluster.clock.afterStep = () => cluster.resourceManager.runtime.state.unstarted.size > 0 && node.crash();
    cluster.clock.advance(0);
    cluster.clock.afterStep = () => {};
    cluster.clock.advance(35_000);
  }
  addNode('n7');
  cluster.clock.advance(65_000);
  const endings = cluster
    .history(id)
    .events.map(({ kind }) => kind)
    .filter((kind) => kind.startsWith('ATTEMPT_'));
  expect([cluster.report(id).finalStatus, endings]).toEqual(['SUCCEEDED', Array(5).fill('ATTEMPT_KILLED')]);
});
