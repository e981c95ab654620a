// From what a user asks of a MapReduce job to its plan, and from the plan to what is sent.
import { BUILT_IN, type Configuration } from '../../lib/config/configuration.ts';
import { jobClientKeys } from '../../lib/config/keys/job-client.ts';
import { SCHEDULER } from '../../lib/config/keys/scheduler.ts';
import { shuffleKeys } from '../../lib/config/keys/shuffle.ts';
import { taskKeys } from '../../lib/config/keys/task.ts';
import { checkJobFiles } from '../../lib/job/files.ts';
import { PLAN_FILE } from '../../lib/mapreduce/layout.ts';
import { type MapReduceJob, MapReducePlan, type Submission } from '../../lib/protocol/messages.ts';
import { type LocalFile, localFile } from '../files.ts';
import { listInput } from './input.ts';
import { freshOutput } from './paths.ts';
import { splitsOf } from './splits.ts';
import { mapReduceSubmission } from './submission.ts';

export interface JobRequest {
  program: NonNullable<MapReducePlan['program']>;
  /** A sleep job has none, and takes its number of maps from `mapreduce.job.maps`. */
  data?: { inputs: readonly string[]; output: string };
  /** For every task's work directory. */
  files: readonly LocalFile[];
}

export interface PreparedJob {
  plan: MapReducePlan & { job: MapReduceJob };
  submission: Submission;
  /** To be sent with `uploadFiles` first. */
  files: LocalFile[];
}

/** Checks all that can be checked without a cluster, and writes nothing. */
export async function prepareJob(request: JobRequest, configuration: Configuration): Promise<PreparedJob> {
  // Otherwise only the tasks would find a bad value, four times over.
  for (const key of [...Object.values(taskKeys), ...Object.values(shuffleKeys)]) configuration.get<unknown>(key);
  const plan = await planOf(request, configuration);
  const planFile = await localFile(Buffer.from(MapReducePlan.encode(plan).finish()), PLAN_FILE);
  // The same file twice, as two flags may give it, is no clash.
  const files = [...new Map([planFile, ...request.files].map((local) => [JSON.stringify(local.file), local])).values()];
  const jobFiles = files.map(({ file }) => file);
  checkJobFiles(jobFiles);
  const tags = configuration.get(jobClientKeys.tags);
  const submission = { ...mapReduceSubmission(plan.job, configuration, jobFiles), tags };
  return { plan, submission, files };
}

async function planOf({ program, data }: JobRequest, configuration: Configuration): Promise<PreparedJob['plan']> {
  const outputDirectory = data ? await freshOutput(data.output) : '';
  const files = await listInput(data?.inputs ?? [], configuration);
  const splits = splitsOf(files, program.$case === 'streaming' ? 'old' : 'new', configuration);
  const mapCount = data ? splits.length : configuration.get(jobClientKeys.maps);
  const reduceCount = configuration.get(jobClientKeys.reduces);
  const counts = { [jobClientKeys.maps.name]: String(mapCount), [jobClientKeys.reduces.name]: String(reduceCount) };
  return {
    job: { mapCount, reduceCount, outputDirectory },
    configuration: propertiesOf(configuration.with(counts)),
    inputFiles: files.map(({ path }) => path),
    splits,
    program,
  };
}

/** All that was given, but for the queues' settings, of which a large cluster has thousands. */
function propertiesOf(configuration: Configuration): Record<string, string> {
  const isGiven = (name: string) => configuration.setting(name)?.file !== BUILT_IN && !name.startsWith(SCHEDULER);
  const names = configuration.names().filter(isGiven);
  return Object.fromEntries(names.map((name) => [name, configuration.text(name) ?? '']));
}
