// An admin's size for a node, and the containers that no longer fit it.
import { deadline } from '../../../../lib/clock.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { NodeResourceRequest } from '../../../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../../../lib/reasons/reasons.ts';
import { quoted } from '../../../../lib/reasons/wording.ts';
import { amountsOf, NOTHING, namedAmount, plus, type Resource } from '../../../../lib/resources.ts';
import { stopContainer } from '../applications/endings.ts';
import type { ClusterNode, State } from '../state.ts';
import { applySettings } from './nodes.ts';
import { changeSettings, unknownNode } from './settings.ts';

const MOST_NAMED_TYPES = 100;

export function resizeNode(state: State, request: NodeResourceRequest): ClusterNode {
  const { node: name, resource: given, overcommitTimeoutMs: timeoutMs = -1 } = request;
  const node = state.nodes.get(name);
  if (!node) throw unknownNode(state, name);
  const named = { ...state.nodeSettings.get(name)?.resource?.named, ...given?.named };
  const resource = given && { ...given, named };
  if (resource) checkSize(node, resource);
  const evictsAtMs = timeoutMs < 0 ? undefined : deadline(state.now(), timeoutMs);
  changeSettings(state, name, { resource, evictsAtMs });
  if (evictsAtMs === undefined) state.shrinkingNodes.delete(name);
  else state.shrinkingNodes.set(name, evictsAtMs);
  applySettings(state, node);
  state.outbox.log('info', { node: name, resource: node.description.resource }, 'resized a node');
  evictFromShrunkNodes(state);
  return node;
}

function checkSize({ declared }: ClusterNode, size: Resource): void {
  const refusal = (detail: string) => new HeddleError({ code: 'BAD_REQUEST', detail });
  const types = Object.keys(size.named);
  if (types.length > MOST_NAMED_TYPES) throw refusal(`it has over ${MOST_NAMED_TYPES} resource types`);
  for (const type of types)
    if (!/^[A-Za-z][\w./-]{0,254}$/.test(type)) throw refusal(`${quoted(type)} cannot be a resource type`);
  for (const [type, amount] of amountsOf(size))
    if (amount < 0 || amount >= 2 ** 31) throw refusal(`a node cannot have ${amount} ${type}`);
  // The node hands its own devices out by number.
  const gpus = namedAmount(declared.resource ?? NOTHING, 'gpu');
  if (namedAmount(size, 'gpu') > gpus)
    throw new HeddleError({ code: 'MORE_GPUS_THAN_NODE', node: declared.name, gpus });
}

export function evictFromShrunkNodes(state: State): void {
  for (const [name, atMs] of state.shrinkingNodes) {
    const node = state.nodes.get(name);
    if (!node || state.now() < atMs || state.awaited.has(node)) continue;
    // Orders to stop are not stored, so the deadline is kept until nothing is over.
    if (evictExcess(state, node)) continue;
    state.shrinkingNodes.delete(name);
    changeSettings(state, name, { evictsAtMs: undefined });
  }
}

/** Keeps AppMasters first, then the oldest. Returns whether anything was over. */
function evictExcess(state: State, { containers, description }: ClusterNode): boolean {
  const { name: node, resource: total = NOTHING } = description;
  const byWorth = [...containers].sort(
    ({ report: a, stop: aStop }, { report: b, stop: bStop }) =>
      Number(!bStop) - Number(!aStop) || Number(b.isAppMaster) - Number(a.isAppMaster) || a.grantedMs - b.grantedMs,
  );
  const diagnostics = explain({ code: 'EVICTED_BY_RESIZE', node }).message;
  let kept = NOTHING;
  let isOver = false;
  for (const container of byWorth) {
    const withIt = plus(kept, container.report.resource ?? NOTHING);
    if (state.scheduler.rules.calculator.fitsNode(withIt, total)) kept = withIt;
    else {
      isOver = true;
      stopContainer(state, container, { exitStatus: ExitStatus.PREEMPTED, diagnostics });
    }
  }
  return isOver;
}
