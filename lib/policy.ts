import type { Configuration } from './config/configuration.ts';
import { clusterKeys } from './config/keys/cluster.ts';

/** Each place where Heddle's answer differs from Hadoop 3.4's. Nothing else reads `heddle.compat`. */
export interface Policy {
  name: 'heddle' | 'hadoop';
  /** Hadoop grants while used ≤ limit, so a limit of 10 gives 11. */
  grantsAtUserLimit: boolean;
  /** Hadoop's 32-bit floats make 70% of 20480 MB come to 14335. */
  floatShares: boolean;
  /** Hadoop accepts a request for a label on which the queue's ceiling is zero, and lets it wait for ever. */
  acceptsZeroCeiling: boolean;
  /** Hadoop refuses old forms that do no harm. */
  refusesOldForms: boolean;
  /** Hadoop's refresh refuses some changes that a restart accepts, and remembers a queue's old state. */
  hadoopRefresh: boolean;
  /** Hadoop counts what a queue or user borrows against its limits there, so its own labelled asks can starve. */
  countsBorrowed: boolean;
  /** Hadoop passes a request over once for each node before it may borrow, so later applications borrow first. */
  borrowsAfterMisses: boolean;
  /**
   * Hadoop stops a queue at a container that does not fit, and reserves a node for each one, even where it could
   * never run. The oldest reservation gets freed room, whatever its queue holds.
   */
  savesRoomAnywhere: boolean;
  /** Hadoop admits an AppMaster that no node could run, or that would leave no room for its own tasks. */
  admitsBlindly: boolean;
  /** Hadoop looks at waiting applications only when one comes or goes, and by limits that may be out of date. */
  admitsByLastOffer: boolean;
  /** Hadoop finds the dominant resource of a limit from the whole cluster, not from the partition. */
  measuresByCluster: boolean;
  /** Hadoop ignores a maximum in amounts beside a percentage, and lets amounts exceed what the partition has. */
  looseAmounts: boolean;
  /** Hadoop never checks that a maximum in the default partition is at most 100%. */
  acceptsMaximumAbove100: boolean;
  /** Hadoop takes an AppMaster's label "" for unset, so it falls through to the application's or the queue's. */
  ignoresEmptyMasterLabel: boolean;
  preemption: 'fitting' | 'proportional';
  blacklist: 'adaptive' | 'hadoop';
  setsNodesAside: boolean;
}

export const HEDDLE_POLICY: Policy = {
  name: 'heddle',
  grantsAtUserLimit: false,
  floatShares: false,
  acceptsZeroCeiling: false,
  refusesOldForms: false,
  hadoopRefresh: false,
  countsBorrowed: false,
  borrowsAfterMisses: false,
  savesRoomAnywhere: false,
  admitsBlindly: false,
  admitsByLastOffer: false,
  measuresByCluster: false,
  looseAmounts: false,
  acceptsMaximumAbove100: false,
  ignoresEmptyMasterLabel: false,
  preemption: 'fitting',
  blacklist: 'adaptive',
  setsNodesAside: true,
};

export const HADOOP_POLICY: Policy = {
  name: 'hadoop',
  grantsAtUserLimit: true,
  floatShares: true,
  acceptsZeroCeiling: true,
  refusesOldForms: true,
  hadoopRefresh: true,
  countsBorrowed: true,
  borrowsAfterMisses: true,
  savesRoomAnywhere: true,
  admitsBlindly: true,
  admitsByLastOffer: true,
  measuresByCluster: true,
  looseAmounts: true,
  acceptsMaximumAbove100: true,
  ignoresEmptyMasterLabel: true,
  preemption: 'proportional',
  blacklist: 'hadoop',
  setsNodesAside: false,
};

export function policyOf(configuration: Configuration): Policy {
  return configuration.get(clusterKeys.compat) === 'hadoop' ? HADOOP_POLICY : HEDDLE_POLICY;
}
