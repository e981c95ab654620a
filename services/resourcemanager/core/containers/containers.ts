// A container's entry in the books: granted, running, complete. What an ending leads to is in applications/endings.ts.
import { deadline } from '../../../../lib/clock.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import {
  ContainerReport,
  type ContainerStatus,
  type Grant,
  type StorageChoice,
} from '../../../../lib/protocol/messages.ts';
import { NOTHING } from '../../../../lib/resources.ts';
import { withPin } from '../../../../lib/tls/target.ts';
import type { Allocation } from '../../scheduler/model.ts';
import { records } from '../../store/records.ts';
import { boundContainer, boundedNote } from '../bounds.ts';
import { followNode } from '../nodes/offer.ts';
import { type Application, type ClusterNode, type Container, metersOf, type State, tellMaster } from '../state.ts';

// Twice the largest job, so that every task's last attempt is normally still known.
const MOST_FINISHED_CONTAINERS = 200_000;

const BLANK_REPORT = ContainerReport.create();

export type Ending = Pick<ContainerReport, 'exitStatus' | 'diagnostics'> & Partial<ContainerReport>;

export const aborted = (diagnostics: string): Ending => ({ exitStatus: ExitStatus.ABORTED, diagnostics });

export function addContainer(
  state: State,
  application: Application,
  node: ClusterNode,
  known: Partial<ContainerReport>,
): Container {
  // `create` would copy the resource, which all of an ask's containers can share.
  const report = Object.assign({ ...BLANK_REPORT }, known);
  report.node = node.description.name;
  report.exitStatus = ExitStatus.INVALID;
  const container: Container = {
    report,
    application,
    node,
    allocation: undefined,
    grantedAwakeMs: state.awake.now,
    start: undefined,
    stop: undefined,
    isRevoked: false,
  };
  state.containers.set(report.id, container);
  application.live.add(container);
  node.containers.add(container);
  return container;
}

/** Also notes that the node now holds the application's files. */
export function nodeTokenFor(application: Application, node: ClusterNode): string {
  const { name } = node.description;
  const { record } = application;
  const { id: subject, user, attempts } = record;
  // For a moment after a rotation, a node lacks the newest key.
  if (record.keyId) record.keyId = Math.min(record.keyId, node.keys.newest.id);
  const token =
    application.nodeTokens.get(name) ||
    node.keys.issue({ user, groups: [], role: 'master', subject, attempt: attempts.length });
  application.nodeTokens.set(name, token);
  return token;
}

export function grantContainer(state: State, application: Application, allocation: Allocation): [Container, Grant] {
  const node = state.nodes.get(allocation.node.name) as ClusterNode;
  const grant: Grant = {
    containerId: allocation.containerId,
    askId: allocation.askId,
    priority: allocation.priority,
    node: node.description.name,
    nodeAddress: withPin(node.description.address, node.description.pin),
    hadoopAddress: node.description.hadoopAddress,
    partition: allocation.node.partition.label,
    resource: allocation.size,
    user: application.record.user,
    isAppMaster: allocation.isMaster,
    borrowed: allocation.borrowed,
    expiresMs: deadline(state.now(), state.settings.grantExpiryMs),
    signature: '',
    nodeToken: nodeTokenFor(application, node),
  };
  grant.signature = node.keys.sign(grant);
  const container = addContainer(state, application, node, factsOfGrant(grant));
  container.report.grantedMs = state.now();
  container.allocation = allocation;
  state.unstarted.add(container);
  state.outbox.announce({ applicationId: application.record.id, container: container.report });
  return [container, grant];
}

export function factsOfGrant({
  containerId,
  partition,
  resource,
  isAppMaster,
  borrowed,
  priority,
}: Grant): Partial<ContainerReport> {
  return { id: containerId, partition, resource, isAppMaster, borrowed, priority };
}

/** The copy that is already held, so that the new one dies young. */
const kept = (known: string, told: string): string => (known === told ? known : told);

const STORAGE_CHOICES: StorageChoice[] = [];

/** There are only a few, and every container would otherwise hold two of its own for as long as its application runs. */
function shared(choice: StorageChoice | undefined): StorageChoice | undefined {
  if (!choice) return undefined;
  const { given, asked } = choice;
  for (const known of STORAGE_CHOICES)
    if (known.given === given && known.asked?.type === asked?.type && known.asked?.ensure === asked?.ensure)
      return known;
  STORAGE_CHOICES.push(choice);
  return choice;
}

/** All but the grant. They are named one by one, as a rest pattern is many times slower. */
export function factsOfStatus(
  status: ContainerStatus,
  known: Pick<ContainerReport, 'workDirectory' | 'logDirectory'> = status,
): Ending & Record<Exclude<keyof ContainerStatus, 'grant'>, unknown> {
  return {
    tag: status.tag,
    state: status.state,
    exitStatus: status.exitStatus,
    diagnostics: status.diagnostics,
    startedMs: status.startedMs,
    finishedMs: status.finishedMs,
    outputBytes: status.outputBytes,
    workDirectory: kept(known.workDirectory, status.workDirectory),
    logDirectory: kept(known.logDirectory, status.logDirectory),
    localStorage: shared(status.localStorage),
    logStorage: shared(status.logStorage),
    note: boundedNote(status.note),
  };
}

/** A node says that it runs the container. After a restart, this is what puts it back on the books. */
export function confirmRunning(state: State, container: Container, status: ContainerStatus, grant: Grant): void {
  const { tenant, record } = container.application;
  const before = container.report;
  const isKnown = container.allocation && before.state === 'RUNNING' && before.workDirectory === status.workDirectory;
  const { containerId, askId, priority, borrowed, isAppMaster: isMaster, resource: size = NOTHING } = grant;
  if (tenant && !container.allocation) {
    const placement = { containerId, size, askId, priority, isMaster, borrowed };
    container.allocation = state.scheduler.adopt(tenant, container.report.node, placement);
    container.report = { ...container.report, ...factsOfGrant(grant), grantedMs: status.startedMs };
  }
  container.start = undefined;
  state.unstarted.delete(container);
  container.report = Object.assign({ ...container.report }, factsOfStatus(status, before));
  container.report.note ??= before.note;
  followNode(container);
  if (status.note) passOnNote(state, container);
  // Notes come twice a second from every task, and are for the AppMaster alone.
  if (!isKnown || !status.note) state.outbox.announce({ applicationId: record.id, container: container.report });
}

/** None are queued for an AppMaster that is away. It gets the latest when it is back. */
export function passOnNote(state: State, { application, report }: Container): void {
  const { id: containerId, note, isAppMaster } = report;
  if (note && !isAppMaster && application.isMasterConnected)
    tellMaster(state, application, { $case: 'note', value: { containerId, note } });
}

/** Takes the container off the books, stores its ending and tells the AppMaster. */
export function closeContainer(state: State, container: Container, ending: Ending): void {
  const { application, allocation } = container;
  // The node may have begun to end it for another cause, but the AppMaster must hear why we did.
  const ordered = container.stop && { exitStatus: container.stop.exitStatus, diagnostics: container.stop.diagnostics };
  const report: ContainerReport = Object.assign({ ...container.report, finishedMs: state.now() }, ending);
  if (ending.exitStatus !== ExitStatus.SUCCESS) Object.assign(report, ordered);
  report.state = 'COMPLETE';
  report.note ??= container.report.note;
  container.report = report;
  state.containers.delete(report.id);
  state.unstarted.delete(container);
  state.leavingMasters.delete(container);
  state.warned.delete(container);
  application.live.delete(container);
  container.node.containers.delete(container);
  if (allocation) {
    metersOf(state, allocation).endings.add(report);
    state.scheduler.release(allocation);
  }
  recordFinished(state, application, report);
  if (!report.isAppMaster) tellMaster(state, application, { $case: 'completion', value: report });
}

export function recordFinished(state: State, application: Application, report: ContainerReport): void {
  const { record, finished } = application;
  boundContainer(report);
  state.outbox.write(records.containers.putFinal(report, record.id, report.id));
  state.outbox.announce({ applicationId: record.id, container: report });
  if (state.retired.has(application)) return;
  finished.set(report.id, report);
  addUsage(record, report, report.finishedMs);
  if (finished.size <= MOST_FINISHED_CONTAINERS) return;
  const [oldest = ''] = finished.keys();
  finished.delete(oldest);
  application.forgottenCount++;
  state.outbox.write(records.containers.delete(record.id, oldest));
}

export interface Usage {
  memoryMbSeconds: number;
  vcoreSeconds: number;
  preemptedContainers: number;
}

export function addUsage(usage: Usage, report: ContainerReport, untilMs: number): void {
  const seconds = report.grantedMs === 0 ? 0 : Math.max(untilMs - report.grantedMs, 0) / 1000;
  usage.memoryMbSeconds += (report.resource?.memoryMb ?? 0) * seconds;
  usage.vcoreSeconds += (report.resource?.vcores ?? 0) * seconds;
  if (report.exitStatus === ExitStatus.PREEMPTED) usage.preemptedContainers++;
}

export function revoke(state: State, container: Container): void {
  container.isRevoked = true;
  state.outbox.toNode(container.report.node, { $case: 'revoke', value: container.report.id });
}
