// An application's life once it is accepted: its attempts, its ending, and its place among the finished.
import { formatAttemptId } from '../../../../lib/ids.ts';
import { ExitStatus, endedByCluster } from '../../../../lib/protocol/exit-status.ts';
import {
  type ApplicationState,
  Ask,
  AttemptReport,
  type Grant,
  JobOutcome,
  LaunchSpec,
  MasterEndpoint,
  type Submission,
} from '../../../../lib/protocol/messages.ts';
import type { QueueConfig } from '../../../../lib/queues/queue-config.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import { storageNeedsIn } from '../../../../lib/storage/storage.ts';
import { markLeaving } from '../../scheduler/books.ts';
import type { Want } from '../../scheduler/model.ts';
import { compileAsk, MASTER_ASK_ID } from '../../scheduler/wants.ts';
import { records } from '../../store/records.ts';
import { boundAttempts } from '../bounds.ts';
import { aborted, closeContainer, type Ending } from '../containers/containers.ts';
import { dropHoldings } from '../masters/hadoop.ts';
import { weighEnding } from '../nodes/blame.ts';
import { offer } from '../nodes/offer.ts';
import { usableNodes } from '../nodes/usable.ts';
import {
  type Application,
  awaitsHistory,
  type Container,
  currentAttempt,
  hasLaunched,
  isFinished,
  masterToken,
  type State,
} from '../state.ts';

/** How long an AppMaster has to exit by itself once it has finished its job. */
const MASTER_EXIT_GRACE_MS = 10_000;
// Hadoop's AppMasters delete their staging directories only then, and are used to minutes.
export const HADOOP_EXIT_GRACE_MS = 120_000;
// A node on which an AppMaster ran before it died may be sound, and the job's own tasks may fill all the others.
const CRASH_AVOIDED_MS = 5000;
// Attempts that the cluster ended are free, so their number needs a bound of its own.
const MOST_ATTEMPTS = 1000;

const OF_FAILED_ATTEMPT = aborted('Container of a failed attempt');

export const requestKey = (user: string, requestId: string): string => `${user} ${requestId}`;

export function save(state: State, { record }: Application): void {
  state.outbox.write(records.applications.put(record, record.id));
  state.outbox.announce({ applicationId: record.id });
}

/** Its variables decide its directories at launch, so they decide its node too. */
export function masterAskOf({ masterAsk, masterSpec }: Submission): Ask {
  const { localStorage, logStorage } = storageNeedsIn({
    ...masterSpec?.environment,
    ...masterSpec?.literalEnvironment,
  });
  return Ask.create({
    ...masterAsk,
    localStorage: localStorage ?? masterAsk?.localStorage,
    logStorage: logStorage ?? masterAsk?.logStorage,
  });
}

export function masterWant(state: State, { submission, record }: Application, queue: QueueConfig): Want {
  const ask = Ask.create({ ...masterAskOf(submission), id: MASTER_ASK_ID });
  return compileAsk(state.scheduler.rules, state, queue, ask, record.masterLabelExpression);
}

/** The next AppMaster waits until it can be told exactly what its predecessor started, so that no task runs twice. */
export function askForMaster(state: State, application: Application): void {
  const { tenant, live } = application;
  if (!tenant || currentAttempt(application).state !== 'SCHEDULED') return;
  if (application.submission.keepContainers && awaitsHistory(state, application)) return;
  for (const container of live) if (container.isRevoked && state.unstarted.has(container)) return;
  const want = masterWant(state, application, tenant.queue.config);
  const avoided = nodesToAvoid(state, application, want);
  const asked = tenant.requests.get(MASTER_ASK_ID)?.want.avoided;
  if (!asked || [...asked].join() !== avoided.join())
    state.scheduler.ask(tenant, { ...want, avoided: new Set(avoided) }, 1);
}

/** The nodes on which its AppMasters have failed, or as many of the latest as leave a node to run on. */
function nodesToAvoid(state: State, { record }: Application, want: Want): string[] {
  const tellsAgainstNode = ({ exitStatus, registeredMs, finishedMs }: AttemptReport) =>
    finishedMs > 0 &&
    !endedByCluster(exitStatus) &&
    (registeredMs === 0 || state.now() - finishedMs < CRASH_AVOIDED_MS);
  const failedOn = record.attempts.filter(tellsAgainstNode).map(({ node }) => node);
  const avoided = [...new Set(failedOn.reverse())];
  const usable = avoided.length > 0 ? usableNodes(state, want) : [];
  while (avoided.length > 0 && usable.every((node) => avoided.includes(node))) avoided.pop();
  return avoided;
}

export function startAttempt(state: State, application: Application): void {
  const { record } = application;
  const id = formatAttemptId({ applicationId: record.id, attempt: record.attempts.length + 1 });
  for (const node of application.nodeTokens.keys()) {
    application.nodeTokens.set(node, '');
    state.outbox.toNode(node, { $case: 'finishAttempt', value: currentAttempt(application).id });
  }
  record.attempts.push(AttemptReport.create({ id, startedMs: state.now(), exitStatus: ExitStatus.INVALID }));
  record.state = 'ACCEPTED';
  application.lastContainerSequence = 0;
  askForMaster(state, application);
  save(state, application);
}

export function launchMaster(state: State, container: Container, grant: Grant): void {
  const { application } = container;
  const { record, submission } = application;
  const attempt = currentAttempt(application);
  if (!hasLaunched(application)) record.keyId = container.node.keys.newest.id || undefined;
  Object.assign(attempt, { state: 'ALLOCATED', masterContainerId: grant.containerId, node: grant.node });
  application.masterHeardAwakeMs = state.awake.now;
  const spec = LaunchSpec.create(submission.masterSpec);
  Object.assign(spec.literalEnvironment, {
    HEDDLE_TOKEN: masterToken(state, application),
    APP_SUBMIT_TIME_ENV: String(record.startedMs),
    // Spark starts each of its UI's links with this, and browsers reach that UI through no proxy.
    APPLICATION_WEB_PROXY_BASE: spec.hadoop ? '' : `/proxy/${record.id}`,
  });
  container.start = { grant, spec };
  save(state, application);
  state.outbox.toNode(grant.node, { $case: 'start', value: container.start });
}

/** A running container keeps its resources until its node says that it is gone. */
export function stopContainer(state: State, container: Container, { exitStatus, diagnostics }: Ending): void {
  if (container.stop || container.report.state === 'COMPLETE') return;
  container.stop = { containerId: container.report.id, exitStatus, diagnostics };
  if (container.allocation) markLeaving(container.allocation);
  state.outbox.toNode(container.report.node, { $case: 'stop', value: container.stop });
  if (state.unstarted.has(container)) finishContainer(state, container, { exitStatus, diagnostics });
}

export function finishContainer(state: State, container: Container, ending: Ending): void {
  if (container.report.state === 'COMPLETE') return;
  const { application } = container;
  closeContainer(state, container, ending);
  weighEnding(state, container);
  if (container.node.state !== 'RUNNING') offer(state, container.node);
  const { id, exitStatus, diagnostics } = container.report;
  const attempt = currentAttempt(application);
  if (id === attempt.masterContainerId) {
    attempt.exitStatus = exitStatus;
    const unfinished = { code: 'MASTER_LEFT_UNFINISHED', hasRegistered: attempt.registeredMs > 0 } as const;
    if (!isFinished(application))
      failAttempt(state, application, exitStatus === ExitStatus.SUCCESS ? explain(unfinished).message : diagnostics);
  }
  if (container.isRevoked) askForMaster(state, application);
  retireIfDone(state, application);
}

export function failAttempt(state: State, application: Application, diagnostics: string): void {
  const { record, submission, tenant } = application;
  const attempt = currentAttempt(application);
  Object.assign(attempt, { state: 'FAILED', finishedMs: state.now(), diagnostics });
  boundAttempts(record.attempts);
  state.outbox.log('warn', { attempt: attempt.id, exitStatus: attempt.exitStatus }, 'an attempt failed');
  endSession(state, application);

  const { masterAttempts, mostMasterAttempts } = state.settings;
  const allowed = Math.min(submission.maxAttempts || masterAttempts, mostMasterAttempts);
  const since = submission.attemptFailuresValidityMs > 0 ? state.now() - submission.attemptFailuresValidityMs : 0;
  const failures = record.attempts.filter(
    (past) => !endedByCluster(past.exitStatus) && past.finishedMs >= since,
  ).length;
  if (failures >= allowed || record.attempts.length >= MOST_ATTEMPTS) {
    const { id: attemptId, exitStatus, node } = attempt;
    const facts = { applicationId: record.id, failures, attemptId, exitStatus, node, diagnostics };
    endFor(state, application, 'FAILED', { code: 'MASTER_FAILED', ...facts });
    return;
  }
  for (const container of [...application.live]) {
    if (!submission.keepContainers) stopContainer(state, container, OF_FAILED_ATTEMPT);
    else if (state.unstarted.has(container)) revoke(state, container);
  }
  if (!submission.keepContainers) dropHoldings(state, application);
  record.blacklistedNodes = [];
  if (tenant) {
    state.scheduler.clearAsks(tenant);
    state.scheduler.setBlacklist(tenant, []);
  }
  startAttempt(state, application);
}

export function revoke(state: State, container: Container): void {
  container.isRevoked = true;
  state.outbox.toNode(container.report.node, { $case: 'revoke', value: container.report.id });
}

function endSession(state: State, application: Application, isLast = false): void {
  const attemptId = currentAttempt(application).id;
  application.session = undefined;
  state.outbox.add({
    kind: 'endMasterSession',
    attemptId,
    reason: explain({ code: 'ATTEMPT_OVER', attemptId, isLast }),
  });
}

/** Ends the application from outside, AppMaster and all. */
export function endFor(state: State, application: Application, status: 'FAILED' | 'KILLED', cause: Cause): void {
  if (isFinished(application)) return;
  endSession(state, application, true);
  end(state, application, status, JobOutcome.create({ status, diagnostics: explain(cause).message }));
}

/** YARN's FINISHED means only that the AppMaster said how the job ended. */
export function endByMaster(state: State, application: Application, outcome: JobOutcome): void {
  const attempt = currentAttempt(application);
  const { trackingUrl } = outcome;
  if (trackingUrl) attempt.endpoint = MasterEndpoint.create({ ...attempt.endpoint, trackingUrl });
  end(state, application, 'FINISHED', outcome);
}

function end(
  state: State,
  application: Application,
  how: ApplicationState & AttemptReport['state'],
  outcome: JobOutcome,
): void {
  const { record, tenant } = application;
  Object.assign(record, { state: how, outcome, finishedMs: Math.max(state.now(), 1) });
  const attempt = currentAttempt(application);
  if (attempt.finishedMs === 0) Object.assign(attempt, { state: how, finishedMs: record.finishedMs });
  state.unfinished.delete(application);
  state.outbox.log('info', { application: record.id, status: outcome.status }, 'an application ended');
  if (tenant) state.scheduler.endTenant(tenant);
  dropHoldings(state, application);
  save(state, application);
  const graceMs = application.session?.isHadoop ? HADOOP_EXIT_GRACE_MS : MASTER_EXIT_GRACE_MS;
  for (const container of [...application.live]) {
    const exitsByItself = how === 'FINISHED' && container.report.id === attempt.masterContainerId;
    if (exitsByItself) state.leavingMasters.set(container, { sinceAwakeMs: state.awake.now, graceMs });
    else stopContainer(state, container, aborted('Container of a completed application'));
  }
  retireIfDone(state, application);
}

/** Once nothing of a finished application runs, its nodes clean up and its history leaves memory. */
function retireIfDone(state: State, application: Application): void {
  if (!isFinished(application) || application.live.size > 0 || state.retired.has(application)) return;
  save(state, application);
  endSession(state, application);
  for (const node of application.nodeTokens.keys()) {
    state.outbox.toNode(node, { $case: 'finishApplication', value: application.record.id });
  }
  application.nodeTokens.clear();
  application.finished.clear();
  application.events.clear();
  if (application.tenant) state.scheduler.removeTenant(application.tenant);
  application.tenant = undefined;
  state.retired.add(application);
  prune(state);
}

export function prune(state: State): void {
  for (const application of state.retired) {
    if (state.retired.size <= state.settings.keptApplications) return;
    const { id, user } = application.record;
    state.retired.delete(application);
    state.applications.delete(id);
    state.requests.delete(requestKey(user, application.submission.requestId));
    for (const table of [records.applications, records.submissions, records.containers, records.events]) {
      state.outbox.write(table.deleteUnder(id));
    }
  }
}
