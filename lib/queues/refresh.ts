// Whether a running cluster may change from one valid queue tree to another.
import type { Policy } from '../policy.ts';
import { type Cause, explain, HeddleError } from '../reasons/reasons.ts';
import { allQueues, isLeaf } from './placement.ts';
import type { QueueConfig, SchedulerConfig } from './queue-config.ts';

/** Throws, with every objection at once, unless the whole change may apply. */
export function refreshedConfig(
  before: SchedulerConfig,
  after: SchedulerConfig,
  policy: Policy,
  hasApplications: (path: string) => boolean,
): SchedulerConfig {
  const result = policy.hadoopRefresh ? { ...after, root: stillStopped(after.root, byPath(before), false) } : after;
  const queues = byPath(result);
  const objections = allQueues(before).flatMap((old): Cause[] => {
    const queue = queues.get(old.path);
    if (isLeaf(old) && !(queue && isLeaf(queue)) && hasApplications(old.path)) {
      return [{ code: 'QUEUE_HAS_APPLICATIONS', queue: old.path, removed: !queue }];
    }
    return policy.hadoopRefresh ? hadoopObjections(old, queue, after) : [];
  });
  for (const { path, stopped, writtenState } of queues.values()) {
    if (stopped && writtenState === 'RUNNING') objections.push({ code: 'PARENT_STILL_STOPPED', queue: path });
  }
  const [first, second] = objections;
  if (!first) return result;
  if (!second) throw new HeddleError(first);
  throw new HeddleError({
    code: 'BAD_CONFIGURATION',
    errors: objections.map((cause) => explain(cause).message),
    key: '',
  });
}

const byPath = (config: SchedulerConfig) => new Map(allQueues(config).map((queue) => [queue.path, queue]));

/** In Hadoop only an explicit RUNNING restarts a queue. */
function stillStopped(
  queue: QueueConfig,
  before: ReadonlyMap<string, QueueConfig>,
  parentStopped: boolean,
): QueueConfig {
  const remembered = queue.writtenState === undefined && (before.get(queue.path)?.stopped ?? false);
  const stopped = queue.stopped || parentStopped || remembered;
  return { ...queue, stopped, children: queue.children.map((child) => stillStopped(child, before, stopped)) };
}

function hadoopObjections(old: QueueConfig, queue: QueueConfig | undefined, after: SchedulerConfig): Cause[] {
  const { path } = old;
  if (!queue || (isLeaf(old) && !isLeaf(queue))) {
    const isStopped = old.stopped || (queue?.stopped ?? after.stoppedPaths.has(path));
    return isStopped ? [] : [{ code: 'QUEUE_NOT_STOPPED', queue: path, removed: !queue }];
  }
  if (!isLeaf(old)) return [];
  return [...queue.maximumAllocation]
    .filter(([type, { amount }]) => amount < (old.maximumAllocation.get(type)?.amount ?? Number.POSITIVE_INFINITY))
    .map(([type, { amount, key }]) => ({ code: 'MAXIMUM_ALLOCATION_LOWERED', queue: path, type, amount, key }));
}
