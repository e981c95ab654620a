/** YARN's container exit statuses. A status from 1 to 255 is the process's own exit code. */
export const ExitStatus = {
  SUCCESS: 0,
  LAUNCH_FAILED: -1,
  ABORTED: -100,
  DISKS_FAILED: -101,
  PREEMPTED: -102,
  KILLED_EXCEEDED_PMEM: -104,
  KILLED_BY_APPMASTER: -105,
  KILLED_BY_RESOURCEMANAGER: -106,
  KILLED_AFTER_APP_COMPLETION: -107,
  KILLED_FOR_EXCESS_LOGS: -109,
  /** It ended while its NodeManager was down, and left no exit code. */
  LOST: 154,
  INVALID: -1000,
} as const;

const CLUSTER_ENDINGS: ReadonlySet<number> = new Set([
  ExitStatus.ABORTED,
  ExitStatus.DISKS_FAILED,
  ExitStatus.PREEMPTED,
  ExitStatus.KILLED_BY_RESOURCEMANAGER,
]);

/** An ending that the cluster caused uses up none of a task's or an application's attempts. */
export function endedByCluster(exitStatus: number): boolean {
  return CLUSTER_ENDINGS.has(exitStatus);
}

const ORDERLY_ENDINGS: ReadonlySet<number> = new Set([
  ExitStatus.SUCCESS,
  ExitStatus.KILLED_BY_APPMASTER,
  ExitStatus.KILLED_AFTER_APP_COMPLETION,
]);

/** YARN has one status, ABORTED, for these and for a lost node, so only its fixed wording tells them apart. */
export const ORDERLY_ABORTS = {
  released: 'Container released by application',
  applicationEnded: 'Container of a completed application',
} as const;

export interface Exit {
  exitStatus: number;
  diagnostics: string;
}

/** As in YARN, a task that hung has the status of one that its AppMaster had no use for, so its wording decides. */
const isOrderly = ({ exitStatus, diagnostics }: Exit): boolean =>
  ORDERLY_ENDINGS.has(exitStatus) && !/^AttemptID:.* Timed out after /.test(diagnostics);

/** It succeeded, or its application had no more use for it. */
export const endedAsMeant = (exit: Exit): boolean =>
  isOrderly(exit) || Object.values<string>(ORDERLY_ABORTS).includes(exit.diagnostics);

/** By its own doing. One that was preempted, or lost with its node, has not failed. */
export const hasFailed = (container: Exit & { state: string }): boolean =>
  container.state === 'COMPLETE' && !isOrderly(container) && !endedByCluster(container.exitStatus);
