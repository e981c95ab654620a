// Finding an application's queue, and changing the queues of a running cluster.
import { type Catalog, listed, printable, quoted, suggestion } from './wording.ts';

const queueKey = (queue: string, name: string): string => `yarn.scheduler.capacity.${queue}.${name}`;

const lastName = (path: string): string => path.slice(path.lastIndexOf('.') + 1);

function queueSuggestion(name: string, leaves: string[]): string {
  const completed = leaves.find((path) => path.endsWith(`.${name}`));
  if (completed) return ` Did you mean ${quoted(completed)}?`;
  return suggestion(name, name.includes('.') ? leaves : leaves.map(lastName));
}

const change = (removed: boolean): string => (removed ? 'be removed' : 'become a parent');

export const placementReasons = {
  UNKNOWN_QUEUE: (f: { queue: string; leaves: string[] }) => ({
    message: `There is no queue ${quoted(f.queue)}.${queueSuggestion(f.queue, f.leaves)} The leaf queues are ${listed(f.leaves)}.`,
  }),
  NO_DEFAULT_QUEUE: (f: { leaves: string[] }) => ({
    message: `There is no queue "default", and no mapping applies. Name one with -queue: ${listed(f.leaves)}.`,
  }),
  AMBIGUOUS_QUEUE: (f: { queue: string; paths: string[] }) => ({
    message: `More than one queue is named ${quoted(f.queue)}. Give the full path: ${listed(f.paths)}.`,
  }),
  QUEUE_IS_PARENT: (f: { queue: string; leaves: string[] }) => ({
    message: `${f.queue} is a parent queue, and only leaves take applications. Its leaves are ${listed(f.leaves)}.`,
  }),
  MAPPED_TO_NO_QUEUE: (f: { user: string; target: string; leaves: string[] }) => ({
    message: `A mapping sends ${printable(f.user)}'s application to ${quoted(f.target)}, which is not one leaf queue, and there is no root.default to fall back on. Correct the mapping; the leaves are ${listed(f.leaves)}.`,
    key: 'yarn.scheduler.capacity.queue-mappings',
  }),
  QUEUE_HAS_APPLICATIONS: (f: { queue: string; removed: boolean }) => ({
    message: `${f.queue} still has applications, so it cannot ${change(f.removed)}. Set its state to STOPPED and let them end, or move or kill them.`,
    key: queueKey(f.queue, 'state'),
  }),
  QUEUE_NOT_STOPPED: (f: { queue: string; removed: boolean }) => ({
    message: `Under Hadoop's rules ${f.queue} cannot ${change(f.removed)} while it is running. Set its state to STOPPED.`,
    key: queueKey(f.queue, 'state'),
  }),
  PARENT_STILL_STOPPED: (f: { queue: string }) => ({
    message: `${f.queue} cannot run: under Hadoop's rules the queue above it stays stopped until its own state is set to RUNNING.`,
    key: queueKey(f.queue, 'state'),
  }),
  MAXIMUM_ALLOCATION_LOWERED: (f: { queue: string; type: string; amount: number; key: string }) => ({
    message: `Under Hadoop's rules a refresh cannot lower the largest container of ${f.queue} to ${f.amount} ${f.type}. Restart the ResourceManager instead.`,
    key: f.key,
  }),
} satisfies Catalog;
