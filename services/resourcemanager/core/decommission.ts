// How a node that the host lists bar leaves the cluster.
import { deadline } from '../../../lib/clock.ts';
import type { RefreshNodesRequest, RefreshNodesResult } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { barOf, type HostLists, namesOf } from './host-lists.ts';
import { expel, restate } from './nodes.ts';
import { type ClusterNode, isInService, type State } from './state.ts';

const NEVER_MS = Number.MAX_SAFE_INTEGER;

/** At start. A node that was barred while no ResourceManager ran gets time, and one that had a deadline keeps it. */
export function adoptHosts(state: State, hosts: HostLists): void {
  state.hosts = hosts;
  for (const node of state.nodes.values()) {
    if (!state.leavingNodes.has(node) || !barOf(hosts, node.description)) review(state, node, { graceful: true });
  }
}

export function refreshHosts(state: State, hosts: HostLists, request: RefreshNodesRequest): RefreshNodesResult {
  state.hosts = hosts;
  const nodes = [...state.nodes.values()];
  const changed = nodes.filter((node) => review(state, node, request));
  const known = new Set(nodes.flatMap(({ description }) => namesOf(description)));
  const unknown = [...hosts.excluded.keys()].filter((name) => !known.has(name));
  return {
    changes: changed.map((node) => ({ node: node.description.name, state: node.state })),
    warnings: unknown.length > 0 ? [explain({ code: 'EXCLUDES_UNKNOWN_NODES', names: unknown }).message] : [],
  };
}

/** Returns whether the lists bear on the node. */
function review(state: State, node: ClusterNode, { graceful, timeoutSeconds }: RefreshNodesRequest): boolean {
  const { hosts, leavingNodes } = state;
  const bar = barOf(hosts, node.description);
  if (!bar) {
    const wasLeaving = leavingNodes.delete(node);
    if (wasLeaving) restate(state, node);
    return wasLeaving;
  }
  if (node.state === 'DECOMMISSIONED') return false;
  if (!graceful || !(isInService(node) || state.awaited.has(node))) {
    expel(state, node, 'DECOMMISSIONED', bar);
    return true;
  }
  const own = namesOf(node.description).flatMap((name) => hosts.excluded.get(name) ?? [])[0];
  const seconds = own ?? timeoutSeconds ?? hosts.timeoutSeconds;
  // A refresh that is about some other node must not give this one its time all over again.
  const leavesAtMs = seconds < 0 ? NEVER_MS : deadline(state.now(), seconds * 1000);
  leavingNodes.set(node, Math.min(leavingNodes.get(node) ?? NEVER_MS, leavesAtMs));
  restate(state, node);
  return true;
}

/** A node stays for the applications that have run on it too, since it serves their map outputs. */
export function releaseLeavingNodes(state: State): void {
  for (const [node, leavesAtMs] of state.leavingNodes) {
    const { name } = node.description;
    const isNeeded = () =>
      !node.connected ||
      node.containers.size > 0 ||
      [...state.unfinished].some(({ nodeTokens }) => nodeTokens.has(name));
    if (state.now() < leavesAtMs && isNeeded()) continue;
    expel(state, node, 'DECOMMISSIONED', barOf(state.hosts, node.description) ?? { code: 'NODE_EXCLUDED', node: name });
  }
}
