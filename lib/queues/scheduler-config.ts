// The one validator, for `heddle check`, start-up and a refresh.

import type { Configuration } from '../config/configuration.ts';
import { integer, key } from '../config/key.ts';
import { accessKeys } from '../config/keys/access.ts';
import { preemptionKeys } from '../config/keys/preemption.ts';
import { ofQueue, partitionKeys, queueKeys } from '../config/keys/queue.ts';
import { SCHEDULER, schedulerKeys } from '../config/keys/scheduler.ts';
import { isError, judged, type Problem, refusal } from '../config/problems.ts';
import { Reader } from '../config/reader.ts';
import { HEDDLE_POLICY, type Policy, policyOf } from '../policy.ts';
import { mapResource } from '../resources.ts';
import { DISK_RESOURCES } from '../storage/storage.ts';
import { warnOfAclMistakes } from './acls.ts';
import { amountsUnder, checkCapacities } from './capacity-rules.ts';
import { allQueues, isLeaf } from './placement.ts';
import type { QueueConfig, SchedulerConfig } from './queue-config.ts';
import { readClusterAllocation } from './read-allocation.ts';
import { type LabelKeys, labelKeysIn } from './read-partitions.ts';
import { keysByUser, readExpression, readQueue } from './read-queue.ts';
import { sharesOf } from './shares.ts';
import { warnOfDeadEnds, warnOfIgnoredKeys } from './warnings.ts';

export type { Problem };

export interface SchedulerReading {
  /** Undefined if any problem is an error. */
  config: SchedulerConfig | undefined;
  problems: Problem[];
  /** These two are known even when there are errors. */
  queuePaths: string[];
  keysRead: ReadonlySet<string>;
}

const ROOT_QUEUES = ofQueue(queueKeys.children, 'root').name;

const BUILT_IN_TYPES = ['gpu', ...Object.values(DISK_RESOURCES)];

const BUILT_IN_QUEUE = {
  [ROOT_QUEUES]: 'default',
  [ofQueue(partitionKeys.capacity, 'root.default').name]: '100',
  [schedulerKeys.userLimitFactor.name]: '-1',
  [schedulerKeys.masterFraction.name]: '1',
};

export function schedulerConfigOf(
  configuration: Configuration,
  policy = policyOf(configuration),
): { config: SchedulerConfig; warnings: Problem[] } {
  const { config, problems } = readSchedulerConfig(configuration, policy);
  if (!config) throw refusal(problems);
  return { config, warnings: problems };
}

export function readSchedulerConfig(configuration: Configuration, policy: Policy): SchedulerReading {
  const isBuiltIn = definesNoQueues(configuration);
  const reader = new Reader(isBuiltIn ? configuration.withDefaults(BUILT_IN_QUEUE) : configuration);
  const { minimum, maximum } = readClusterAllocation(reader);
  const labelKeys = withEveryLabelOnRoot(labelKeysIn(reader));
  const userSettings = configuration.names().filter((name) => name.includes('.user-settings.'));
  const root = readQueue({ reader, policy, labelKeys, userSettings, clusterMaximum: maximum, isBuiltIn });
  const config = { root, minimumAllocation: minimum, ...readClusterSettings(reader) };
  checkTree(reader, root, labelKeys);
  fillInFractions(root);
  warnOfIgnoredKeys(reader, config);
  warnOfAclMistakes(reader, config);
  if (!reader.problems.some(isError)) warnOfDeadEnds(reader, config);
  const problems = judged(reader.problems, policy);
  const queuePaths = allQueues(config).map(({ path }) => path);
  return { config: problems.some(isError) ? undefined : config, problems, queuePaths, keysRead: reader.keysRead };
}

const isHadoop1Key = (name: string): boolean => name.startsWith('mapred.capacity-scheduler.');

const queueFileOf = (configuration: Configuration): string | undefined =>
  configuration.files.find((file) => /capacity-scheduler[^/]*$/.test(file));

/** Keys that only tune `default`, as with -D, do not count: a capacity does. */
function definesNoQueues(configuration: Configuration): boolean {
  const shapesTree = (name: string) =>
    name.startsWith(`${SCHEDULER}root.`) &&
    (!name.startsWith(`${SCHEDULER}root.default.`) || /\.(queues|capacity)$/.test(name));
  return !queueFileOf(configuration) && !configuration.names().some(shapesTree);
}

function withEveryLabelOnRoot(labelKeys: LabelKeys): LabelKeys {
  const everyLabel = [...labelKeys.values(), labelKeys.get('root') ?? []].flatMap((labels) => [...labels]);
  return new Map([...labelKeys, ['root', new Map(everyLabel)]]);
}

function readClusterSettings(reader: Reader): Omit<SchedulerConfig, 'root' | 'minimumAllocation'> {
  const { configuration } = reader;
  const byUser = keysByUser(configuration.names(), `${SCHEDULER}user.`, '.max-parallel-apps').map(([user, name]) => {
    const limit = reader.get(key(name, integer(0), { about: 'The most applications that this user runs at once.' }));
    return [user, limit ?? Number.POSITIVE_INFINITY] as const;
  });
  const stoppedPaths = configuration
    .names()
    .filter((name) => name.startsWith(SCHEDULER) && configuration.setting(name)?.value === 'STOPPED')
    .flatMap((name) => /^(.+)\.state$/.exec(name.slice(SCHEDULER.length))?.[1] ?? []);
  return {
    checksSubmitters: reader.get(accessKeys.checksSubmitters),
    calculator: reader.get(schedulerKeys.calculator),
    mappings: [...reader.get(schedulerKeys.mappings), ...reader.get(schedulerKeys.applicationMappings)],
    mappingsOverride: reader.get(schedulerKeys.mappingsOverride),
    maximumApplications: reader.get(schedulerKeys.maximumApplications),
    maximumApplicationPriority: reader.get(schedulerKeys.maximumApplicationPriority),
    maxParallelApplications: {
      usual: reader.get(schedulerKeys.userMaxParallelApplications) ?? Number.POSITIVE_INFINITY,
      byUser: new Map(byUser),
    },
    masterLabelExpression: readExpression(reader, schedulerKeys.masterLabelExpression) || undefined,
    stoppedPaths: new Set(stoppedPaths),
    resourceTypes: [...BUILT_IN_TYPES, ...reader.get(schedulerKeys.resourceTypes)],
    preemption: {
      enabled: reader.get(preemptionKeys.enabled),
      intervalMs: reader.get(preemptionKeys.intervalMs),
      warningMs: reader.get(preemptionKeys.warningMs),
      observeOnly: reader.get(preemptionKeys.observeOnly),
      roundBudget: reader.get(preemptionKeys.roundBudget),
      deadZone: reader.get(preemptionKeys.deadZone),
      damping: reader.get(preemptionKeys.damping),
    },
  };
}

function checkTree(reader: Reader, root: QueueConfig, labelKeys: LabelKeys): void {
  const { configuration } = reader;
  if (isLeaf(root)) {
    if (reader.problems.some(({ key }) => key === ROOT_QUEUES)) return;
    const hadoop1 = configuration.names().some(isHadoop1Key);
    const nearby = configuration.names().filter((name) => name.startsWith(`${SCHEDULER}root.`) || isHadoop1Key(name));
    const file = queueFileOf(configuration) ?? '';
    reader.report('error', { code: 'NO_QUEUES', key: ROOT_QUEUES, hadoop1 }, nearby[0] ?? '');
    for (const found of reader.problems) found.file ||= file;
    return;
  }
  const [, ...queues] = allQueues({ root });
  const partitions = new Map(root.partitions);
  // Ambari once gave root -1 of a label that nothing used, and keys outlive their queues. Neither takes anything away.
  for (const [label, key] of labelKeys.get('root') ?? []) {
    const written = configuration.setting(ofQueue(partitionKeys.capacity, 'root', label).name)?.value.trim() ?? '-1';
    if (written !== '-1' || queues.some(({ path }) => labelKeys.get(path)?.has(label))) continue;
    partitions.delete(label);
    if (reader.get(schedulerKeys.legacyMode)) reader.report('oldForm', { code: 'LABEL_WITHOUT_QUEUE', key, label });
  }
  for (const parent of [{ ...root, partitions }, ...queues]) if (!isLeaf(parent)) checkCapacities(reader, parent);
}

/** Amounts have no fraction until there are nodes, so they are measured against a partition that just holds them. */
function fillInFractions(root: QueueConfig): void {
  const queues = allQueues({ root });
  for (const [label, { minimumResource }] of root.partitions) {
    const total = mapResource(minimumResource ?? amountsUnder(root, label), (amount) => amount || 1);
    const shares = sharesOf({ root }, label, total, HEDDLE_POLICY);
    for (const queue of queues) {
      const [partition, share] = [queue.partitions.get(label), shares.get(queue.path)];
      if (!partition || !share) continue;
      partition.absoluteCapacity = share.absoluteCapacity;
      partition.absoluteMaximumCapacity = share.absoluteMaximumCapacity;
    }
  }
}
