// Keys that a map or reduce task reads from its job's plan.
import { boolean, decimal, integer, key, untrimmed, type ValueType } from '../key.ts';

const someText: ValueType<string> = { expected: 'at least one character', parse: (value) => value || undefined };

const separator = (name: string, about: string) => key(name, someText, { fallback: '\t', about });
const keyFields = (name: string, about: string) => key(name, integer(1), { fallback: '1', about });

export const taskKeys = {
  sortMb: key('mapreduce.task.io.sort.mb', decimal(0.0001, 2047), {
    fallback: '100',
    oldNames: ['io.sort.mb'],
    about: "The memory in which a map sorts and combines. It is cut to fit the map's container.",
  }),
  sortFactor: key('mapreduce.task.io.sort.factor', integer(2, 1000), {
    fallback: '10',
    oldNames: ['io.sort.factor'],
    about: 'The most files that are merged at once.',
  }),
  mostCounters: key('mapreduce.job.counters.max', integer(0), {
    fallback: '120',
    oldNames: ['mapreduce.job.counters.limit'],
    about: 'The most counters of its own that a streaming task may report.',
  }),
  outputSeparator: key('mapreduce.output.textoutputformat.separator', untrimmed, {
    fallback: '\t',
    oldNames: ['mapred.textoutputformat.separator'],
    about: 'What stands between key and value in a part file.',
  }),
  mapOutputSeparator: separator('stream.map.output.field.separator', 'What separates the fields that a mapper prints.'),
  mapKeyFields: keyFields('stream.num.map.output.key.fields', "How many of a mapper's fields make the key."),
  reduceInputSeparator: separator(
    'stream.reduce.input.field.separator',
    'What a reducer or combiner is given between key and value.',
  ),
  reduceOutputSeparator: separator(
    'stream.reduce.output.field.separator',
    'What separates the fields that a reducer or combiner prints.',
  ),
  reduceKeyFields: keyFields('stream.num.reduce.output.key.fields', 'How many of those fields make the key.'),
  failsOnExitCode: key('stream.non.zero.exit.is.failure', boolean, {
    fallback: 'true',
    about: "Whether a streaming command's non-zero exit fails its attempt.",
  }),
  reporterPrefix: key('stream.stderr.reporter.prefix', someText, {
    fallback: 'reporter:',
    about: 'How the lines of stderr begin that set a counter or the status.',
  }),
};
