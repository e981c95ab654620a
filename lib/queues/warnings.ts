// What is valid, but unlikely to do what its author meant.
import { boolean, key, text } from '../config/key.ts';
import { leafKeys, ofQueue, partitionKeys, queueKeys } from '../config/keys/queue.ts';
import { resourceManagerKeys } from '../config/keys/resourcemanager.ts';
import { schedulerKeys } from '../config/keys/scheduler.ts';
import type { Reader } from '../config/reader.ts';
import { allQueues, isLeaf, labelsNamedBy, mappedLeaf } from './placement.ts';
import type { QueueConfig, SchedulerConfig } from './queue-config.ts';
import { canAccess, hasCeiling } from './shares.ts';

const AUTO_CREATION = ['auto-create-child-queue.enabled', 'auto-queue-creation-v2.enabled'].map((name) =>
  key(name, boolean, { about: 'Ignored.' }),
);
const PRIORITY_ACL = key('acl_application_max_priority', text, { about: 'Ignored.' });

export function warnOfIgnoredKeys(reader: Reader, config: SchedulerConfig): void {
  for (const queue of allQueues(config)) {
    for (const source of AUTO_CREATION.map((relative) => ofQueue(relative, queue.path))) {
      if (reader.get(source)) reader.report('warning', { code: 'AUTO_CREATION_IGNORED', key: source.name });
    }
    const priorityAcl = ofQueue(PRIORITY_ACL, queue.path);
    // It is not asked of the reader, so that it stays among the keys that `check` lists as ignored.
    if (!['*', ''].includes(reader.configuration.setting(priorityAcl.name)?.value.trim() ?? ''))
      reader.report('warning', { code: 'PRIORITY_ACL_IGNORED', key: priorityAcl.name });
    for (const relative of isLeaf(queue) ? [] : [...Object.values(leafKeys), partitionKeys.masterFraction]) {
      const source = ofQueue<unknown>(relative, queue.path);
      if (reader.configuration.has(source)) reader.report('warning', { code: 'IGNORED_ON_PARENT', key: source.name });
    }
  }
  if (reader.get(schedulerKeys.mappingFormat) === 'json') {
    reader.report('warning', { code: 'JSON_MAPPINGS_IGNORED', key: schedulerKeys.mappingFormat.name });
  }
}

/** Only for a valid tree: in any other, these would be echoes of its errors. */
export function warnOfDeadEnds(reader: Reader, config: SchedulerConfig): void {
  for (const { kind, target } of config.mappings) {
    if (target.includes('%') || mappedLeaf(config, target)) continue;
    const { name } = kind === 'application' ? schedulerKeys.applicationMappings : schedulerKeys.mappings;
    reader.report('warning', { code: 'MAPPING_TARGET_MISSING', key: name, target });
  }
  const declared = reader.get(resourceManagerKeys.labels, 'heddleError').map(({ name }) => name);
  const labels = [...new Set([...labelsNamedBy(config), ...declared])];
  for (const leaf of allQueues(config).filter(isLeaf)) {
    warnOfLabelsWithoutGuarantee(reader, leaf, labels);
    const hasShare = [...leaf.partitions.values()].some(
      ({ absoluteCapacity, minimumResource }) => absoluteCapacity > 0 || minimumResource,
    );
    if (!hasShare && !leaf.stopped && leaf.maximumApplications === undefined) {
      reader.report('warning', {
        code: 'QUEUE_TAKES_NOTHING',
        key: ofQueue(partitionKeys.capacity, leaf.path).name,
        queue: leaf.path,
      });
    }
    for (const [label, { absoluteCapacity, absoluteMaximumCapacity }] of leaf.partitions) {
      if (absoluteCapacity <= absoluteMaximumCapacity) continue;
      const { name } = ofQueue(partitionKeys.maximumCapacity, leaf.path, label);
      const cause = { code: 'CAPACITY_ABOVE_MAXIMUM', key: name, queue: leaf.path, label } as const;
      reader.report('warning', cause, ofQueue(partitionKeys.capacity, leaf.path, label).name);
    }
  }
}

function warnOfLabelsWithoutGuarantee(reader: Reader, leaf: QueueConfig, known: readonly string[]): void {
  if (leaf.hasEveryPartition) return;
  const lacking = known.filter((label) => canAccess(leaf, label) && !leaf.partitions.get(label)?.absoluteCapacity);
  const nearby = [queueKeys.accessibleLabels, partitionKeys.capacity].map(
    (source) => ofQueue<unknown>(source, leaf.path).name,
  );
  for (const usable of [false, true]) {
    const labels = lacking.filter((label) => hasCeiling(leaf, label) === usable);
    if (labels.length === 0) continue;
    const { name } = ofQueue(partitionKeys.capacity, leaf.path, labels[0]);
    reader.report(
      'warning',
      { code: 'LABELS_WITHOUT_GUARANTEE', key: name, queue: leaf.path, labels, usable },
      ...nearby,
    );
  }
}
