// Keys of a MapReduce job's maps and reduces, which its AppMaster reads. Those that shell jobs share are in job.ts.
import { boolean, decimal, integer, key, orMinusOne, text, type ValueType } from '../key.ts';

const PRIORITIES = ['DEFAULT', 'VERY_LOW', 'LOW', 'NORMAL', 'HIGH', 'VERY_HIGH'];
const MOST = 2 ** 31 - 1;

const priority: ValueType<number> = {
  expected: `a whole number, or one of ${PRIORITIES.join(', ')}`,
  parse(value) {
    const named = PRIORITIES.indexOf(value.trim().toUpperCase());
    return named >= 0 ? named : integer(-MOST, MOST).parse(value);
  },
};

const keysOf = (stage: 'map' | 'reduce') => ({
  memoryMb: key(`mapreduce.${stage}.memory.mb`, orMinusOne(integer(1, MOST)), {
    fallback: '-1',
    oldNames: [`mapred.job.${stage}.memory.mb`],
    about: `The memory of each ${stage}'s container. -1 means 1024.`,
  }),
  vcores: key(`mapreduce.${stage}.cpu.vcores`, integer(1, MOST), {
    fallback: '1',
    about: `The vcores of each ${stage}'s container.`,
  }),
  labelExpression: key(`mapreduce.${stage}.node-label-expression`, text, {
    about: `The label expression of the ${stage}s, in place of the job's. Empty means the default partition.`,
  }),
  failuresPercent: key(`mapreduce.${stage}.failures.maxpercent`, integer(0, 100), {
    fallback: '0',
    oldNames: [`mapred.max.${stage}.failures.percent`],
    about: `The percentage of ${stage}s that may fail for good in a job that succeeds.`,
  }),
});

export const mapKeys = keysOf('map');

export const reduceKeys = {
  ...keysOf('reduce'),
  attempts: key('mapreduce.reduce.maxattempts', integer(1, 1000), {
    fallback: '4',
    oldNames: ['mapred.reduce.max.attempts'],
    about: 'A reduce has failed once this many of its attempts have.',
  }),
  runningLimit: key('mapreduce.job.running.reduce.limit', integer(), {
    fallback: '0',
    about: 'The most reduces that run at once; 0 for no limit.',
  }),
  slowStart: key('mapreduce.job.reduce.slowstart.completedmaps', decimal(0, 1), {
    fallback: '0.05',
    oldNames: ['mapred.reduce.slowstart.completed.maps'],
    about: 'The fraction of the maps that must finish before any reduce starts.',
  }),
  rampUpLimit: key('yarn.app.mapreduce.am.job.reduce.rampup.limit', decimal(0, 1), {
    fallback: '0.5',
    about: "The most of the job's room that reduces may take from maps that wait.",
  }),
  preemptionLimit: key('yarn.app.mapreduce.am.job.reduce.preemption.limit', decimal(0, 1), {
    fallback: '0.5',
    about: "The most of the job's room that reduces give up to maps that have none. One map always gets room.",
  }),
  preemptionDelaySeconds: key('mapreduce.job.reducer.preempt.delay.sec', integer(0), {
    fallback: '0',
    about: 'How much longer than a second a map waits for room before a reduce gives way.',
  }),
};

export const mapReduceMasterKeys = {
  name: key('mapreduce.job.name', text, { oldNames: ['mapred.job.name'], about: "The application's name." }),
  priority: key('mapreduce.job.priority', priority, {
    oldNames: ['mapred.job.priority'],
    about: "The application's priority; higher goes first. The default is the queue's.",
  }),
  memoryMb: key('yarn.app.mapreduce.am.resource.mb', integer(1, MOST), {
    fallback: '512',
    about: "The memory of a MapReduce job's AppMaster.",
  }),
  vcores: key('yarn.app.mapreduce.am.resource.cpu-vcores', integer(1, MOST), {
    fallback: '1',
    about: "The vcores of a MapReduce job's AppMaster.",
  }),
  taskTimeoutMs: key('mapreduce.task.timeout', integer(), {
    fallback: '600000',
    oldNames: ['mapred.task.timeout'],
    about: 'An attempt fails if it reads, writes and reports nothing for this many milliseconds. 0 means never.',
  }),
  marksSuccess: key('mapreduce.fileoutputcommitter.marksuccessfuljobs', boolean, {
    fallback: 'true',
    about: 'Whether complete output gets an empty file `_SUCCESS`.',
  }),
};
