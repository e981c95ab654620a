// Keys that belong to one job. The client reads them from its configuration and sends them with the job.
import { storageType } from '../../storage/storage.ts';
import type { Configuration } from '../configuration.ts';
import { boolean, integer, type Key, key, list, oneOf, text, untrimmed, type ValueType } from '../key.ts';

const exitCodes: ValueType<number[]> = {
  expected: 'exit codes with commas between them',
  parse(value) {
    const codes = (list.parse(value) ?? []).map((code) => integer().parse(code));
    return codes.every((code) => code !== undefined) ? codes : undefined;
  },
};

export const jobKeys = {
  viewAcl: key('mapreduce.job.acl-view-job', untrimmed, {
    about: 'Who else may read its logs, diagnostics and submission: users, a space, then groups.',
  }),
  modifyAcl: key('mapreduce.job.acl-modify-job', untrimmed, { about: 'Who else may kill, move, signal or change it.' }),
  queue: key('mapreduce.job.queuename', text, {
    fallback: 'default',
    oldNames: ['mapred.job.queue.name'],
    about: 'The queue to submit to.',
  }),
  labelExpression: key('mapreduce.job.node-label-expression', text, {
    about: "The label expression of all the job's containers.",
  }),
  masterLabelExpression: key('mapreduce.job.am.node-label-expression', text, {
    about: "The label expression of the job's AppMaster alone.",
  }),
  startTimeoutMs: key('heddle.job.start-timeout-ms', integer(0), {
    fallback: '0',
    about: 'Give up, saying why it waited, if the AppMaster has no container after this long. 0 means never.',
  }),
  masterAttempts: key('mapreduce.am.max-attempts', integer(1, 2 ** 31 - 1), {
    about: "AppMaster attempts. The default is the cluster's.",
  }),
  taskAttempts: key('mapreduce.map.maxattempts', integer(1, 1000), {
    fallback: '4',
    oldNames: ['mapred.map.max.attempts'],
    about: 'A task has failed once this many of its attempts have.',
  }),
  runningLimit: key('mapreduce.job.running.map.limit', integer(), {
    fallback: '0',
    about: 'The most tasks that run at once; 0 for no limit.',
  }),
  retryExitCodes: key('heddle.task.retry-exit-codes', exitCodes, {
    about: 'If set, only these exit codes earn a task another attempt.',
  }),
  retryIntervalMs: key('heddle.task.retry-interval-ms', integer(0), {
    fallback: '0',
    about: 'The pause before a failed task runs again.',
  }),
  localStorage: key('mapreduce.job.local-storage-type', storageType, {
    about: "The kind of disk for the work directories of the job's containers: SSD or DISK.",
  }),
  logStorage: key('mapreduce.job.log-storage-type', storageType, {
    about: 'The same for their log directories.',
  }),
  ensuresLocalStorage: key('mapreduce.job.ensure-local-storage-type', boolean, {
    fallback: 'false',
    about: 'Wait for a node that has that kind of disk, instead of falling back to another kind.',
  }),
  ensuresLogStorage: key('mapreduce.job.ensure-log-storage-type', boolean, {
    fallback: 'false',
    about: 'The same for log directories.',
  }),
  blacklistPolicy: key('heddle.blacklist.policy', oneOf('adaptive', 'hadoop'), {
    about:
      'How the job deals with nodes on which its tasks fail. The default is `adaptive`, or `hadoop` under `heddle.compat=hadoop`.',
  }),
  blacklists: key('yarn.app.mapreduce.am.job.node-blacklisting.enable', boolean, {
    fallback: 'true',
    about: 'Whether the job lists nodes on which its tasks fail, and steers retries away from them.',
  }),
  failuresPerNode: key('mapreduce.job.maxtaskfailures.per.tracker', integer(), {
    fallback: '3',
    oldNames: ['mapred.max.tracker.failures'],
    about: 'The failures that put a node on the list. `adaptive` counts distinct tasks.',
  }),
  ignorePercent: key('yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent', integer(-1, 100), {
    fallback: '33',
    about: 'Under `hadoop`, the list is ignored once it holds this percentage of the nodes. -1 means never.',
  }),
  blacklistExpiryMs: key('heddle.blacklist.expiry-ms', integer(1), {
    fallback: '300000',
    about: 'Under `adaptive`, how long a first listing lasts. Each further one lasts twice as long.',
  }),
  lastAttemptWaitMs: key('heddle.blacklist.last-attempt-wait-ms', integer(0), {
    fallback: '60000',
    about: "Under `adaptive`, the longest that a task's last attempt waits for other tasks to prove a node.",
  }),
  steeringWaitMs: key('heddle.blacklist.steering-wait-ms', integer(0), {
    fallback: '600000',
    about: 'Under `adaptive`, the longest that a retry waits for room on the nodes that it is steered to.',
  }),
  recovers: key('yarn.app.mapreduce.am.job.recovery.enable', boolean, {
    fallback: 'true',
    about: 'A new AppMaster attempt keeps finished tasks and adopts running ones.',
  }),
  resourceManagerWaitMs: key('yarn.app.mapreduce.am.scheduler.connection.wait.interval-ms', integer(0), {
    fallback: '360000',
    about: 'How long the AppMaster outlives a ResourceManager that it cannot reach.',
  }),
};

/** The job keys that are set. Reading each here refuses a bad value before any job runs with it. */
export function jobSettings(
  configuration: Configuration,
  keys: Key<unknown>[] = Object.values(jobKeys),
): Record<string, string> {
  const settings: Record<string, string> = {};
  for (const key of keys) {
    configuration.get<unknown>(key);
    const value = [key.name, ...key.oldNames]
      .map((name) => configuration.text(name))
      .find((text) => text !== undefined);
    if (value !== undefined) settings[key.name] = value;
  }
  return settings;
}
