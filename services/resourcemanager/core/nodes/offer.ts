// What the scheduler is told of a node: its partition, its size, and whether it takes containers.
import type { NodeDescription, Reason } from '../../../../lib/protocol/messages.ts';
import { type Cause, explain } from '../../../../lib/reasons/reasons.ts';
import { addTo, formatResource, NOTHING, type Resource, resource, sameResource } from '../../../../lib/resources.ts';
import { DISK_RESOURCES, healthyTypes } from '../../../../lib/storage/storage.ts';
import { type ClusterNode, type Container, isInService, type State } from '../state.ts';

/** An admin's choice beats the ResourceManager's configuration, which beats the node's own. */
function chosenLabel(state: State, { name, label }: NodeDescription): string {
  return state.nodeSettings.get(name)?.label ?? state.settings.labelAssignments.get(name) ?? label;
}

/** A label that the cluster lacks is not taken. */
export function partitionOf(state: State, description: NodeDescription): string {
  const label = chosenLabel(state, description);
  return state.labels.has(label) ? label : '';
}

export function nodeWarnings(state: State, { description, declared }: ClusterNode): Reason[] {
  const label = chosenLabel(state, description);
  const { name: node, resource: size = NOTHING } = description;
  const { resource: own = NOTHING } = declared;
  const causes: Cause[] =
    label === partitionOf(state, description) ? [] : [{ code: 'NODE_LABEL_UNKNOWN', node, label }];
  if (size !== own && !sameResource(size, own))
    causes.push({ code: 'NODE_RESIZED', node, size: formatResource(size), declared: formatResource(own) });
  return causes.map(explain);
}

/** Its own, and `ssd` and `disk`, which say whether it has a local directory of that kind in service. */
export function attributesOf({ attributes, localDirectories }: NodeDescription): Record<string, string> {
  const types = healthyTypes(localDirectories);
  const { ssd = String(types.includes('SSD')), disk = String(types.includes('DISK')) } = attributes;
  return { ...attributes, ssd, disk };
}

/** A count of disk slots means nothing while every disk of that kind is out of service. */
function workingResources({ resource: total = NOTHING, localDirectories }: NodeDescription): Resource {
  const healthy = healthyTypes(localDirectories);
  const down = localDirectories.filter(({ type }) => !healthy.includes(type)).map(({ type }) => DISK_RESOURCES[type]);
  return resource(
    total.memoryMb,
    total.vcores,
    Object.fromEntries(Object.entries(total.named).filter(([name]) => !down.includes(name))),
  );
}

/** Tells the scheduler what the node is now. */
export function offer(state: State, node: ClusterNode): void {
  if (!isInService(node)) return;
  const { name, rack, localDirectories, logDirectories } = node.description;
  const takesOne = node.aside?.isProbing === true && !node.aside.probe;
  state.scheduler.offerNode({
    name,
    rack,
    attributes: attributesOf(node.description),
    localStorage: healthyTypes(localDirectories),
    logStorage: healthyTypes(logDirectories),
    label: partitionOf(state, node.description),
    // Only what its containers still hold counts towards the partition, so that guarantees are shares of what works.
    total: node.state === 'RUNNING' ? workingResources(node.description) : usedOn(node),
    open: node.connected && node.state === 'RUNNING' && (!node.aside || takesOne),
    takesOne,
  });
  for (const container of node.containers) followNode(container);
  state.nodesChanged = true;
}

/** A live container's partition is its node's present one. */
export function followNode(container: Container): void {
  const { allocation, report } = container;
  if (!allocation || allocation.node.partition.label === report.partition) return;
  container.report = { ...report, partition: allocation.node.partition.label, borrowed: allocation.borrowed };
}

export function usedOn({ containers }: ClusterNode): Resource {
  const used = resource();
  for (const { report } of containers) addTo(used, report.resource ?? NOTHING);
  return used;
}
