// A node's inventory in the fields of Hadoop's NodeManager.

import { buildInfo } from '../../../../lib/http/hadoop/build-info.ts';
import type { Fields } from '../../../../lib/http/hadoop/wire.ts';
import {
  type ApplicationOnNode,
  type ContainerOnNode,
  NodeDescription,
  type NodeInventory,
} from '../../../../lib/protocol/messages.ts';
import { NOTHING } from '../../../../lib/resources.ts';
import { siteOf } from '../../../../lib/tls/target.ts';

export const APPLICATION_STATES = [
  'NEW',
  'INITING',
  'RUNNING',
  'FINISHING_CONTAINERS_WAIT',
  'APPLICATION_RESOURCES_CLEANINGUP',
  'FINISHED',
] as const;

export const descriptionOf = ({ description }: NodeInventory) => description ?? NodeDescription.create();

export function nodeInfo(inventory: NodeInventory, nowMs: number): Fields {
  const node = descriptionOf(inventory);
  const { memoryMb, vcores } = node.resource ?? NOTHING;
  return {
    healthReport: node.healthReport,
    // Virtual memory has no limit of its own.
    totalVmemAllocatedContainersMB: memoryMb,
    totalPmemAllocatedContainersMB: memoryMb,
    totalVCoresAllocatedContainers: vcores,
    vmemCheckEnabled: false,
    pmemCheckEnabled: inventory.checksMemory,
    lastNodeUpdateTime: nowMs,
    resourceTypes: 'memory-mb (unit=Mi), vcores',
    nodeHealthy: node.healthReport === '',
    ...buildInfo('nodeManager'),
    id: node.name,
    nodeHostName: node.name,
    nmStartupTime: inventory.startedMs,
  };
}

export function applicationInfo({ id, user, finished }: ApplicationOnNode, { containers }: NodeInventory) {
  const own = containers.filter(({ applicationId }) => applicationId === id);
  const ending = own.some(({ state }) => state !== 'COMPLETE') ? 'FINISHING_CONTAINERS_WAIT' : 'FINISHED';
  return { id, state: finished ? ending : 'RUNNING', user, containerids: own.map((container) => container.id) };
}

function stateOf({ state, stopping }: ContainerOnNode): string {
  if (state === 'COMPLETE') return 'DONE';
  if (stopping) return 'KILLING';
  return state === 'NEW' ? 'SCHEDULED' : 'RUNNING';
}

export function containerInfo(container: ContainerOnNode, node: NodeDescription, logFiles: readonly string[]): Fields {
  const { id, user, resource = NOTHING } = container;
  return {
    id,
    state: stateOf(container),
    exitCode: container.exitStatus,
    diagnostics: container.diagnostics,
    user,
    totalMemoryNeededMB: resource.memoryMb,
    totalVCoresNeeded: resource.vcores,
    executionType: 'GUARANTEED',
    containerLogsLink: `${siteOf(node)}/node/containerlogs/${id}/${encodeURIComponent(user)}`,
    nodeId: node.name,
    containerLogFiles: logFiles,
  };
}
