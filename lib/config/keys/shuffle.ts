import { integer, key } from '../key.ts';

export const shuffleKeys = {
  parallelCopies: key('mapreduce.reduce.shuffle.parallelcopies', integer(1), {
    fallback: '5',
    oldNames: ['mapred.reduce.parallel.copies'],
    about: 'How many nodes a reducer fetches from at once.',
  }),
  stallMs: key('mapreduce.reduce.shuffle.read.timeout', integer(1), {
    fallback: '30000',
    about: 'A reducer breaks off a fetch that has brought nothing for this many milliseconds.',
  }),
  patienceMs: key('mapreduce.reduce.shuffle.fetch.retry.timeout-ms', integer(0), {
    // Longer than a node takes to be lost, which reruns its maps without charging them.
    fallback: '45000',
    about: 'How long a node may fail to answer a reducer before the maps that ran there are run again.',
  }),
};
