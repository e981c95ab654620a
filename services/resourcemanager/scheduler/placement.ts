// Which node a demand goes to.
import { minus, type Resource } from '../../../lib/resources.ts';
import type { Demand, Node, Partition, Rules } from './model.ts';

/** A preference picks among the nodes that have room now. It never makes a demand wait. */
export function chooseNode({ calculator }: Rules, demand: Demand): Node | undefined {
  const { size, preferredNodes, preferences } = demand.request.want;
  const { index, nodes } = demand.partition;
  const usable = (node: Node) => calculator.fitsNode(size, node.free) && demand.accepts(node);

  let best: Node | undefined;
  for (const name of preferredNodes) {
    const node = nodes.get(name);
    if (node?.open && usable(node) && (!best || node.free.memoryMb > best.free.memoryMb)) best = node;
  }
  for (const prefers of preferences) best ??= index.best(size.memoryMb, (node) => prefers(node) && usable(node));
  return best ?? index.best(size.memoryMb, usable);
}

/**
 * Whether waiting for tasks to end would make room. AppMasters end only after their tasks have run,
 * so holding a node until they leave could deadlock.
 */
export function fitsBesideMasters({ calculator }: Rules, size: Resource, node: Node): boolean {
  return calculator.fitsNode(size, node.masters.memoryMb === 0 ? node.total : minus(node.total, node.masters));
}

/** Whether the smallest container would fit. */
export const isScrap = ({ calculator, config }: Rules, node: Node): boolean =>
  calculator.fitsNode(config.minimumAllocation, node.free);

export function hasScrap(rules: Rules, { index }: Partition): boolean {
  return index.best(rules.config.minimumAllocation.memoryMb, (node) => isScrap(rules, node)) !== undefined;
}

/** The roomiest node that the demand accepts and that passes `test`, however full it is. */
export function findNode(demand: Demand, test: (node: Node) => boolean): Node | undefined {
  return demand.partition.index.best(Number.NEGATIVE_INFINITY, (node) => demand.accepts(node) && test(node));
}
