// The ResourceManager's side of the Heartbeat stream.
import { ANY } from '../../../../lib/auth/tokens.ts';
import { isNodeName } from '../../../../lib/ids.ts';
import type { FromNode, NodeDescription } from '../../../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../../../lib/reasons/reasons.ts';
import { amountsOf, NOTHING } from '../../../../lib/resources.ts';
import { MOST_UNACKNOWLEDGED } from '../../../../lib/stream/session.ts';
import { stopContainer } from '../applications/endings.ts';
import { requireBoundedDescription } from '../bounds.ts';
import { aborted } from '../containers/containers.ts';
import { settleNode } from '../containers/reconcile.ts';
import { onNeverStarted, onStatus } from '../containers/statuses.ts';
import { type ClusterNode, isInService, type State } from '../state.ts';
import { barOf } from './host-lists.ts';
import { enterNode, redescribe, restate, takeOut } from './nodes.ts';
import { nodeWarnings, offer, partitionOf } from './offer.ts';

export function onNodeSession(state: State, name: string): void {
  if (!isNodeName(name))
    throw new HeddleError({ code: 'BAD_REQUEST', detail: 'the name is not one that a node can have' });
  onNodeConnection(state, name, false);
  state.registering.set(name, []);
}

/** A node whose stream is down gets no new containers, though it is not lost until it has been silent for long. */
export function onNodeConnection(state: State, name: string, connected: boolean): void {
  const node = state.nodes.get(name);
  if (!node || !isInService(node) || state.registering.has(name) || node.connected === connected) return;
  node.connected = connected;
  offer(state, node);
}

export function onNodeMessages(state: State, name: string, messages: readonly FromNode[]): void {
  for (const message of messages) {
    const opening = state.registering.get(name);
    const node = state.nodes.get(name);
    if (opening && message.$case === 'synced') register(state, name, opening);
    else if (opening && opening.push(message) > MOST_UNACKNOWLEDGED) throw badOpening('its full state never ends');
    else if (!opening && node && isInService(node)) onNodeMessage(state, node, message);
  }
  const node = state.nodes.get(name);
  if (!node) return;
  node.heardAwakeMs = state.awake.now;
  node.heardMs = state.now();
}

const badOpening = (detail: string) => new HeddleError({ code: 'BAD_REQUEST', detail });

function onNodeMessage(state: State, node: ClusterNode, message: FromNode): void {
  if (message.$case === 'status') onStatus(state, node, message.value);
  if (message.$case === 'neverStarted') onNeverStarted(state, node, message.value);
  if (message.$case === 'utilization') node.utilization = message.value;
  if (message.$case === 'holdsKey') onKeyHeld(state, node, message.value);
  if (message.$case === 'describe') {
    describe(state, node, message.value);
    evictIfUnhealthy(state, node);
  }
  if (message.$case === 'shutdown') {
    takeOut(state, node, 'SHUTDOWN');
    state.outbox.toNode(node.description.name, { $case: 'farewell', value: {} });
  }
}

/** Nothing is signed for a node with a key that it may not have yet. */
function onKeyHeld(state: State, node: ClusterNode, keyId: number): void {
  const { name } = node.description;
  const bearer = state.nodeBearers.get(name);
  const wasGiven = bearer?.id !== undefined && state.tokens.get(bearer.id)?.keyId === keyId;
  if (!wasGiven || keyId !== state.keys.newest.id || keyId === node.keys.newest.id) return;
  node.keys = state.keys.forNode(name);
  state.nodeBearers.set(name, { ...bearer, keyId });
  for (const { nodeTokens } of state.unfinished) if (nodeTokens.has(name)) nodeTokens.set(name, '');
}

function register(state: State, name: string, opening: readonly FromNode[]): void {
  state.registering.delete(name);
  const description = opening.find((message) => message.$case === 'describe')?.value;
  if (description?.name !== name) throw badOpening('its full state does not describe it');
  checkDescription(state, description, name);
  const known = state.nodes.get(name);
  const bar = barOf(state.hosts, description);
  if (bar && !(known && state.leavingNodes.has(known))) throw new HeddleError(bar);
  const node = known ?? enterNode(state, description, 'NEW');
  state.awaited.delete(node);
  node.connected = true;
  describe(state, node, description);
  // A token under an older key may be forged, so it gets nothing newer.
  node.keys = state.keys.forNode(name, state.nodeBearers.get(name)?.keyId);
  const warnings = nodeWarnings(state, node);
  state.outbox.toNode(name, { $case: 'registered', value: { keys: [...node.keys.keys], warnings } });
  state.outbox.log('info', { node: name, partition: partitionOf(state, description) }, 'a node registered');

  const statuses = opening.flatMap((message) => (message.$case === 'status' ? [message.value] : []));
  for (const status of statuses) onStatus(state, node, status);
  const held = opening.flatMap((message) => (message.$case === 'holdsApplication' ? [message.value] : []));
  for (const id of held) {
    const ended = state.applications.get(id)?.record.attempts.at(-2);
    if (ended) state.outbox.toNode(name, { $case: 'finishAttempt', value: ended.id });
  }
  settleNode(state, node, new Set(statuses.map(({ grant }) => grant?.containerId ?? '')), held);
  evictIfUnhealthy(state, node);
}

function checkDescription(state: State, description: NodeDescription, name: string): void {
  if (description.name !== name) throw badOpening('it describes another node');
  const { label } = description;
  const { labels = [ANY] } = state.nodeBearers.get(name) ?? {};
  if (label !== '' && !labels.includes(label) && !labels.includes(ANY))
    throw new HeddleError({ code: 'NODE_LABEL_DENIED', node: name, label, labels: [...labels] });
  if (amountsOf(description.resource ?? NOTHING).some(([, amount]) => amount < 0))
    throw badOpening('it offers a negative amount');
  requireBoundedDescription(description);
}

function describe(state: State, node: ClusterNode, description: NodeDescription): void {
  checkDescription(state, description, node.description.name);
  node.declared = description;
  redescribe(state, node);
  restate(state, node);
}

/** Call after the node's containers are known. */
function evictIfUnhealthy(state: State, node: ClusterNode): void {
  if (node.description.healthReport === '') return;
  // One that has not started could still do so, on a node that is known to be broken.
  const doomed = [...node.containers].filter((container) => !node.description.drains || state.unstarted.has(container));
  const { name, healthReport: report } = node.description;
  const ending = aborted(explain({ code: 'RELEASED_ON_UNHEALTHY_NODE', node: name, report }).message);
  for (const container of doomed) stopContainer(state, container, ending);
  offer(state, node);
}
