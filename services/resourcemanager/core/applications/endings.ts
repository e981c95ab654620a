// How things end, from the smallest up. A container's end may fail its attempt, which may end its application.
import { ExitStatus, endedByCluster, ORDERLY_ABORTS } from '../../../../lib/protocol/exit-status.ts';
import {
  type ApplicationState,
  type AttemptReport,
  JobOutcome,
  MasterEndpoint,
} from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import { markLeaving } from '../../scheduler/books.ts';
import { records } from '../../store/records.ts';
import { boundAttempts } from '../bounds.ts';
import { aborted, closeContainer, type Ending, revoke } from '../containers/containers.ts';
import { dropHoldings } from '../masters/hadoop.ts';
import { weighEnding } from '../nodes/blame.ts';
import { offer } from '../nodes/offer.ts';
import { type Application, type Container, currentAttempt, isFinished, type State } from '../state.ts';
import { askForMaster, save, startAttempt } from './attempts.ts';
import { requestKey } from './ids.ts';

/** How long an AppMaster has to exit by itself once it has finished its job. */
const MASTER_EXIT_GRACE_MS = 10_000;
// Hadoop's AppMasters delete their staging directories only then, and are used to minutes.
export const HADOOP_EXIT_GRACE_MS = 120_000;
// Attempts that the cluster ended are free, so their number needs a bound of its own.
const MOST_ATTEMPTS = 1000;

const OF_FAILED_ATTEMPT = aborted('Container of a failed attempt');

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
    else stopContainer(state, container, aborted(ORDERLY_ABORTS.applicationEnded));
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
