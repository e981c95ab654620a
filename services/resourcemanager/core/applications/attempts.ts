// How an attempt starts: it asks for its AppMaster's container, and launches the AppMaster in what is granted.
import { formatAttemptId } from '../../../../lib/ids.ts';
import { ExitStatus, endedByCluster } from '../../../../lib/protocol/exit-status.ts';
import { Ask, AttemptReport, type Grant, LaunchSpec, type Submission } from '../../../../lib/protocol/messages.ts';
import type { QueueConfig } from '../../../../lib/queues/queue-config.ts';
import { storageNeedsIn } from '../../../../lib/storage/storage.ts';
import type { Want } from '../../scheduler/model.ts';
import { compileAsk, MASTER_ASK_ID } from '../../scheduler/wants.ts';
import { records } from '../../store/records.ts';
import { usableNodes } from '../nodes/usable.ts';
import {
  type Application,
  awaitsHistory,
  type Container,
  currentAttempt,
  hasLaunched,
  masterToken,
  type State,
} from '../state.ts';

// A node on which an AppMaster ran before it died may be sound, and the job's own tasks may fill all the others.
const CRASH_AVOIDED_MS = 5000;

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
