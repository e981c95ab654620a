// How an application enters: it is checked, placed in a queue and stored, and its first attempt starts.
import { requireOwner } from '../../../../lib/auth/access.ts';
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { deadline } from '../../../../lib/clock.ts';
import { formatContainerId, isUserName } from '../../../../lib/ids.ts';
import { MOST_SUBMISSION_BYTES, MOST_TASKS } from '../../../../lib/protocol/limits.ts';
import { ApplicationRecord, Submission } from '../../../../lib/protocol/messages.ts';
import { placeApplication } from '../../../../lib/queues/placement.ts';
import type { QueueConfig } from '../../../../lib/queues/queue-config.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { checkRoomInCluster, checkRoomInQueue } from '../../scheduler/application-limits.ts';
import { checkAsk, checkExpression, compileAsk } from '../../scheduler/wants.ts';
import { records } from '../../store/records.ts';
import type { StoredApplication } from '../../store/snapshot.ts';
import { requireQueue } from '../access/rights.ts';
import { nodeTokenFor } from '../containers/containers.ts';
import { type Application, isFinished, type State } from '../state.ts';
import { masterAskOf, masterWant, startAttempt } from './attempts.ts';
import { canonicalId, claimId, nextId, requestKey } from './ids.ts';
import { labelOf, masterLabelOf } from './label-choice.ts';

/** The application that this same submission began before, if any. */
export function submittedBefore(state: State, principal: Principal, submission: Submission): Application | undefined {
  const { applicationId, requestId, user } = submission;
  if (!applicationId) return state.requests.get(requestKey(user || principal.user, requestId));
  const application = state.applications.get(canonicalId(applicationId));
  if (application) requireOwner(principal, application.record.user, applicationId);
  return application;
}

export function submit(state: State, principal: Principal, submission: Submission): Application {
  const user = submission.user || principal.user;
  requireOwner(principal, user, 'The name to submit as');
  checkShape(user, submission);
  const repeated = submittedBefore(state, principal, submission);
  if (repeated) return repeated;

  const { scheduler } = state;
  const { config } = scheduler.rules;
  const groups = user === principal.user ? principal.groups : [];
  const queue = placeApplication(config, { queue: submission.queue, user, groups, name: submission.name });
  requireQueue(state, principal, queue.path, user);
  const masterAsk = masterAskOf(submission);
  const masterLabel = masterLabelOf(masterAsk, submission, queue, scheduler.rules);
  checkRoomInQueue(scheduler, queue, user);
  checkRoomInCluster(scheduler);
  if (submission.labelExpression !== undefined)
    checkExpression(scheduler.rules, state, queue, submission.labelExpression);
  checkAsk(scheduler.rules, state, queue, masterAsk, masterLabel.expression);
  for (const ask of submission.plannedAsks)
    checkAsk(scheduler.rules, state, queue, ask, labelOf(ask, submission, queue).expression);

  const lifetimeMs = lifetimeOf(submission, queue);
  const record = ApplicationRecord.create({
    id: submission.applicationId ? claimId(state, principal, submission.applicationId) : nextId(state),
    user,
    queue: queue.path,
    priority: Math.min(submission.priority ?? queue.defaultApplicationPriority, config.maximumApplicationPriority),
    startedMs: state.now(),
    expiresMs: lifetimeMs > 0 ? deadline(state.now(), lifetimeMs) : 0,
    masterLabelExpression: masterLabel.expression,
    masterLabelSource: masterLabel.source,
  });
  const application = enter(state, { record, submission, containers: [], events: [] });
  state.outbox.write(records.submissions.put(submission, record.id));
  state.outbox.log('info', { application: record.id, user, queue: queue.path }, 'accepted an application');
  addTenant(state, application, queue);
  startAttempt(state, application);
  return application;
}

function checkShape(user: string, submission: Submission): void {
  if (!isUserName(user)) throw new HeddleError({ code: 'BAD_USER_NAME', user });
  if (!submission.masterSpec?.command)
    throw new HeddleError({ code: 'BAD_REQUEST', detail: 'it has no AppMaster command' });
  if (submission.maxAttempts < 0) throw new HeddleError({ code: 'BAD_REQUEST', detail: 'its attempts are negative' });
  const { shell, mapReduce } = submission.job ?? {};
  const tasks = Math.max(shell?.taskCount ?? 0, mapReduce?.mapCount ?? 0, mapReduce?.reduceCount ?? 0);
  if (tasks > MOST_TASKS)
    throw new HeddleError({ code: 'BAD_REQUEST', detail: `it has ${tasks} tasks, and the limit is ${MOST_TASKS}` });
  const bytes = Submission.encode(submission).finish().length;
  if (bytes > MOST_SUBMISSION_BYTES)
    throw new HeddleError({ code: 'MESSAGE_TOO_LARGE', limitBytes: MOST_SUBMISSION_BYTES });
}

function lifetimeOf({ lifetimeMs }: Submission, queue: QueueConfig): number {
  const wantedMs = lifetimeMs > 0 ? lifetimeMs : queue.defaultLifetimeSeconds * 1000;
  const mostMs = queue.maximumLifetimeSeconds * 1000;
  return mostMs > 0 ? Math.min(wantedMs || mostMs, mostMs) : wantedMs;
}

export function enter(state: State, { record, submission, containers, events }: StoredApplication): Application {
  const application: Application = {
    record,
    submission,
    tenant: undefined,
    live: new Set(),
    finished: new Map(containers.sort((a, b) => a.finishedMs - b.finishedMs).map((report) => [report.id, report])),
    events: new Map(events.map((event) => [event.index, event])),
    nextEventIndex: (events.at(-1)?.index ?? -1) + 1,
    forgottenCount: 0,
    nodeTokens: new Map(),
    holdings: undefined,
    lastContainerSequence: 0,
    masterHeardAwakeMs: state.awake.now,
    isMasterConnected: false,
    session: undefined,
  };
  state.applications.set(record.id, application);
  if (submission.requestId !== '') state.requests.set(requestKey(record.user, submission.requestId), application);
  for (const { node: name, exitStatus } of containers) {
    // Its AppMaster must hear if a node that holds a task's output never comes back.
    const node = exitStatus === 0 && state.nodes.get(name);
    if (node) nodeTokenFor(application, node);
  }
  (isFinished(application) ? state.retired : state.unfinished).add(application);
  return application;
}

export function addTenant(state: State, application: Application, queue: QueueConfig): void {
  const { record, submission } = application;
  const { id, user, priority, attempts } = record;
  application.tenant = state.scheduler.addTenant({
    id,
    user,
    priority,
    queuePath: queue.path,
    master: masterWant(state, application, queue),
    plannedTasks: submission.plannedAsks.map((ask) =>
      compileAsk(state.scheduler.rules, state, queue, ask, labelOf(ask, submission, queue).expression),
    ),
    nextContainerId: () => {
      const sequence = ++application.lastContainerSequence;
      return formatContainerId({ epoch: state.epoch, applicationId: id, attempt: attempts.length, sequence });
    },
  });
}
