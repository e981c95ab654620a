// An application that would start, and then wait for ever on its own AppMaster, is told so from its submission on.
import type { Cause } from '../../../../lib/reasons/reasons.ts';
import { formatResource, NOTHING, plus, type Resource } from '../../../../lib/resources.ts';
import type { Cluster } from '../admission.ts';
import type { Tenant, Want } from '../model.ts';
import { accountOf, chainOf } from '../partitions.ts';

/** The first announced task that would fit on an empty cluster, but not once its AppMaster is there. */
export function neverFits(cluster: Cluster, tenant: Tenant): Cause | undefined {
  const { master, plannedTasks, queue } = tenant;
  const { calculator } = cluster.rules;
  const fits = (size: Resource, { label, accepts }: Want['targets'][number], own: Resource) => {
    const partition = cluster.partition(label);
    const beside = label === master.label ? own : NOTHING;
    const both = plus(size, beside);
    if (!chainOf(accountOf(partition, queue)).every(({ ceiling }) => calculator.fitsLimit(both, ceiling))) return false;
    const nodes = [...partition.nodes.values()];
    return nodes.some(
      (node) =>
        accepts?.(node) !== false &&
        calculator.fitsNode(size, node.total) &&
        (calculator.fitsNode(both, node.total) ||
          nodes.some((other) => other !== node && calculator.fitsNode(beside, other.total))),
    );
  };
  const task = plannedTasks.find(
    ({ size, targets }) =>
      !targets.some((target) => fits(size, target, master.size)) &&
      targets.some((target) => fits(size, target, NOTHING)),
  );
  if (!task) return undefined;
  const sizes = { master: formatResource(master.size), task: formatResource(task.size) };
  return { code: 'NEVER_FIT_TOGETHER', queue: queue.config.path, label: master.label, ...sizes };
}
