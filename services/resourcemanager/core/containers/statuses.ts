// What a node says of one of its containers.
import type { ContainerStatus } from '../../../../lib/protocol/messages.ts';
import { NEVER_STARTED_DIAGNOSTICS } from '../../../../lib/protocol/never-started.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { askForMaster } from '../applications/attempts.ts';
import { finishContainer } from '../applications/endings.ts';
import { type ClusterNode, currentAttempt, type State } from '../state.ts';
import { aborted, confirmRunning, factsOfGrant, factsOfStatus } from './containers.ts';
import { onStranger } from './reconcile.ts';

const NEVER_STARTED = aborted(NEVER_STARTED_DIAGNOSTICS);

export function onStatus(state: State, node: ClusterNode, status: ContainerStatus): void {
  const { grant } = status;
  const { name } = node.description;
  const container = grant && state.containers.get(grant.containerId);
  if (grant?.node !== name || (container && container.node !== node)) {
    throw new HeddleError({ code: 'BAD_REQUEST', detail: "it reports another node's container" });
  }
  if (!container) {
    onStranger(state, node, status, grant);
  } else if (status.state === 'COMPLETE') {
    const facts = factsOfStatus(status, container.report);
    const ending = container.allocation ? facts : { ...factsOfGrant(grant), grantedMs: status.startedMs, ...facts };
    finishContainer(state, container, ending);
  } else {
    confirmRunning(state, container, status, grant);
    if (container.isRevoked) askForMaster(state, container.application);
    const attempt = currentAttempt(container.application);
    if (attempt.masterContainerId === grant.containerId && attempt.state === 'ALLOCATED') attempt.state = 'LAUNCHED';
  }
  if (status.state === 'COMPLETE') state.outbox.toNode(name, { $case: 'forget', value: grant.containerId });
}

export function onNeverStarted(state: State, node: ClusterNode, containerId: string): void {
  const container = state.containers.get(containerId);
  if (container?.node === node && state.unstarted.has(container)) finishContainer(state, container, NEVER_STARTED);
}
