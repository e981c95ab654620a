import { declaredKey } from '../../lib/config/keys/all.ts';
import type { Task } from '../task.ts';

/** Linux refuses to start a program that has a variable of 128 KiB. */
const MOST_VALUE_CHARACTERS = 20_000;

/** The container's variables, then the job's properties and the task's, named as Hadoop Streaming names them. */
export function commandEnvironment(task: Task): Record<string, string> {
  const given = Object.entries(task.plan.configuration).flatMap(([name, value]) => {
    const key = declaredKey(name);
    return (key ? [key.name, ...key.oldNames] : [name]).map((each) => [each, value] as const);
  });
  const own = taskProperties(task).flatMap(([name, oldName, value]) =>
    [name, oldName].map((each) => [each, String(value)] as const),
  );
  const variables = [...given, ...own].map(([name, value]) => [
    name.replace(/[^A-Za-z0-9]/g, '_'),
    value.slice(0, MOST_VALUE_CHARACTERS).replaceAll('\0', ''),
  ]);
  // The command has no use for it, and many a script prints its environment to a log.
  const { HEDDLE_TASK_TOKEN: _token, ...inherited } = task.environment;
  return { ...inherited, ...Object.fromEntries(variables) };
}

type Property = [name: string, oldName: string, value: string | number | boolean];

function taskProperties({ attemptId, id, job, plan, outputDirectory }: Task): Property[] {
  const split = id.type === 'm' ? plan.splits[id.task] : undefined;
  const ofSplit: Property[] = split
    ? [
        ['mapreduce.map.input.file', 'map.input.file', plan.inputFiles[split.file] ?? ''],
        ['mapreduce.map.input.start', 'map.input.start', split.start],
        ['mapreduce.map.input.length', 'map.input.length', split.bytes],
      ]
    : [];
  return [
    ['mapreduce.job.id', 'mapred.job.id', id.applicationId.replace('application', 'job')],
    ['mapreduce.job.maps', 'mapred.map.tasks', job.mapCount],
    ['mapreduce.job.reduces', 'mapred.reduce.tasks', job.reduceCount],
    ['mapreduce.output.fileoutputformat.outputdir', 'mapred.output.dir', job.outputDirectory],
    ['mapreduce.task.id', 'mapred.tip.id', attemptId.replace(/^attempt(.*)_\d+$/, 'task$1')],
    ['mapreduce.task.attempt.id', 'mapred.task.id', attemptId],
    ['mapreduce.task.partition', 'mapred.task.partition', id.task],
    ['mapreduce.task.ismap', 'mapred.task.is.map', id.type === 'm'],
    ['mapreduce.task.output.dir', 'mapred.work.output.dir', outputDirectory],
    ...ofSplit,
  ];
}
