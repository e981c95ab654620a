// What an AppMaster is told about the cluster, after any other news.
import type { AskReach, ClusterView, Resource } from '../../../lib/protocol/messages.ts';
import { headroomOf } from '../scheduler/limits.ts';
import type { Tenant } from '../scheduler/model.ts';
import { accountOf } from '../scheduler/partitions.ts';
import { reachOf } from '../scheduler/reach.ts';
import { isRecovering, type MasterSession, type State } from './state.ts';

export function sendViews(state: State): void {
  const due = state.nodesChanged ? state.unfinished : state.viewsDue;
  for (const application of due) {
    const { session, tenant } = application;
    if (!session || session.opening || tenant?.state !== 'active') continue;
    const view = viewOf(state, session, tenant);
    const wording = JSON.stringify(view);
    if (wording === session.lastView) continue;
    session.lastView = wording;
    state.outbox.add({ kind: 'toMaster', attemptId: session.attemptId, message: { $case: 'view', value: view } });
  }
  state.viewsDue.clear();
  state.nodesChanged = false;
}

function viewOf(state: State, session: MasterSession, tenant: Tenant): ClusterView {
  const { scheduler } = state;
  const headroom = new Map<string, Resource>();
  const reach: Record<number, AskReach> = {};
  for (const [id, { want }] of session.asks) {
    reach[id] = reachOf(scheduler, tenant, want);
    for (const { label } of want.targets) {
      if (headroom.has(label)) continue;
      const partition = scheduler.partition(label);
      headroom.set(label, headroomOf(scheduler.rules, partition, accountOf(partition, tenant.queue), tenant.user));
    }
  }
  const recovering = isRecovering(state);
  return { headroom: Object.fromEntries(headroom), nodeCount: scheduler.nodes.size, reach, recovering };
}
