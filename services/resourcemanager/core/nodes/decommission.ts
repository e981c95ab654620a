// How a node that the host lists bar leaves the cluster.
import { deadline } from '../../../../lib/clock.ts';
import type { RefreshNodesRequest, RefreshNodesResult } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain, HeddleError } from '../../../../lib/reasons/reasons.ts';
import { type ClusterNode, isPresent, type State } from '../state.ts';
import { barOf, type HostList, type HostLists, namesOf } from './host-lists.ts';
import { expel, restate } from './nodes.ts';

const NEVER_MS = Number.MAX_SAFE_INTEGER;

/** At start. A node that was barred while no ResourceManager ran gets time. */
export function adoptHosts(state: State, hosts: HostLists): void {
  state.hosts = hosts;
  for (const node of state.nodes.values()) review(state, node, { graceful: true });
}

export function refreshHosts(state: State, hosts: HostLists, request: RefreshNodesRequest): RefreshNodesResult {
  const nodes = [...state.nodes.values()];
  const known = new Set(nodes.flatMap(({ description }) => namesOf(description)));
  const unknownIn = (list: HostList) => [...list.keys()].filter((name) => !known.has(name));
  const leavesOut = nodes.some(
    (node) => isPresent(state, node) && barOf(hosts, node.description)?.code === 'NODE_NOT_INCLUDED',
  );
  // An include file may well name nodes that have yet to join, so that is suspect only if it also puts one out.
  const doubtful = leavesOut ? unknownIn(hosts.included) : [];
  if (leavesOut && doubtful.length === hosts.included.size)
    throw new HeddleError({ code: 'INCLUDES_NO_NODE', names: doubtful });
  state.hosts = hosts;
  const changed = nodes.filter((node) => review(state, node, request));
  const doubts = Object.entries({ include: doubtful, exclude: unknownIn(hosts.excluded) })
    .filter(([, names]) => names.length > 0)
    .map(([list, names]): Cause => ({ code: 'LISTS_UNKNOWN_NODES', list, names }));
  if (hosts.hasNoFiles) doubts.push({ code: 'NO_HOST_LISTS' });
  return {
    changes: changed.map((node) => ({ node: node.description.name, state: node.state })),
    warnings: doubts.map((doubt) => explain(doubt).message),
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
  if (!graceful || !isPresent(state, node)) {
    expel(state, node, 'DECOMMISSIONED', bar);
    return true;
  }
  const own = namesOf(node.description).flatMap((name) => hosts.excluded.get(name) ?? [])[0];
  const seconds = own ?? timeoutSeconds ?? hosts.timeoutSeconds;
  // A refresh that is about some other node must neither cut this one's time short nor give it all over again.
  if (!leavingNodes.has(node)) leavingNodes.set(node, seconds < 0 ? NEVER_MS : deadline(state.now(), seconds * 1000));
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
