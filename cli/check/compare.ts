// What going from one folder to another would change.
import { HADOOP_POLICY, type Policy } from '../../lib/policy.ts';
import type { SchedulerConfig } from '../../lib/queues/queue-config.ts';
import { refreshedConfig } from '../../lib/queues/refresh.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type { Examination } from './examine.ts';
import { type PartitionShare, queueShares } from './queue-shares.ts';

export interface Changes {
  addedQueues: string[];
  removedQueues: string[];
  /** Leaves that go away or become parents. A refresh is refused while one has applications. */
  queuesToEmpty: string[];
  shares: { path: string; partition: string; before?: PartitionShare; after?: PartitionShare }[];
  keys: { key: string; before?: string; after?: string }[];
  /** Why a refresh would be refused even with every queue empty, in the mode used and in Hadoop. */
  refreshRefusal?: string;
  hadoopRefreshRefusal?: string;
}

/** Undefined unless the queues of both could be read. */
export function compare(before: Examination, after: Examination): Changes | undefined {
  if (!before.config || !after.config) return undefined;
  const labels = [...new Set([...before.partitions, ...after.partitions])].sort();
  const byPath = (config: SchedulerConfig) => new Map(queueShares(config, labels).map((queue) => [queue.path, queue]));
  const [old, next] = [byPath(before.config), byPath(after.config)];
  const shares = [...new Set([...old.keys(), ...next.keys()])].flatMap((path) =>
    labels.map((partition) => ({
      path,
      partition,
      before: old.get(path)?.partitions[partition],
      after: next.get(path)?.partitions[partition],
    })),
  );
  return {
    addedQueues: [...next.keys()].filter((path) => !old.has(path)),
    removedQueues: [...old.keys()].filter((path) => !next.has(path)),
    queuesToEmpty: [...old.keys()].filter((path) => old.get(path)?.leaf && !next.get(path)?.leaf),
    shares: shares.filter((share) => effectOf(share.before) !== effectOf(share.after)),
    keys: changedKeys(before, after),
    refreshRefusal: refusalOf(before.config, after.config, after.policy),
    hadoopRefreshRefusal: refusalOf(before.config, after.config, HADOOP_POLICY),
  };
}

/** No queue, no access and no ceiling all come to nothing. */
const effectOf = (share: PartitionShare | undefined): string =>
  share?.accessible && share.absoluteCapacity + share.absoluteMaximumCapacity > 0 ? JSON.stringify(share) : '';

function changedKeys(before: Examination, after: Examination): Changes['keys'] {
  const valuesOf = ({ usedKeys }: Examination) => new Map(usedKeys.map(({ key, value }) => [key, value.trim()]));
  const [old, next] = [valuesOf(before), valuesOf(after)];
  return [...new Set([...old.keys(), ...next.keys()])]
    .sort()
    .map((key) => ({ key, before: old.get(key), after: next.get(key) }))
    .filter((change) => change.before !== change.after);
}

function refusalOf(before: SchedulerConfig, after: SchedulerConfig, policy: Policy): string | undefined {
  try {
    refreshedConfig(before, after, policy, () => false);
    return undefined;
  } catch (error) {
    if (error instanceof HeddleError) return error.message;
    throw error;
  }
}
