// Each queue's share of each partition, as `check` reports it.
import { DEFAULT_PARTITION } from '../../lib/labels.ts';
import { allQueues, isLeaf } from '../../lib/queues/placement.ts';
import type { QueueConfig, SchedulerConfig } from '../../lib/queues/queue-config.ts';
import { canAccess, exactly } from '../../lib/queues/shares.ts';
import { amountsOf, type Resource } from '../../lib/resources.ts';

export interface PartitionShare {
  /** In percent of the partition. Amounts are measured against a partition that just holds them all. */
  absoluteCapacity: number;
  absoluteMaximumCapacity: number;
  accessible: boolean;
  minimumResource?: Resource;
  maximumResource?: Resource;
}

export interface QueueShares {
  path: string;
  leaf: boolean;
  state: 'RUNNING' | 'STOPPED';
  accessibleLabels: string[];
  defaultLabelExpression: string;
  partitions: Record<string, PartitionShare>;
}

export function queueShares(config: SchedulerConfig, labels: readonly string[]): QueueShares[] {
  return allQueues(config).map((queue) => ({
    path: queue.path,
    leaf: isLeaf(queue),
    state: queue.stopped ? 'STOPPED' : 'RUNNING',
    accessibleLabels: queue.accessibleLabels === '*' ? ['*'] : [...queue.accessibleLabels],
    defaultLabelExpression: queue.defaultLabelExpression,
    partitions: Object.fromEntries(labels.map((label) => [label, shareOf(queue, label)])),
  }));
}

function shareOf(queue: QueueConfig, label: string): PartitionShare {
  const partition = queue.partitions.get(label);
  // Root has the whole partition, whatever amounts are written for it.
  const amounts = queue.path === 'root' ? undefined : partition;
  const percent = (fraction: number | undefined) => exactly(100 * (fraction ?? (queue.hasEveryPartition ? 1 : 0)));
  return {
    absoluteCapacity: percent(partition?.absoluteCapacity),
    absoluteMaximumCapacity: percent(partition?.absoluteMaximumCapacity),
    accessible: canAccess(queue, label),
    minimumResource: amounts?.minimumResource,
    maximumResource: amounts?.maximumResource,
  };
}

export const partitionTitle = (label: string): string => (label === DEFAULT_PARTITION ? '(no label)' : label);

/** `guarantee / ceiling`. */
export function formatShare(share: PartitionShare | undefined): string {
  if (!share?.accessible) return '-';
  const format = (amounts: Resource | undefined, percent: number) => {
    if (!amounts) return `${Number(percent.toFixed(3))}%`;
    const given = amountsOf(amounts).filter(([, amount]) => amount > 0);
    return `[${given.map(([type, amount]) => `${type}=${amount}`).join(',')}]`;
  };
  return `${format(share.minimumResource, share.absoluteCapacity)} / ${format(share.maximumResource, share.absoluteMaximumCapacity)}`;
}
