// What `rmadmin` calls.
import { AdminProtocolDefinition } from '../../../lib/hadoop/messages.ts';
import { type Protocol, protocolOf } from '../../../lib/hadoop/protocols.ts';
import { nodeNamesOf, toHadoopNodeId } from '../../../lib/hadoop/records.ts';
import { onlyLabel } from '../../../lib/labels.ts';
import type { Services } from './services.ts';

export function adminProtocol({ admin, nodes }: Services): Protocol {
  return protocolOf(AdminProtocolDefinition, {
    addToClusterNodeLabels: ({ nodeLabels }, caller) =>
      admin(caller).addLabels({
        labels: nodeLabels.map(({ name, isExclusive = true }) => ({ name, exclusive: isExclusive })),
      }),
    removeFromClusterNodeLabels: ({ nodeLabels }, caller) => admin(caller).removeLabels({ names: nodeLabels }),
    async replaceLabelsOnNodes({ nodeToLabels, failOnUnknownNodes }, caller) {
      const known = await nodes(caller);
      const pairs = nodeToLabels.flatMap(({ nodeId = {}, nodeLabels }) =>
        nodeNamesOf(known, nodeId).map((name) => [name, onlyLabel(nodeLabels)]),
      );
      return admin(caller).replaceLabelsOnNodes({ labels: Object.fromEntries(pairs), failOnUnknownNodes });
    },
    refreshQueues: (_request, caller) => admin(caller).refreshQueues({}),
    refreshNodes: ({ decommissionType, decommissionTimeout }, caller) =>
      admin(caller).refreshNodes({ graceful: decommissionType === 'GRACEFUL', timeoutSeconds: decommissionTimeout }),
    async checkForDecommissioningNodes(_request, caller) {
      const leaving = (await nodes(caller)).filter(({ state }) => state === 'DECOMMISSIONING');
      return { nodes: leaving.map(({ description }) => toHadoopNodeId(description?.hadoopAddress, description?.name)) };
    },
    refreshAdminAcls: (_request, caller) => admin(caller).refreshAdminAcls({}),
    refreshClusterMaxPriority: (_request, caller) => admin(caller).refreshMaximumPriority({}),
  });
}
