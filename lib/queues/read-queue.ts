// Reads the queue tree, applying each key's own rule of inheritance.
import { NOBODY } from '../auth/acl.ts';

import { decimal, type Key, key } from '../config/key.ts';
import { leafKeys, ofQueue, partitionKeys, queueKeys } from '../config/keys/queue.ts';
import { SCHEDULER, schedulerKeys } from '../config/keys/scheduler.ts';
import type { Reader } from '../config/reader.ts';
import { compileExpression } from '../expressions/compile.ts';
import { isLabelName } from '../ids.ts';
import { DEFAULT_PARTITION } from '../labels.ts';
import type { Policy } from '../policy.ts';
import { MOST_QUEUE_DEPTH } from '../protocol/limits.ts';
import { checkStrayLabels } from './capacity-rules.ts';
import type { QueueConfig } from './queue-config.ts';
import { type Limits, readQueueAllocation } from './read-allocation.ts';
import { type LabelKeys, readMasterFraction, readPartition } from './read-partitions.ts';
import { canAccess } from './shares.ts';

export interface TreeSource {
  reader: Reader;
  policy: Policy;
  /** Root's entry has every label that the tree configures. */
  labelKeys: LabelKeys;
  /** The names of all `user-settings` keys, so that each queue need not search every key. */
  userSettings: readonly string[];
  clusterMaximum: Limits;
  /** No queues were written down, so `default` has everything. */
  isBuiltIn: boolean;
}

/** A queue as its children see it. */
interface Parent extends Omit<QueueConfig, 'children'> {
  /** It or an ancestor has a default lifetime of its own. */
  setsDefaultLifetime: boolean;
  userWeightKeys: ReadonlyMap<string, string>;
}

interface Site {
  reader: Reader;
  path: string;
  isLeaf: boolean;
  parent: Parent | undefined;
}

const own = <T>({ reader, path }: Site, source: Key<T>): T => reader.get(ofQueue(source, path));
const nameOf = ({ path }: Site, source: Key<unknown>): string => ofQueue(source, path).name;

export function readQueue(source: TreeSource, name = 'root', parent?: Parent): QueueConfig {
  const { reader, clusterMaximum } = source;
  const path = parent ? `${parent.path}.${name}` : name;
  const childNames = readChildNames(reader, path);
  const site: Site = { reader, path, parent, isLeaf: parent !== undefined && childNames.length === 0 };
  const { userWeightKeys, ...limits } = readLimits(site, source);
  const { setsDefaultLifetime, ...lifetimes } = readLifetimes(site);
  const queue = {
    name,
    path,
    ...readState(site),
    submitters: own(site, queueKeys.submitters) ?? { ...NOBODY, everyone: !parent },
    administrators: own(site, queueKeys.administrators),
    ...readLabels(site),
    ...readShares(site, source),
    ...limits,
    ...lifetimes,
    maximumAllocation: readQueueAllocation(reader, path, parent?.maximumAllocation ?? clusterMaximum, clusterMaximum),
    ordering: readOrdering(site),
    sizeBasedWeight: own(site, leafKeys.sizeBasedWeight),
    priority: own(site, queueKeys.priority),
    defaultApplicationPriority: own(site, leafKeys.defaultApplicationPriority),
    preemptionDisabled: own(site, queueKeys.preemptionDisabled) ?? parent?.preemptionDisabled ?? false,
  };
  const asParent = { ...queue, setsDefaultLifetime, userWeightKeys };
  return { ...queue, children: childNames.map((child) => readQueue(source, child, asParent)) };
}

function readChildNames(reader: Reader, path: string): string[] {
  const listKey = ofQueue(queueKeys.children, path);
  const key = listKey.name;
  const names = new Set<string>();
  for (const name of reader.get(listKey)) {
    if (/[.\p{C}]/u.test(name)) reader.report('error', { code: 'BAD_QUEUE_NAME', key, name });
    else if (names.has(name)) reader.report('error', { code: 'QUEUE_LISTED_TWICE', key, name });
    else names.add(name);
  }
  if (names.size === 0 || path.split('.').length <= MOST_QUEUE_DEPTH) return [...names];
  reader.report('heddleError', { code: 'QUEUES_TOO_DEEP', key, most: MOST_QUEUE_DEPTH });
  return [];
}

function readState(site: Site): Pick<QueueConfig, 'stopped' | 'writtenState'> {
  const { reader, parent } = site;
  const key = nameOf(site, queueKeys.state);
  const writtenState = own(site, queueKeys.state);
  const value = (writtenState && reader.configuration.text(key)) ?? '';
  if (value !== value.trim()) reader.report('oldForm', { code: 'INEXACT_VALUE', key, value, exact: value.trim() });
  if (writtenState === 'RUNNING' && parent?.stopped) {
    reader.report('error', { code: 'RUNNING_UNDER_STOPPED', key, parent: parent.path });
  }
  return { writtenState, stopped: writtenState === 'STOPPED' || (parent?.stopped ?? false) };
}

function readAccessibleLabels(site: Site): QueueConfig['accessibleLabels'] {
  const { reader, parent } = site;
  const key = nameOf(site, queueKeys.accessibleLabels);
  const written = own(site, queueKeys.accessibleLabels);
  if (!parent && written && !written.includes('*')) reader.report('warning', { code: 'IGNORED_ON_ROOT', key });
  if (!parent || !written) return parent?.accessibleLabels ?? '*';
  const labels = written.includes('*') ? ['*'] : written;
  const beyond = labels.filter((label) => !canAccess(parent, label));
  if (beyond.length > 0)
    reader.report('error', { code: 'LABELS_BEYOND_PARENT', key, labels: beyond, parent: parent.path });
  if (labels.includes('*')) return '*';
  for (const label of labels) if (!isLabelName(label)) reader.report('warning', { code: 'BAD_LABEL_NAME', key, label });
  return new Set(labels.filter(isLabelName));
}

function readLabels(site: Site): Pick<QueueConfig, 'accessibleLabels' | 'defaultLabelExpression'> {
  const { reader, path, parent } = site;
  const accessibleLabels = readAccessibleLabels(site);
  const expressionKey = ofQueue(queueKeys.defaultLabelExpression, path);
  const written = readExpression(reader, expressionKey);
  const parents = parent?.accessibleLabels ?? '*';
  const inherits = [...(parents === '*' ? ['*'] : parents)].every((label) => canAccess({ accessibleLabels }, label));
  const defaultLabelExpression =
    written ?? (inherits ? parent?.defaultLabelExpression : undefined) ?? DEFAULT_PARTITION;
  if (!site.isLeaf) return { accessibleLabels, defaultLabelExpression };
  const facts = { key: expressionKey.name, queue: path };
  const labelsKey = nameOf(site, queueKeys.accessibleLabels);
  const barred = compileExpression(defaultLabelExpression).filter(
    ({ label }) => !canAccess({ accessibleLabels }, label),
  );
  for (const { label } of barred)
    reader.report('error', { code: 'DEFAULT_LABEL_NOT_ACCESSIBLE', ...facts, label }, labelsKey);
  // To Hadoop the whole expression is the name of a label.
  if (barred.length === 0 && !canAccess({ accessibleLabels }, defaultLabelExpression))
    reader.report('oldForm', { code: 'DEFAULT_LABEL_IS_EXPRESSION', ...facts }, labelsKey);
  return { accessibleLabels, defaultLabelExpression };
}

/** An expression that does not compile is reported, and reads as unset. */
export function readExpression(reader: Reader, source: Key<string | undefined>): string | undefined {
  const expression = reader.get(source);
  return reader.attempt(source.name, () => compileExpression(expression ?? '')) && expression;
}

function readShares(site: Site, { policy, labelKeys, isBuiltIn }: TreeSource) {
  const { reader, path, parent } = site;
  const masterFraction =
    readMasterFraction(reader, ofQueue(partitionKeys.masterFraction, path)) ??
    readMasterFraction(reader, schedulerKeys.masterFraction);
  const keysByLabel = labelKeys.get(path) ?? new Map<string, string>();
  const written = [DEFAULT_PARTITION, ...keysByLabel.keys()].map(
    (label) => [label, readPartition(reader, policy, path, label, masterFraction)] as const,
  );
  if (parent) checkStrayLabels(reader, parent, new Map(written), keysByLabel);
  const partitions = written.filter(([label]) => !parent || parent.partitions.has(label));
  return { partitions: new Map(partitions), hasEveryPartition: !parent || isBuiltIn, masterFraction };
}

function readLimits(site: Site, { userSettings }: TreeSource) {
  const { reader } = site;
  const minimumUserLimitPercent =
    own(site, leafKeys.minimumUserLimitPercent) ?? reader.get(schedulerKeys.minimumUserLimitPercent);
  const ownCap = own(site, leafKeys.maximumApplications);
  const flatCap = Math.min(
    reader.get(schedulerKeys.queueMaximumApplications),
    reader.get(schedulerKeys.maximumApplications),
  );
  const usualCap = flatCap > 0 ? flatCap : undefined;
  return {
    userLimitFactor: own(site, leafKeys.userLimitFactor) ?? reader.get(schedulerKeys.userLimitFactor),
    minimumUserLimitPercent,
    ...readUserWeights(site, userSettings, 100 / Math.min(100, minimumUserLimitPercent)),
    maximumApplications: ownCap >= 0 ? ownCap : usualCap,
    maxParallelApplications:
      own(site, queueKeys.maxParallelApplications) ??
      reader.get(schedulerKeys.maxParallelApplications) ??
      Number.POSITIVE_INFINITY,
  };
}

/** The keys named `prefix` + a user + `suffix`, by user. A user's name may have dots. */
export function keysByUser(names: readonly string[], prefix: string, suffix: string): [user: string, key: string][] {
  return names
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix) && name.length > prefix.length + suffix.length)
    .map((name) => [name.slice(prefix.length, -suffix.length), name]);
}

function readUserWeights({ reader, path, parent, isLeaf }: Site, userSettings: readonly string[], most: number) {
  const written = keysByUser(userSettings, `${SCHEDULER}${path}.user-settings.`, '.weight');
  const userWeightKeys = new Map([...(parent?.userWeightKeys ?? []), ...written]);
  const userWeights = new Map<string, number>();
  for (const [user, name] of userWeightKeys) {
    const weight = reader.get(key(name, decimal(0), { fallback: '1', about: "Multiplies this user's limit." }));
    if (isLeaf && weight > most)
      reader.report('error', { code: 'USER_WEIGHT_TOO_HIGH', key: name, queue: path, weight, most });
    userWeights.set(user, weight);
  }
  return { userWeights, userWeightKeys };
}

function readLifetimes(site: Site) {
  const { reader, parent } = site;
  const ownMaximum = own(site, queueKeys.maximumLifetimeSeconds);
  const ownDefault = own(site, queueKeys.defaultLifetimeSeconds);
  const maximum = ownMaximum >= 0 ? ownMaximum : (parent?.maximumLifetimeSeconds ?? 0);
  if (maximum > 0 && ownDefault > maximum) {
    const [key, limitKey] = [nameOf(site, queueKeys.defaultLifetimeSeconds), queueKeys.maximumLifetimeSeconds.name];
    reader.report('error', {
      code: 'AMOUNT_EXCEEDS',
      key,
      type: 'seconds',
      amount: ownDefault,
      limit: maximum,
      limitKey,
    });
  }
  const inherited = parent?.setsDefaultLifetime ? parent.defaultLifetimeSeconds : 0;
  const usual = ownDefault >= 0 ? ownDefault : Math.min(inherited, maximum || inherited);
  return {
    maximumLifetimeSeconds: maximum,
    defaultLifetimeSeconds: usual || maximum,
    setsDefaultLifetime: ownDefault >= 0 || (parent?.setsDefaultLifetime ?? false),
  };
}

const POLICY_PACKAGE = 'org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy';

const ORDERINGS: [written: string, QueueConfig['ordering']][] = [
  ['fifo', 'fifo'],
  ['fifo-with-partitions', 'fifo'],
  ['fifo-for-pending-apps', 'fifo'],
  [`${POLICY_PACKAGE}.FifoOrderingPolicy`, 'fifo'],
  ['fair', 'fair'],
  [`${POLICY_PACKAGE}.FairOrderingPolicy`, 'fair'],
  ['utilization', 'utilization'],
  ['priority-utilization', 'priority-utilization'],
];

function readOrdering(site: Site): QueueConfig['ordering'] {
  const { reader, isLeaf, parent } = site;
  const usual = isLeaf ? 'fifo' : (parent?.ordering ?? 'utilization');
  const key = nameOf(site, queueKeys.ordering);
  const value = own(site, queueKeys.ordering);
  if (!value) return usual;
  const [exact, ordering] = ORDERINGS.find(([written]) => written.toLowerCase() === value.toLowerCase()) ?? [];
  if (!exact || !ordering) {
    const expected = isLeaf ? 'fifo or fair' : 'utilization or priority-utilization';
    reader.report('error', { code: 'BAD_VALUE', key, value, expected });
    return usual;
  }
  if (isLeaf === ordering.endsWith('utilization')) {
    reader.report('oldForm', { code: 'ORDERING_FOR_OTHER_KIND', key, value, leaf: isLeaf });
    return usual;
  }
  if (exact !== value) reader.report('oldForm', { code: 'INEXACT_VALUE', key, value, exact });
  return ordering;
}
