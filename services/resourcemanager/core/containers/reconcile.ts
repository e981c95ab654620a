// Squares the books with what nodes and AppMasters have, after a restart or a lost session.
import { parseContainerId } from '../../../../lib/ids.ts';
import { ExitStatus, ORDERLY_ABORTS } from '../../../../lib/protocol/exit-status.ts';
import { ContainerReport, type ContainerStatus, type Grant } from '../../../../lib/protocol/messages.ts';
import { finishContainer, stopContainer } from '../applications/endings.ts';
import { lingersOn, stillLingers } from '../masters/lingering.ts';
import { type Application, type ClusterNode, isFinished, type State, tellMaster } from '../state.ts';
import {
  aborted,
  addContainer,
  confirmRunning,
  factsOfGrant,
  factsOfStatus,
  nodeTokenFor,
  recordFinished,
  revoke,
} from './containers.ts';

const UNKNOWN_TO_NODE = aborted('Container was unknown to its node after a restart');

/** A container from before the restart. It is taken to be running until its node says otherwise, or is lost. */
export function expectContainer(
  state: State,
  application: Application,
  known: Pick<ContainerReport, 'id' | 'node' | 'isAppMaster'>,
): void {
  const node = state.nodes.get(known.node);
  if (node && state.awaited.has(node)) {
    addContainer(state, application, node, { ...known, state: 'RUNNING' });
  } else if (node) {
    finishContainer(state, addContainer(state, application, node, known), UNKNOWN_TO_NODE);
  } else {
    const report = ContainerReport.create({ ...known, ...UNKNOWN_TO_NODE, state: 'COMPLETE', finishedMs: state.now() });
    tellMaster(state, application, { $case: 'completion', value: report });
  }
}

/** A container that is not on the books: from before the restart, or one that was given up. */
export function onStranger(state: State, node: ClusterNode, status: ContainerStatus, grant: Grant): void {
  const { containerId } = grant;
  const { applicationId, epoch } = parseContainerId(containerId);
  const application = state.applications.get(applicationId);
  if (application && stillLingers(state, application, status)) return;
  const isNews = application && epoch < state.epoch && !application.finished.has(containerId);
  const facts = { ...factsOfGrant(grant), node: grant.node, grantedMs: status.startedMs };
  if (status.state === 'COMPLETE') {
    if (isNews) recordFinished(state, application, ContainerReport.create({ ...facts, ...factsOfStatus(status) }));
    return;
  }
  if (!isNews || isFinished(application)) {
    const value = {
      containerId,
      exitStatus: ExitStatus.KILLED_BY_RESOURCEMANAGER,
      diagnostics: 'Container Killed by ResourceManager',
    };
    state.outbox.toNode(grant.node, { $case: 'stop', value });
    return;
  }
  const container = addContainer(state, application, node, facts);
  confirmRunning(state, container, status, grant);
  // A synced AppMaster has named all that it holds, and the present AppMaster's own container is always expected.
  const isUnwanted = grant.isAppMaster || (application.session !== undefined && !application.session.opening);
  if (isUnwanted) stopContainer(state, container, aborted(ORDERLY_ABORTS.released));
}

/** After a node's full state: what it did not report is gone, and orders that it missed are given again. */
export function settleNode(
  state: State,
  node: ClusterNode,
  reported: ReadonlySet<string>,
  applicationIds: readonly string[],
): void {
  const { name } = node.description;
  for (const container of [...node.containers]) {
    if (reported.has(container.report.id)) {
      if (container.stop) state.outbox.toNode(name, { $case: 'stop', value: container.stop });
    } else if (container.start) {
      state.outbox.toNode(name, { $case: 'start', value: container.start });
    } else if (!state.unstarted.has(container)) {
      finishContainer(state, container, UNKNOWN_TO_NODE);
    } else if (container.isRevoked) {
      revoke(state, container);
    }
  }
  for (const id of applicationIds) {
    const application = state.applications.get(id);
    if (application && !state.retired.has(application)) nodeTokenFor(application, node);
    else if (!application || !lingersOn(state, application, name))
      state.outbox.toNode(name, { $case: 'finishApplication', value: id });
  }
}
