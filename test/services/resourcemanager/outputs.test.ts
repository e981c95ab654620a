import { expect, test } from 'vitest';
import { nodeKey, verifyToken } from '../../../lib/auth/tokens.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { Ask, ContainerReport, ContainerStatus, Submission } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';
import { recordFinished } from '../../../services/resourcemanager/core/containers/containers.ts';
import { onStatus } from '../../../services/resourcemanager/core/containers/statuses.ts';
import {
  onMasterConnection,
  onMasterMessages,
  onMasterSession,
} from '../../../services/resourcemanager/core/masters/allocate.ts';
import { OutputCursor } from '../../../services/resourcemanager/core/reports/outputs.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';
import { ScriptedMaster } from '../../../sim/scripted-master.ts';

/** An application with its AppMaster on n1, and one running container on n2. */
function running() {
  const cluster = new SimulatedCluster(Configuration.of({}));
  const master = new ScriptedMaster();
  cluster.addNode({ name: 'n1', resource: resource(4096, 4) });
  const id = cluster.submit(Submission.create({ masterSpec: { command: 'scripted' } }), { master });
  cluster.clock.advance(0);
  cluster.addNode({ name: 'n2', resource: resource(4096, 4) });
  master.ask(Ask.create({ count: 1, avoidedNodes: ['n1'] }));
  cluster.clock.advance(1000);
  const [grant] = master.held.values();
  const { workDirectory } = cluster.resourceManager.runtime.state.containers.get(grant.containerId).report;
  const rig = {
    cluster,
    grant,
    get state() {
      return cluster.resourceManager.runtime.state;
    },
    get application() {
      return rig.state.applications.get(id);
    },
    get attemptId() {
      return rig.application.record.attempts.at(-1).id;
    },
    report: (fields) =>
      onStatus(rig.state, rig.state.nodes.get('n2'), ContainerStatus.create({ grant, workDirectory, ...fields })),
    /** Takes the effects so far, and returns the messages of this kind to the AppMaster. */
    told: (kind) => rig.state.outbox.take().flatMap(({ message }) => (message?.$case === kind ? message.value : [])),
    resync(...held) {
      onMasterSession(rig.state, rig.attemptId);
      const holds = held.map((value) => ({ $case: 'holds', value }));
      onMasterMessages(rig.state, rig.attemptId, [...holds, { $case: 'synced', value: { wantsHistory: false } }]);
    },
  };
  return rig;
}

const bytes = (...values) => Uint8Array.of(...values);

test('a note goes to the AppMaster alone, and only the latest after a break or in a new session', () => {
  const rig = running();
  const { containerId } = rig.grant;
  rig.report({ state: 'RUNNING', note: bytes(1) });
  expect(rig.state.outbox.take().map(({ kind }) => kind)).toEqual(['toMaster']);
  onMasterConnection(rig.state, rig.attemptId, false);
  for (const value of [2, 3]) rig.report({ state: 'RUNNING', note: bytes(value) });
  onMasterConnection(rig.state, rig.attemptId, true);
  expect(rig.told('note')).toEqual([{ containerId, note: bytes(3) }]);
  rig.report({ state: 'RUNNING', note: new Uint8Array(40_000) });
  rig.told('note');
  rig.resync(rig.grant);
  expect(rig.told('note')).toEqual([{ containerId, note: bytes(3) }]);
});

test('a success and its last note outlast a restart, as does the interest in its node', () => {
  const rig = running();
  const { cluster } = rig;
  cluster.resourceManager.runtime.run(() => rig.report({ state: 'COMPLETE', tag: 'done', note: bytes(9) }));
  cluster.clock.advance(100);
  cluster.nodes.get('n2').crash();
  cluster.startResourceManager();
  cluster.clock.advance(1000);
  expect([...rig.application.finished.get(rig.grant.containerId).note]).toEqual([9]);
  const cursor = new OutputCursor(rig.state, rig.application);
  const { nodes, outputs } = cursor.next();
  expect(outputs).toEqual([{ tag: 'done', node: 'n2' }]);
  expect(verifyToken(nodeKey(rig.state.secret, 'n2'), nodes[0].token, 0)).toMatchObject({
    role: 'task',
    subject: rig.application.record.id,
  });
  cluster.clock.advance(60_000);
  expect(cursor.next()).toEqual({ nodes: [{ ...nodes[0], state: 'LOST' }], outputs: [] });
  rig.resync();
  expect(rig.told('node')).toEqual([{ node: 'n2', state: 'LOST' }]);
});

test('a reader gets each success once, in order and in pieces, however far it falls behind', () => {
  const { state, application } = running();
  const finish = (from, count) => {
    for (let index = from; index < from + count; index++) {
      const report = ContainerReport.create({ id: `${index}`, tag: `${index}`, node: 'n2', exitStatus: index % 2 });
      recordFinished(state, application, report);
    }
  };
  const cursor = new OutputCursor(state, application);
  expect(cursor.next()).toEqual({ nodes: [], outputs: [] });
  finish(0, 1500);
  const updates = [cursor.next()];
  finish(1500, 1000);
  while (cursor.isBehind) updates.push(cursor.next());
  expect(updates.map(({ nodes }) => nodes.length)).toEqual([1, 0, 0]);
  expect(updates.flatMap(({ outputs }) => outputs.map(({ tag }) => Number(tag)))).toEqual(
    Array.from({ length: 1250 }, (_, index) => 2 * index),
  );
});
