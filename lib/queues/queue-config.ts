// What the scheduler's configuration comes to, once it is validated and every default and inheritance is applied.
import type { Acl } from '../auth/acl.ts';
import type { Resource } from '../resources.ts';

/** A queue's place in one partition. It has none in a label that it, or an ancestor, does not configure. */
export interface PartitionConfig {
  /** Fractions of the whole partition, from 0 to 1. For absolute amounts they follow from the partition's size. */
  absoluteCapacity: number;
  absoluteMaximumCapacity: number;
  /** Of what the parent has left after its absolute children. 0 when the capacity is a weight or an amount. */
  percent: number;
  /** Weighted siblings divide what the others leave. */
  weight?: number;
  /** Of the parent's maximum. */
  maximumPercent: number;
  /** Set when the file gives amounts instead of shares. */
  minimumResource?: Resource;
  maximumResource?: Resource;
  /** The fraction that AppMasters may hold. */
  masterFraction: number;
}

export interface QueueConfig {
  name: string;
  path: string;
  /** Empty for a leaf. */
  children: readonly QueueConfig[];
  /** True if it or an ancestor is stopped. */
  stopped: boolean;
  /** Its own `state` key. */
  writtenState: 'RUNNING' | 'STOPPED' | undefined;
  /** Its own lists. Those of its ancestors hold too. */
  submitters: Acl;
  administrators: Acl;
  accessibleLabels: '*' | ReadonlySet<string>;
  /** "" is the default partition. */
  defaultLabelExpression: string;
  /** By label; always has "". */
  partitions: ReadonlyMap<string, PartitionConfig>;
  /** It has all of each partition that is not in `partitions`. True of root, and of the built-in `default`. */
  hasEveryPartition: boolean;
  /** The fraction for a partition that is not in `partitions`. */
  masterFraction: number;
  /** -1 means up to the queue's ceiling. */
  userLimitFactor: number;
  minimumUserLimitPercent: number;
  userWeights: ReadonlyMap<string, number>;
  /** Set only when the file, or the global per-queue key, gives a number; otherwise it follows from the capacity. */
  maximumApplications: number | undefined;
  /** Infinity when unlimited. */
  maxParallelApplications: number;
  /** By YARN resource name, with the key that set it. A type that is absent is bounded by the largest node. */
  maximumAllocation: ReadonlyMap<string, { amount: number; key: string }>;
  ordering: 'fifo' | 'fair' | 'utilization' | 'priority-utilization';
  sizeBasedWeight: boolean;
  priority: number;
  defaultApplicationPriority: number;
  /** 0 when unlimited. */
  maximumLifetimeSeconds: number;
  defaultLifetimeSeconds: number;
  preemptionDisabled: boolean;
}

export interface QueueMapping {
  kind: 'user' | 'group' | 'application';
  /** A name, or `%user` or `%application` for all. */
  source: string;
  target: string;
}

export interface PreemptionConfig {
  enabled: boolean;
  intervalMs: number;
  warningMs: number;
  observeOnly: boolean;
  /** Hadoop's planner alone uses these three. */
  roundBudget: number;
  deadZone: number;
  damping: number;
}

export interface SchedulerConfig {
  preemption: PreemptionConfig;
  /** The named resource types that may be asked for before any node has them. */
  resourceTypes: readonly string[];
  root: QueueConfig;
  checksSubmitters: boolean;
  calculator: 'memory' | 'dominant';
  minimumAllocation: Resource;
  mappings: readonly QueueMapping[];
  mappingsOverride: boolean;
  maximumApplications: number;
  maximumApplicationPriority: number;
  /** For each user; Infinity when unlimited. */
  maxParallelApplications: { usual: number; byUser: ReadonlyMap<string, number> };
  /** Where AppMasters go unless their own request names a label. */
  masterLabelExpression: string | undefined;
  /** Paths whose `state` is STOPPED, in the tree or not. Hadoop's refresh may remove these. */
  stoppedPaths: ReadonlySet<string>;
}
