// Keys that shape a MapReduce job before it is submitted.
import { MOST_TASKS } from '../../protocol/limits.ts';
import { boolean, integer, key, list } from '../key.ts';

export const jobClientKeys = {
  tags: key('mapreduce.job.tags', list, { fallback: '', about: 'Tags to find the job by.' }),
  reduces: key('mapreduce.job.reduces', integer(0, MOST_TASKS), {
    fallback: '1',
    oldNames: ['mapred.reduce.tasks'],
    about: 'The number of reducers. With 0, maps write the output, unsorted.',
  }),
  maps: key('mapreduce.job.maps', integer(0), {
    fallback: '2',
    oldNames: ['mapred.map.tasks'],
    about: 'The number of splits that a streaming job aims for.',
  }),
  leastSplitBytes: key('mapreduce.input.fileinputformat.split.minsize', integer(0, 2 ** 63), {
    fallback: '0',
    oldNames: ['mapred.min.split.size'],
    about: 'The smallest split size, which beats every other limit.',
  }),
  mostSplitBytes: key('mapreduce.input.fileinputformat.split.maxsize', integer(1, 2 ** 63), {
    oldNames: ['mapred.max.split.size'],
    about: 'The largest split size of wordcount.',
  }),
  blockBytes: key('fs.local.block.size', integer(1), {
    fallback: String(32 * 2 ** 20),
    about: 'The split size, where nothing else sets it.',
  }),
  readsRecursively: key('mapreduce.input.fileinputformat.input.dir.recursive', boolean, {
    fallback: 'false',
    oldNames: ['mapred.input.dir.recursive'],
    about: 'Read the folders inside an input folder too.',
  }),
  skipsFolders: key('mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs', boolean, {
    fallback: 'false',
    about: 'Otherwise, skip them instead of refusing the job.',
  }),
};
