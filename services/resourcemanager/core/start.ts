// The core as a whole: how it starts, what a scheduling pass leads to, and what the passing of time does.
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import { NOTHING } from '../../../lib/resources.ts';
import { Scheduler } from '../scheduler/scheduler.ts';
import { FORMAT_VERSION, records } from '../store/records.ts';
import type { Snapshot } from '../store/snapshot.ts';
import { FIRST_KEYS, keyringOf } from './access/keys.ts';
import { askForMaster, endFor, launchMaster, prune, stopContainer } from './applications/attempts.ts';
import { recover } from './applications/submit.ts';
import { AwakeClock } from './awake-clock.ts';
import { aborted, grantContainer } from './containers/containers.ts';
import { preempt } from './containers/preemption.ts';
import { Outbox } from './effects.ts';
import { hold, recoverHoldings } from './masters/hadoop.ts';
import { expireLingering } from './masters/lingering.ts';
import { sendViews } from './masters/views.ts';
import { Meters } from './meters.ts';
import { noteProbe, reviewBlame } from './nodes/blame.ts';
import { releaseLeavingNodes } from './nodes/decommission.ts';
import { NO_HOST_LISTS } from './nodes/host-lists.ts';
import { configureScheduler } from './nodes/labels.ts';
import { expireNodes, recoverNode } from './nodes/nodes.ts';
import { evictFromShrunkNodes } from './nodes/resizing.ts';
import { applicationReport } from './reports/applications.ts';
import { type Application, currentAttempt, isRecovering, metersOf, type State, tellMaster } from './state.ts';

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

/** Returns false if it stopped at `mostSteps` with more to do. */
export function schedule(state: State, mostSteps: number): boolean {
  const paused = isRecovering(state);
  const { granted, done } = state.scheduler.schedule(paused ? 0 : mostSteps);
  for (const allocation of granted) {
    const application = state.applications.get(allocation.tenant.id) as Application;
    const [container, grant] = grantContainer(state, application, allocation);
    noteProbe(state, container);
    const { grantedMs } = container.report;
    const meters = metersOf(state, allocation);
    meters.allocated++;
    if (allocation.isMaster) {
      meters.masterWait.observe(grantedMs - currentAttempt(application).startedMs);
      launchMaster(state, container, grant);
      continue;
    }
    const ask = application.session?.asks.get(allocation.askId);
    if (ask) {
      ask.granted++;
      meters.taskWait.observe(ask.ages.grant(grantedMs));
    }
    if (application.session?.isHadoop) hold(state, application, grant);
    tellMaster(state, application, { $case: 'grant', value: grant });
  }
  sendViews(state);
  return done || paused;
}

export function tick(state: State): void {
  const { awake, settings } = state;
  const wasRecovering = isRecovering(state);
  awake.tick(state.now());
  if (wasRecovering !== isRecovering(state)) state.nodesChanged = true;
  expireNodes(state);
  releaseLeavingNodes(state);
  evictFromShrunkNodes(state);
  for (const container of state.unstarted) {
    if (!awake.hasPassed(container.grantedAwakeMs, settings.grantExpiryMs)) break;
    stopContainer(state, container, aborted('Container expired since it was unused'));
  }
  for (const [container, { sinceAwakeMs, graceMs }] of state.leavingMasters) {
    if (!awake.hasPassed(sinceAwakeMs, graceMs)) continue;
    stopContainer(state, container, {
      exitStatus: ExitStatus.KILLED_AFTER_APP_COMPLETION,
      diagnostics: 'Container of a completed application',
    });
  }
  expireLingering(state);
  for (const application of state.unfinished) {
    // Which nodes are usable also depends on where AppMasters are, which no one event announces.
    if (application.session?.namedNodes.size) state.namesDue.add(application);
    if (application.record.attempts.length > 1) askForMaster(state, application);
    expireApplication(state, application);
  }
  reviewBlame(state);
  preempt(state);
}

function expireApplication(state: State, application: Application): void {
  const { expiresMs, startedMs, attempts } = application.record;
  if (expiresMs > 0 && state.now() >= expiresMs) {
    endFor(state, application, 'KILLED', { code: 'LIFETIME_OVER', lifetimeMs: expiresMs - startedMs });
    return;
  }
  const attempt = currentAttempt(application);
  const timeoutMs = application.submission.startTimeoutMs;
  const isUnplaced = attempts.length === 1 && attempt.state === 'SCHEDULED';
  if (timeoutMs > 0 && isUnplaced && state.now() >= startedMs + timeoutMs) {
    const waits = applicationReport(state, application).reasons.map(({ message }) => message);
    endFor(state, application, 'KILLED', { code: 'START_TIMED_OUT', timeoutMs, waits });
    return;
  }
  const { masterExpiryMs } = state.settings;
  if (!state.awake.hasPassed(application.masterHeardAwakeMs, masterExpiryMs)) return;
  const master = state.containers.get(attempt.masterContainerId);
  if (!master) return;
  // With no exit code of its own, the ending counts against the application's attempts, as in YARN.
  const diagnostics = `ApplicationMaster for attempt ${attempt.id} timed out after ${masterExpiryMs / 1000} s of silence`;
  stopContainer(state, master, { exitStatus: ExitStatus.INVALID, diagnostics });
}
