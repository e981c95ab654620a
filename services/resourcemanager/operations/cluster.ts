import type { ClusterDefinition } from '../../../lib/protocol/messages.ts';
import type { Handlers } from '../../../lib/rpc/operations.ts';
import { listAttributes } from '../core/nodes/attributes.ts';
import { clusterReport } from '../core/reports/cluster.ts';
import { queueReports } from '../core/reports/queues.ts';
import type { Backend } from './backend.ts';

export function clusterHandlers({ calls: { call }, listings }: Backend): Handlers<typeof ClusterDefinition> {
  return {
    listQueues: () => call(queueReports),
    listNodeAttributes: () => call((state) => ({ attributes: listAttributes(state) })),
    getCluster: () => call(clusterReport),
    listNodes: async (_request, caller) => ({
      nodes: await listings.nodes(caller, await call((state) => [...state.nodes.values()])),
    }),
  };
}
