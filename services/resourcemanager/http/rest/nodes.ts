import { HADOOP_VERSION } from '../../../../lib/http/hadoop/build-info.ts';
import { resourceInfo } from '../../../../lib/http/hadoop/resource.ts';
import { deferred, type Fields, float } from '../../../../lib/http/hadoop/wire.ts';
import { choiceOf, listOf } from '../../../../lib/http/query.ts';
import {
  type NodeAttribute,
  NodeDescription,
  type NodeReport,
  NodeState,
  Utilization,
} from '../../../../lib/protocol/messages.ts';
import { mapResource, minus, NOTHING } from '../../../../lib/resources.ts';
import { Nodes, nodeIdOf } from './lookups.ts';
import type { Call, Route } from './route.ts';

const INACTIVE: readonly NodeState[] = ['DECOMMISSIONED', 'LOST', 'REBOOTED', 'SHUTDOWN'];

export const isActive = ({ state }: NodeReport): boolean => !INACTIVE.includes(state);

const NO_OPPORTUNISTIC_CONTAINERS: Fields = {
  numRunningOpportContainers: 0,
  usedMemoryOpportGB: 0,
  usedVirtualCoresOpport: 0,
  numQueuedContainers: 0,
};

function utilizationInfo({ utilization, description }: NodeReport): Fields {
  const { machine = Utilization.create(), containers = Utilization.create() } = utilization ?? {};
  const { memoryMb, vcores } = description?.resource ?? NOTHING;
  return {
    memUtilization: float((100 * machine.physicalMemoryMb) / memoryMb),
    cpuUtilization: float((100 * machine.vcores) / vcores),
    resourceUtilization: {
      nodePhysicalMemoryMB: machine.physicalMemoryMb,
      nodeVirtualMemoryMB: machine.virtualMemoryMb,
      nodeCPUUsage: float(machine.vcores),
      aggregatedContainersPhysicalMemoryMB: containers.physicalMemoryMb,
      aggregatedContainersVirtualMemoryMB: containers.virtualMemoryMb,
      containersCPUUsage: float(containers.vcores),
    },
  };
}

function attributeInfo({ name, value }: NodeAttribute): Fields {
  const slash = name.indexOf('/');
  return { prefix: name.slice(0, slash), name: name.slice(slash + 1), type: 'STRING', value };
}

/** Resolves with what describes a node. */
async function describer({ cluster }: Call): Promise<(node: NodeReport) => Fields> {
  const byNode = new Map<string | undefined, NodeAttribute[]>();
  for (const attribute of (await cluster.listNodeAttributes({})).attributes)
    byNode.set(attribute.node, [...(byNode.get(attribute.node) ?? []), attribute]);
  return (node) => nodeInfo(node, byNode.get(node.description?.name) ?? []);
}

function nodeInfo(node: NodeReport, attributes: NodeAttribute[]): Fields {
  const { description = NodeDescription.create(), used = NOTHING, partition } = node;
  const total = description.resource ?? NOTHING;
  const available = isActive(node) ? mapResource(minus(total, used), (amount) => Math.max(amount, 0)) : NOTHING;
  return {
    rack: description.rack,
    state: node.state,
    id: nodeIdOf(node),
    nodeHostName: description.name,
    nodeHTTPAddress: isActive(node) ? description.httpAddress : '',
    lastHealthUpdate: node.lastHeardMs,
    version: HADOOP_VERSION,
    healthReport: description.healthReport,
    numContainers: node.containers,
    usedMemoryMB: used.memoryMb,
    availMemoryMB: available.memoryMb,
    usedVirtualCores: used.vcores,
    availableVirtualCores: available.vcores,
    ...utilizationInfo(node),
    ...NO_OPPORTUNISTIC_CONTAINERS,
    allocationTags: {},
    nodeLabels: partition === '' ? [] : [partition],
    usedResource: resourceInfo(used),
    availableResource: resourceInfo(available),
    totalResource: resourceInfo(total),
    nodeAttributesInfo: { nodeAttributeInfo: attributes.map(attributeInfo) },
  };
}

export const nodeRoutes: Route[] = [
  {
    at: 'GET /nodes',
    operation: 'Cluster/ListNodes',
    answers: ['nodes', 'wrapped'],
    async handle(call) {
      const states = listOf(call.request, 'states').map((state) =>
        choiceOf('node-state', state, Object.values(NodeState)),
      );
      const { all } = await Nodes.of(call);
      const chosen = all.filter(({ state }) => states.length === 0 || states.includes(state));
      return { node: deferred(chosen, await describer(call)) };
    },
  },
  {
    at: 'GET /nodes/:node',
    operation: 'Cluster/ListNodes',
    answers: ['node', 'wrapped'],
    handle: async (call) => (await describer(call))((await Nodes.of(call)).find(call.param('node'))),
  },
];
