// How the core starts: empty, or where the store left it.
import { NOTHING } from '../../../lib/resources.ts';
import { Scheduler } from '../scheduler/scheduler.ts';
import { FORMAT_VERSION, records } from '../store/records.ts';
import type { Snapshot } from '../store/snapshot.ts';
import { FIRST_KEYS, keyringOf } from './access/keys.ts';
import { prune } from './applications/endings.ts';
import { recover } from './applications/recover.ts';
import { AwakeClock } from './awake-clock.ts';
import { Outbox } from './effects.ts';
import { recoverHoldings } from './masters/hadoop.ts';
import { Meters } from './meters.ts';
import { NO_HOST_LISTS } from './nodes/host-lists.ts';
import { recoverNode } from './nodes/nodes.ts';
import { configureScheduler } from './queues.ts';
import type { State } from './state.ts';

export type Surroundings = Pick<State, 'settings' | 'secret' | 'address' | 'now'>;

export function startCore(surroundings: Surroundings, snapshot: Snapshot): State {
  const { settings, now } = surroundings;
  const declared = [...snapshot.labels, ...settings.labels];
  const keyRecords = snapshot.keys ?? FIRST_KEYS;
  const state: State = {
    ...surroundings,
    admins: settings.admins,
    keyRecords,
    keys: keyringOf(surroundings.secret, keyRecords),
    tokens: new Map(snapshot.tokens.map((record) => [record.id, record])),
    nodeBearers: new Map(),
    clusterId: Math.max(now(), (snapshot.cluster?.clusterId ?? 0) + 1),
    epoch: snapshot.cluster ? snapshot.cluster.epoch + 1 : 0,
    awake: new AwakeClock(settings.tickMs, now()),
    outbox: new Outbox(),
    meters: new Meters(),
    scheduler: new Scheduler(settings.scheduler, settings.policy),
    labels: new Map([...settings.assumedLabels, ...declared].map(({ name, exclusive }) => [name, exclusive])),
    declaredLabels: new Set(declared.map(({ name }) => name)),
    nodeSettings: new Map(snapshot.nodeSettings.map((record) => [record.name, record])),
    nodes: new Map(),
    awaited: new Set(),
    hosts: NO_HOST_LISTS,
    leavingNodes: new Map(),
    shrinkingNodes: new Map(
      snapshot.nodeSettings.flatMap(({ name, evictsAtMs }) => (evictsAtMs === undefined ? [] : [[name, evictsAtMs]])),
    ),
    suspects: new Set(),
    registering: new Map(),
    largestNode: NOTHING,
    runningNodes: new Map(),
    applications: new Map(),
    unfinished: new Set(),
    retired: new Set(),
    requests: new Map(),
    lastApplicationSequence: 0,
    issuedIds: new Map(snapshot.issuedIds.map(({ applicationId, user }) => [applicationId, user])),
    containers: new Map(),
    unstarted: new Set(),
    leavingMasters: new Map(),
    lingering: new Set(),
    warned: new Map(),
    lastPreemptionAwakeMs: 0,
    viewsDue: new Set(),
    nodesChanged: false,
    allHeardAwakeMs: 0,
    namesDue: new Set(),
  };
  state.outbox.write(
    records.cluster.put({ formatVersion: FORMAT_VERSION, epoch: state.epoch, clusterId: state.clusterId }),
  );
  configureScheduler(state, settings.scheduler);
  for (const node of snapshot.nodes) recoverNode(state, node);
  for (const application of snapshot.applications) recover(state, application);
  recoverHoldings(state, snapshot.holdings);
  prune(state);
  return state;
}
