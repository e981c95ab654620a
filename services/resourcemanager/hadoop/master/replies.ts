// The core's news as Hadoop's records.
import type * as yarn from '../../../../lib/hadoop/messages.ts';
import {
  hadoopNodeReport,
  resourceTypeOf,
  toHadoopContainerId,
  toHadoopNodeId,
  toHadoopResource,
} from '../../../../lib/hadoop/records.ts';
import { containerToken, masterToken, nodeToken } from '../../../../lib/hadoop/tokens.ts';
import type {
  ClusterView,
  ContainerReport,
  Grant,
  MasterRegistered,
  NodeState,
} from '../../../../lib/protocol/messages.ts';
import { amountsOf, NOTHING, plus } from '../../../../lib/resources.ts';
import type { Hosts } from './hosts.ts';

export type Registered = Partial<yarn.RegisterApplicationMasterResponse>;
export type Allocated = Partial<yarn.AllocateResponse>;

interface News {
  /** Each with the id of the request that it answers. */
  grants: [Grant, string][];
  completions: ContainerReport[];
  warned: string[];
  nodes: ReadonlyMap<string, NodeState>;
  view: ClusterView;
  token: string | undefined;
}

/** An AppMaster keeps one token for each node's address, so it is sent only those that are new. */
export class NodeTokens {
  private readonly sent = new Map<string, string>();

  newIn(grants: readonly Grant[]): yarn.NmToken[] {
    return grants.flatMap((grant) => {
      const { hadoopAddress: address = '' } = grant;
      if (this.sent.get(address) === grant.nodeToken) return [];
      this.sent.set(address, grant.nodeToken);
      return { nodeId: toHadoopNodeId(address, grant.node), token: nodeToken(grant, address) };
    });
  }
}

function containerOf(grant: Grant, hosts: Hosts): yarn.Container {
  return {
    id: toHadoopContainerId(grant.containerId),
    nodeId: toHadoopNodeId(grant.hadoopAddress, grant.node),
    nodeHttpAddress: hosts.report(grant.node)?.description?.httpAddress ?? '',
    resource: toHadoopResource(grant.resource),
    priority: { priority: grant.priority },
  };
}

export function registerReply(registration: MasterRegistered, inherited: readonly Grant[], hosts: Hosts): Registered {
  const { queue, maximumAllocation = NOTHING } = registration;
  return {
    maximumCapability: toHadoopResource(maximumAllocation),
    queue,
    containersFromPreviousAttempts: inherited.map((grant) => containerOf(grant, hosts)),
    nmTokensFromPreviousAttempts: new NodeTokens().newIn(inherited),
    schedulerResourceTypes: ['MEMORY', 'CPU'],
    resourceTypes: amountsOf(maximumAllocation).map(([name]) => ({ name, ...resourceTypeOf(name) })),
  };
}

export function allocateReply(responseId: number, news: News, nodeTokens: NodeTokens, hosts: Hosts): Allocated {
  const { grants, warned, view, token } = news;
  const chosen = warned.map((id) => ({ id: toHadoopContainerId(id) }));
  return {
    responseId,
    allocatedContainers: grants.map(([grant, allocationRequestId]) => ({
      ...containerOf(grant, hosts),
      containerToken: containerToken(grant, grant.hadoopAddress ?? ''),
      allocationRequestId,
    })),
    nmTokens: nodeTokens.newIn(grants.map(([grant]) => grant)),
    completedContainerStatuses: news.completions.map(({ id, diagnostics, exitStatus, resource }) => ({
      containerId: toHadoopContainerId(id),
      state: 'C_COMPLETE',
      diagnostics,
      exitStatus,
      capability: resource && toHadoopResource(resource),
    })),
    preempt: chosen.length > 0 ? { contract: { container: chosen } } : undefined,
    updatedNodes: [...news.nodes].flatMap(([name, state]) => {
      const report = hosts.report(name);
      return report ? hadoopNodeReport({ ...report, state }) : [];
    }),
    limit: toHadoopResource(Object.values(view.headroom).reduce(plus, NOTHING)),
    numClusterNodes: view.queueNodeCount ?? view.nodeCount,
    amRmToken: token === undefined ? undefined : masterToken(token),
  };
}
