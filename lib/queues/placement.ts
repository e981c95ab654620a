// Finding queues by name, and the queue that an application belongs in.
import { labelsIn } from '../expressions/compile.ts';
import { DEFAULT_PARTITION } from '../labels.ts';
import { HeddleError } from '../reasons/reasons.ts';
import type { QueueConfig, QueueMapping, SchedulerConfig } from './queue-config.ts';

export interface Submitter {
  /** Unset or "" when the application names none. */
  queue?: string;
  user: string;
  /** The primary one first. */
  groups: readonly string[];
  /** The application's. */
  name: string;
}

type Tree = Pick<SchedulerConfig, 'root'>;

const DEFAULT_PATH = 'root.default';

export const isLeaf = (queue: QueueConfig): boolean => queue.children.length === 0;

const subtree = (queue: QueueConfig): QueueConfig[] => [queue, ...queue.children.flatMap(subtree)];

/** Parents come before their children. */
export const allQueues = (config: Tree): QueueConfig[] => subtree(config.root);

const leafPaths = (queue: QueueConfig): string[] =>
  subtree(queue)
    .filter(isLeaf)
    .map(({ path }) => path);

function queuesNamed(config: Tree, name: string): QueueConfig[] {
  if (name === config.root.name) return [config.root];
  return allQueues(config).filter((queue) => queue.path === name || queue.name === name);
}

/** By its full path, or by its last name if no other queue has that. */
export function findQueue(config: Tree, name: string): QueueConfig {
  const [queue, ...others] = queuesNamed(config, name.trim());
  if (!queue) throw new HeddleError({ code: 'UNKNOWN_QUEUE', queue: name, leaves: leafPaths(config.root) });
  if (others.length === 0) return queue;
  throw new HeddleError({ code: 'AMBIGUOUS_QUEUE', queue: name, paths: [queue, ...others].map(({ path }) => path) });
}

export function findLeaf(config: Tree, name: string): QueueConfig {
  const queue = findQueue(config, name);
  if (isLeaf(queue)) return queue;
  throw new HeddleError({ code: 'QUEUE_IS_PARENT', queue: queue.path, leaves: leafPaths(queue) });
}

export function placeApplication(config: SchedulerConfig, submitter: Submitter): QueueConfig {
  const named = submitter.queue?.trim() || 'default';
  const isDefault = named === 'default' || named === DEFAULT_PATH;
  const mapping =
    isDefault || config.mappingsOverride ? config.mappings.find((rule) => matches(rule, submitter)) : undefined;
  if (!mapping) {
    if (!isDefault || queuesNamed(config, named).length > 0) return findLeaf(config, named);
    throw new HeddleError({ code: 'NO_DEFAULT_QUEUE', leaves: leafPaths(config.root) });
  }
  const target = targetOf(config, mapping, submitter);
  const leaf = mappedLeaf(config, target) ?? mappedLeaf(config, DEFAULT_PATH);
  if (leaf) return leaf;
  throw new HeddleError({ code: 'MAPPED_TO_NO_QUEUE', user: submitter.user, target, leaves: leafPaths(config.root) });
}

function matches({ kind, source }: QueueMapping, { user, groups, name }: Submitter): boolean {
  if (kind === 'group') return groups.includes(source);
  return kind === 'user' ? source === '%user' || source === user : source === '%application' || source === name;
}

function targetOf(config: Tree, { target }: QueueMapping, { user, groups, name }: Submitter): string {
  // A dot would start another level of the path.
  const asName = (text: string) => text.replaceAll('.', '_dot_');
  const [primary, ...others] = groups.map(asName);
  const variables = new Map([
    ['%user', asName(user)],
    ['%application', asName(name)],
    ['%primary_group', primary],
    ['%secondary_group', others.find((group) => queuesNamed(config, group).length > 0)],
  ]);
  return target.replace(/[^.]+/g, (part) => variables.get(part) ?? part);
}

/** Unlike a submitted name, a mapping's target may start at any queue whose last name is unique. */
export function mappedLeaf(config: Tree, target: string): QueueConfig | undefined {
  const [first = '', ...rest] = target.split('.');
  const [start, rival] = queuesNamed(config, first);
  if (!start || rival) return undefined;
  const path = [start.path, ...rest].join('.');
  return subtree(start).find((queue) => queue.path === path && isLeaf(queue));
}

/** The labels that a queue may use, has a share of or defaults to, and the AppMasters' default. Sorted. */
export function labelsNamedBy(config: SchedulerConfig): string[] {
  const labels = allQueues(config).flatMap((queue) => [
    ...(queue.accessibleLabels === '*' ? [] : queue.accessibleLabels),
    ...(queue === config.root ? [] : queue.partitions.keys()),
    ...labelsIn(queue.defaultLabelExpression),
  ]);
  labels.push(...labelsIn(config.masterLabelExpression ?? ''));
  return [...new Set(labels)].filter((label) => label !== DEFAULT_PARTITION).sort();
}
