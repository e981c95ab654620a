import type { ClusterSummary } from '../../../lib/protocol/messages.ts';
import { copyOf } from '../../../lib/resources.ts';
import { leavesOf } from '../core/queues.ts';
import { clusterReport } from '../core/reports/cluster.ts';
import type { State } from '../core/state.ts';

export const leafQueues = (state: State): string[] => leavesOf(state).map(({ path }) => path);

function tally<Item>(items: Iterable<Item>, kindOf: (item: Item) => string): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const item of items) {
    const kind = kindOf(item);
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  return counts;
}

export function clusterSummary(state: State): ClusterSummary {
  return {
    cluster: clusterReport(state),
    partitions: [['', true] as const, ...state.labels].map(([name, exclusive]) => {
      const { nodes, total, root } = state.scheduler.partition(name);
      return { name, exclusive, nodes: nodes.size, total: copyOf(total), used: copyOf(root.used) };
    }),
    nodes: tally(state.nodes.values(), (node) => node.state),
    applications: tally(state.applications.values(), ({ record }) => record.state),
    containers: state.containers.size,
    leafQueues: leafQueues(state),
  };
}
