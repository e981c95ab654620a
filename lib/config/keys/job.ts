// Keys that belong to one job. The client reads them from its configuration and sends them with the job.
import { boolean, integer, key, list, text, type ValueType } from '../key.ts';

const exitCodes: ValueType<number[]> = {
  expected: 'exit codes with commas between them',
  parse(value) {
    const codes = (list.parse(value) ?? []).map((code) => integer().parse(code));
    return codes.every((code) => code !== undefined) ? codes : undefined;
  },
};

export const jobKeys = {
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
  recovers: key('yarn.app.mapreduce.am.job.recovery.enable', boolean, {
    fallback: 'true',
    about: 'A new AppMaster attempt keeps finished tasks and adopts running ones.',
  }),
  resourceManagerWaitMs: key('yarn.app.mapreduce.am.scheduler.connection.wait.interval-ms', integer(0), {
    fallback: '360000',
    about: 'How long the AppMaster outlives a ResourceManager that it cannot reach.',
  }),
};
