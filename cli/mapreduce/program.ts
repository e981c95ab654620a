// What wordcount, sleep and streaming share: from parsed flags to an exit status.
import type { HeddleClient } from '../../client/client.ts';
import { makeOutputParent } from '../../client/mapreduce/paths.ts';
import { type JobRequest, type PreparedJob, prepareJob } from '../../client/mapreduce/plan.ts';
import { type Cause, explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { counted } from '../../lib/reasons/wording.ts';
import { givenSettings } from '../arguments.ts';
import { readJobFiles } from '../job/files.ts';
import { runJob } from '../job/run-job.ts';
import { say } from '../output.ts';
import { withClient } from '../session.ts';
import { definitionsOf, type GenericFlags, jobConfiguration } from './generic-options.ts';
import { idleKeyWarnings, type ProgramName, refuseLackingKeys } from './key-checks.ts';
import { mapReduceManner } from './manner.ts';

export interface Invocation extends Omit<JobRequest, 'files'> {
  flags: GenericFlags;
  /** Keys that the program sets unless they are given. */
  defaults: Record<string, string>;
  /** Keys that its own options set, which beat -D. */
  settings?: Record<string, string | number | undefined>;
  warnings?: Cause[];
}

export interface Program {
  name: ProgramName;
  summary: string;
  parse(args: readonly string[]): Invocation;
  warningsAbout?(job: PreparedJob): Cause[];
  /** Hadoop's exit status for a refusal with this code, where it is not 255. */
  statusOf(code: string): number | undefined;
}

export async function runProgram(program: Program, args: readonly string[]): Promise<number> {
  try {
    return await submit(program, program.parse(args));
  } catch (error) {
    const status = error instanceof HeddleError ? program.statusOf(error.reason.code) : undefined;
    if (status === undefined) throw error;
    say(`heddle: ${(error as HeddleError).message}`);
    return status;
  }
}

async function submit({ name, statusOf, warningsAbout }: Program, invocation: Invocation): Promise<number> {
  const { flags, defaults, settings = {}, warnings = [] } = invocation;
  const define = definitionsOf(flags);
  const configuration = jobConfiguration(flags, define)
    .withDefaults(defaults)
    .with(givenSettings(settings), 'the command line');
  refuseLackingKeys(configuration);
  for (const warning of [...warnings, ...idleKeyWarnings(configuration, Object.keys(define), name)]) {
    say(explain(warning).message);
  }
  const files = await readJobFiles(flags.files ?? [], flags.archives ?? []);
  const job = await prepareJob({ ...invocation, files }, configuration);
  for (const warning of warningsAbout?.(job) ?? []) say(explain(warning).message);
  if (invocation.data) say(describeInput(job));
  const submission = { ...job.submission, user: flags.user ?? '' };
  const { outputDirectory } = job.plan.job;
  const manner = mapReduceManner(outputDirectory, (code) => (code === 'OUTPUT_EXISTS' && statusOf(code)) || 1);
  const run = async (client: HeddleClient) => {
    if (outputDirectory) await makeOutputParent(outputDirectory);
    return runJob(client, { submission, files: job.files, manner }, configuration, flags);
  };
  return withClient({ define }, run, configuration);
}

function describeInput({ plan: { inputFiles, splits } }: PreparedJob): string {
  if (inputFiles.length === 0) return explain({ code: 'INPUT_HAS_NO_FILES' }).message;
  return `Input: ${counted(inputFiles.length, 'file')}, in ${counted(splits.length, 'split')}`;
}
