// What can be wrong with the queues' configuration.
import { aboutKey } from './configuration.ts';
import { type Catalog, listed, partitionName, printable, quoted } from './wording.ts';

const HADOOP_REFUSES = 'Hadoop would refuse this.';

interface InPartition {
  key: string;
  queue: string;
  label: string;
}

export const queueConfigReasons = {
  NO_QUEUES: (f: { key: string; hadoop1: boolean }) =>
    aboutKey(
      f.key,
      f.hadoop1
        ? 'is missing. The mapred.capacity-scheduler keys here are for Hadoop 1; rewrite them as yarn.scheduler.capacity keys.'
        : 'is missing, so there are no queues. List the top-level queues in it.',
    ),
  BAD_QUEUE_NAME: (f: { key: string; name: string }) =>
    aboutKey(f.key, `lists ${quoted(f.name)}. Give each child's own name, with no dots, and commas between them.`),
  QUEUE_LISTED_TWICE: (f: { key: string; name: string }) =>
    aboutKey(f.key, `lists ${quoted(f.name)} twice. Remove one.`),
  QUEUES_TOO_DEEP: (f: { key: string; most: number }) =>
    aboutKey(f.key, `nests queues more than ${f.most} deep. Flatten the tree.`),
  BAD_LABEL_NAME: (f: { key: string; label: string }) =>
    aboutKey(
      f.key,
      `names the label ${quoted(f.label)}, which cannot exist. Labels are made of letters, digits, - and _, with commas between them.`,
    ),
  INEXACT_VALUE: (f: { key: string; value: string; exact: string }) =>
    aboutKey(f.key, `is ${quoted(f.value)}. ${HADOOP_REFUSES} Write exactly ${quoted(f.exact)}.`),
  MINUS_ONE_CAPACITY: (f: { key: string; meaning: number }) =>
    aboutKey(f.key, `is -1, an old form. ${HADOOP_REFUSES} Write ${f.meaning}.`),
  STRAY_LABEL: (f: { key: string; label: string; parent: string }) =>
    aboutKey(
      f.key,
      `has no effect beside this queue's amounts, because ${printable(f.parent)} has no capacity on ${printable(f.label)}. ${HADOOP_REFUSES} Remove the key, or give both queues an amount there.`,
    ),
  IGNORED_ON_ROOT: (f: { key: string }) =>
    aboutKey(f.key, 'has no effect: root always has every label and the whole of each partition.'),
  IGNORED_ON_PARENT: (f: { key: string }) =>
    aboutKey(f.key, 'has no effect on a parent, and children do not inherit it. Set it on the leaves.'),
  ORDERING_FOR_OTHER_KIND: (f: { key: string; value: string; leaf: boolean }) =>
    aboutKey(
      f.key,
      `is ${quoted(f.value)}, which has no effect on a ${f.leaf ? 'leaf' : 'parent'}. ${HADOOP_REFUSES} ` +
        (f.leaf ? 'Write fifo or fair.' : 'Set it on the leaves.'),
    ),
  CAPACITY_SUM: (f: InPartition & { sum: number; parts: string[] }) => ({
    message: `The capacities of ${f.queue}'s children in ${partitionName(f.label)} sum to ${f.sum} (${listed(f.parts)}). Make them sum to 100.`,
    key: f.key,
  }),
  CAPACITY_UNDER_NOTHING: (f: InPartition) => ({
    message: `${f.queue} has no capacity in ${partitionName(f.label)}, but its children divide it. Set ${f.key}, or allow-zero-capacity-sum.`,
    key: f.key,
  }),
  LABEL_WITHOUT_QUEUE: (f: { key: string; label: string }) =>
    aboutKey(
      f.key,
      `configures the label ${quoted(f.label)}, of which no queue has a share. ${HADOOP_REFUSES} Remove it.`,
    ),
  MIXED_CAPACITY_FORMS: (f: { key: string; queue: string; examples: string[] }) => ({
    message: `Capacities under ${f.queue} mix forms: ${listed(f.examples)}. Use one form, or set yarn.scheduler.capacity.legacy-queue-mode.enabled to false.`,
    key: f.key,
  }),
  AMOUNT_EXCEEDS: (f: { key: string; type: string; amount: number; limit: number; limitKey: string }) =>
    aboutKey(f.key, `gives ${f.amount} ${f.type}, more than the ${f.limit} of ${f.limitKey}. Change one of them.`),
  CHILDREN_EXCEED_PARENT: (f: InPartition & { type: string; amount: number; limit: number }) => ({
    message: `The children of ${f.queue} are guaranteed ${f.amount} ${f.type} in ${partitionName(f.label)}, but it has only ${f.limit}. Lower theirs, or raise ${f.key}.`,
    key: f.key,
  }),
  QUEUE_TAKES_NOTHING: (f: { key: string; queue: string }) => ({
    message: `${f.queue} has no guarantee in any partition, so it refuses every application. Raise ${f.key}, or set its maximum-applications.`,
    key: f.key,
  }),
  QUEUES_REMOVED: (f: { queues: string[] }) => ({
    message: `These queues are no longer in the configuration, and were removed: ${listed(f.queues)}.`,
  }),
  CAPACITY_ABOVE_MAXIMUM: (f: InPartition) => ({
    message: `${f.queue}'s guarantee in ${partitionName(f.label)} is above its ceiling, so it never gets all of it. Raise ${f.key}.`,
    key: f.key,
  }),
  LABELS_BEYOND_PARENT: (f: { key: string; labels: string[]; parent: string }) =>
    aboutKey(
      f.key,
      `has ${printable(listed(f.labels))}, which its parent ${f.parent} does not. Add that to the parent's list, or remove it here.`,
    ),
  DEFAULT_LABEL_NOT_ACCESSIBLE: (f: { key: string; queue: string; label: string }) => ({
    message: `${f.queue} defaults to the label ${f.label}, which it may not use. Add it to the queue's accessible-node-labels.`,
    key: f.key,
  }),
  DEFAULT_LABEL_IS_EXPRESSION: (f: { key: string; queue: string }) => ({
    message: `${f.queue} defaults to an expression, which Hadoop takes for one label that the queue may not use. Name a single label if Hadoop must read this file too.`,
    key: f.key,
  }),
  LABELS_WITHOUT_GUARANTEE: (f: { key: string; queue: string; labels: string[]; usable: boolean }) => ({
    message: f.usable
      ? `${f.queue} has no guarantee on ${listed(f.labels)}, so it gets only what is idle there. To guarantee a share, raise ${f.key}.`
      : `${f.queue} may ask for ${listed(f.labels)}, but has no guarantee and a ceiling of zero there, so such a request can never run. Set ${f.key}, on the queues above it too, or narrow its accessible-node-labels.`,
    key: f.key,
  }),
  RUNNING_UNDER_STOPPED: (f: { key: string; parent: string }) =>
    aboutKey(f.key, `is RUNNING, but ${f.parent} is stopped. Remove this key, or start the parent.`),
  USER_WEIGHT_TOO_HIGH: (f: { key: string; queue: string; weight: number; most: number }) =>
    aboutKey(
      f.key,
      `is ${f.weight}, but ${f.queue} allows at most ${f.most}. Lower that queue's minimum-user-limit-percent.`,
    ),
  MASTER_FRACTION_ABOVE_ONE: (f: { key: string; value: number }) =>
    aboutKey(
      f.key,
      `is ${f.value}, which sets no limit. Despite its name it is a fraction: write ${f.value / 100} for ${f.value}%.`,
    ),
  MAPPING_TARGET_MISSING: (f: { key: string; target: string }) =>
    aboutKey(
      f.key,
      `maps to ${quoted(f.target)}, which is not one leaf queue. Those applications go to root.default, or are refused without one.`,
    ),
  JSON_MAPPINGS_IGNORED: (f: { key: string }) =>
    aboutKey(f.key, 'is json, but Heddle ignores JSON rules. Write them as queue-mappings.'),
  PRIORITY_ACL_IGNORED: (f: { key: string }) =>
    aboutKey(
      f.key,
      'is not enforced: anyone who may submit there may use any priority up to yarn.cluster.max-application-priority, and its default_priority does not apply. Lower that key, or give those users a queue of their own.',
    ),
  AUTO_CREATION_IGNORED: (f: { key: string }) =>
    aboutKey(f.key, 'is ignored: Heddle does not create queues by itself. List the children in the queues key.'),
} satisfies Catalog;
