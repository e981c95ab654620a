// What an AppMaster is told about the cluster, after any other news.
import { compileExpression } from '../../../../lib/expressions/compile.ts';
import { Ask, type AskReach, type ClusterView, type Resource } from '../../../../lib/protocol/messages.ts';
import { sameData } from '../../../../lib/protocol/same-data.ts';
import { headroomOf } from '../../scheduler/limits.ts';
import type { Tenant } from '../../scheduler/model.ts';
import { accountOf } from '../../scheduler/partitions.ts';
import { reachOf } from '../../scheduler/reach.ts';
import { labelOf } from '../applications/label-choice.ts';
import { usableNodes } from '../nodes/usable.ts';
import { type Application, isRecovering, type MasterSession, type State, tellMaster } from '../state.ts';

export function sendViews(state: State): void {
  if (!state.nodesChanged && state.viewsDue.size + state.namesDue.size === 0) return;
  if (!isRecovering(state))
    for (const application of state.nodesChanged ? state.unfinished : state.namesDue) sendNames(state, application);
  if (state.namesDue.size > 0) state.namesDue.clear();
  if (state.nodesChanged) state.runningNodes = countRunning(state);
  const due = state.nodesChanged ? state.unfinished : state.viewsDue;
  for (const application of due) {
    const { session, tenant } = application;
    if (!session || session.opening || tenant?.state !== 'active') continue;
    const view = viewOf(state, application, session, tenant);
    if (sameData(view, session.lastView)) continue;
    session.lastView = view;
    state.outbox.add({ kind: 'toMaster', attemptId: session.attemptId, message: { $case: 'view', value: view } });
  }
  // Clearing an old set makes garbage that only a full collection frees.
  state.viewsDue = new Set();
  state.nodesChanged = false;
}

function sendNames(state: State, application: Application): void {
  const { session } = application;
  for (const [askId, sent] of session?.namedNodes ?? []) {
    const want = session?.asks.get(askId)?.want;
    const nodes = want ? usableNodes(state, want) : [];
    if (nodes.join() === sent) continue;
    session?.namedNodes.set(askId, nodes.join());
    tellMaster(state, application, { $case: 'askNodes', value: { askId, nodes } });
  }
}

function viewOf(state: State, { submission }: Application, session: MasterSession, tenant: Tenant): ClusterView {
  const { scheduler } = state;
  const headroom = new Map<string, Resource>();
  const measure = ({ label }: { label: string }) => {
    if (headroom.has(label)) return;
    const partition = scheduler.partition(label);
    headroom.set(label, headroomOf(scheduler.rules, partition, accountOf(partition, tenant.queue), tenant.user));
  };
  for (const { want } of session.asks.values()) want.targets.forEach(measure);
  // Hadoop's AppMasters read the headroom before they ask.
  if (session.isHadoop && session.asks.size === 0)
    compileExpression(labelOf(Ask.create(), submission, tenant.queue.config).expression).forEach(measure);
  let nodeCount = 0;
  for (const count of state.runningNodes.values()) nodeCount += count;
  const { defaultLabelExpression } = tenant.queue.config;
  return {
    headroom: Object.fromEntries(headroom),
    nodeCount,
    queueNodeCount: state.labels.has(defaultLabelExpression)
      ? (state.runningNodes.get(defaultLabelExpression) ?? 0)
      : undefined,
    // The gateway never reads it, and may have 100,000 asks.
    reach: session.isHadoop ? {} : reachByAsk(state, session, tenant),
    recovering: isRecovering(state),
  };
}

/** The last one if it still holds, as it nearly always does: numbered keys are slow to set and to compare. */
function reachByAsk({ scheduler }: State, { asks, lastView }: MasterSession, tenant: Tenant): Record<number, AskReach> {
  let reach = lastView?.reach ?? {};
  for (const [id, { want }] of asks) {
    const present = reachOf(scheduler, tenant, want);
    if (reach[id] === present) continue;
    if (reach === lastView?.reach) reach = { ...reach };
    reach[id] = present;
  }
  return reach;
}

function countRunning(state: State): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { name, partition } of state.scheduler.nodes.values()) {
    if (state.nodes.get(name)?.state === 'RUNNING') counts.set(partition.label, (counts.get(partition.label) ?? 0) + 1);
  }
  return counts;
}
