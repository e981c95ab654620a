// A node's life: how it enters the cluster, changes state and leaves.
import type { NodeDescription, NodeRecord, NodeState } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import { combine, NOTHING } from '../../../../lib/resources.ts';
import { records } from '../../store/records.ts';
import { finishContainer } from '../applications/endings.ts';
import { aborted } from '../containers/containers.ts';
import { type ClusterNode, isInService, isPresent, type State, tellMaster } from '../state.ts';
import { offer } from './offer.ts';
import { withSettings } from './settings.ts';

const ON_LOST_NODE = aborted('Container released on a *lost* node');
const ON_DECOMMISSIONED_NODE = aborted('Container released on a decommissioned node');

export function enterNode(state: State, declared: NodeDescription, initial: NodeState): ClusterNode {
  const description = withSettings(state, declared);
  const node: ClusterNode = {
    declared,
    description,
    utilization: undefined,
    state: initial,
    keys: state.keys.forNode(description.name),
    connected: false,
    heardAwakeMs: state.awake.now,
    heardMs: 0,
    containers: new Set(),
    blames: new Map(),
    aside: undefined,
  };
  state.nodes.set(description.name, node);
  state.largestNode = combine(state.largestNode, description.resource ?? NOTHING, Math.max);
  return node;
}

export function recoverNode(state: State, { description, state: was, leavesAtMs }: NodeRecord): void {
  if (!description) return;
  const node = enterNode(state, description, was);
  if (!isInService(node) && was !== 'NEW') return;
  node.state = 'NEW';
  state.awaited.add(node);
  if (leavesAtMs !== undefined) state.leavingNodes.set(node, leavesAtMs);
}

/** Call when an admin's settings for the node have changed. */
export function applySettings(state: State, node: ClusterNode): void {
  redescribe(state, node);
  offer(state, node);
}

export function redescribe(state: State, node: ClusterNode): void {
  const description = withSettings(state, node.declared);
  const isResized = JSON.stringify(node.description.resource) !== JSON.stringify(description.resource);
  node.description = description;
  if (isResized) {
    const sizes = [...state.nodes.values()].map((other) => other.description.resource ?? NOTHING);
    state.largestNode = sizes.reduce((largest, size) => combine(largest, size, Math.max), NOTHING);
  }
}

/** For a node that is in the cluster, or awaited: works out its state again, and tells all who care. */
export function restate(state: State, node: ClusterNode): void {
  const health = node.description.healthReport === '' ? 'RUNNING' : 'UNHEALTHY';
  const present = state.leavingNodes.has(node) ? 'DECOMMISSIONING' : health;
  setState(state, node, state.awaited.has(node) ? 'NEW' : present);
  offer(state, node);
}

function setState(state: State, node: ClusterNode, next: NodeState): void {
  const { declared: description, state: was } = node;
  node.state = next;
  state.outbox.write(
    records.nodes.put({ description, state: next, leavesAtMs: state.leavingNodes.get(node) }, description.name),
  );
  if (was === next || (was === 'NEW' && next === 'RUNNING')) return;
  for (const application of state.unfinished) {
    if (!application.nodeTokens.has(description.name)) continue;
    tellMaster(state, application, { $case: 'node', value: { node: description.name, state: next } });
  }
}

type Departure = 'LOST' | 'SHUTDOWN' | 'DECOMMISSIONED';

export function takeOut(state: State, node: ClusterNode, how: Departure): void {
  const next = state.leavingNodes.delete(node) ? 'DECOMMISSIONED' : how;
  const { name } = node.description;
  state.outbox.log(next === 'LOST' ? 'warn' : 'info', { node: name, state: next }, 'a node left');
  node.connected = false;
  node.utilization = undefined;
  state.awaited.delete(node);
  setState(state, node, next);
  const ending = how === 'DECOMMISSIONED' ? ON_DECOMMISSIONED_NODE : ON_LOST_NODE;
  for (const container of [...node.containers]) finishContainer(state, container, ending);
  state.scheduler.removeNode(name);
  state.nodesChanged = true;
}

/** Takes a node out against its will. If it is connected, it hears why. */
export function expel(state: State, node: ClusterNode, how: Departure, cause: Cause): void {
  const { name } = node.description;
  takeOut(state, node, how);
  state.registering.delete(name);
  state.outbox.add({ kind: 'endNodeSession', node: name, reason: explain(cause) });
}

export function expireNodes(state: State): void {
  const { nodeExpiryMs } = state.settings;
  if (!state.awake.hasPassed(state.allHeardAwakeMs, nodeExpiryMs)) return;
  state.allHeardAwakeMs = state.awake.now;
  for (const node of state.nodes.values()) {
    if (!isPresent(state, node)) continue;
    state.allHeardAwakeMs = Math.min(state.allHeardAwakeMs, node.heardAwakeMs);
    if (!state.awake.hasPassed(node.heardAwakeMs, nodeExpiryMs)) continue;
    expel(state, node, 'LOST', { code: 'NODE_EXPIRED', node: node.description.name, nodeExpiryMs });
  }
}
