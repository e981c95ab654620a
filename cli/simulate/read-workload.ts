import { formatProblem, type Problem, problem, Refusal } from '../../lib/config/problems.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { MOST_WORKLOAD_FILE_MB } from '../../lib/protocol/limits.ts';
import { type Cause, HeddleError } from '../../lib/reasons/reasons.ts';
import { readAppsReply } from './apps-reply.ts';
import { readSlsTrace } from './sls-trace.ts';
import { DAY_MS, LONGEST_MS } from './units.ts';
import type { Workload } from './workload.ts';
import { readWorkloadYaml } from './workload-yaml.ts';

export const badWorkload = (problems: readonly Problem[]): HeddleError =>
  new HeddleError({ code: 'BAD_WORKLOAD', errors: problems.map(formatProblem) });

/** The format is told from the contents. Jobs and events come in order of time, and a recording starts at 0. */
export function readWorkload(file: string, seed: number): Workload {
  const workload = parse(file, readTextFile(file, MOST_WORKLOAD_FILE_MB), seed);
  const { jobs, events, format } = workload;
  for (const list of [jobs, events]) list.sort((a, b) => a.atMs - b.atMs);
  const refuse = (cause: Cause) => badWorkload([problem('heddleError', cause, { file, line: 0 })]);
  if (jobs.length === 0) throw refuse({ code: 'NO_JOBS' });
  const startMs = format === 'yaml' ? 0 : (jobs[0]?.atMs ?? 0);
  for (const job of jobs) job.atMs -= startMs;
  if (jobs.some(({ atMs }) => atMs > LONGEST_MS))
    throw refuse({ code: 'WORKLOAD_TOO_LARGE', most: LONGEST_MS / DAY_MS, things: 'days of arrivals' });
  return workload;
}

function parse(file: string, text: string, seed: number): Workload {
  if (/^\s*(?:<\?xml[^>]*>\s*)?<apps[\s/>]/.test(text))
    throw badWorkload([problem('heddleError', { code: 'APPS_AS_XML' }, { file, line: 0 })]);
  const isJson = /^(?:\s|\/\/.*\n)*[{[]/.test(text);
  try {
    if (isJson && /"(job\.(start\.ms|tasks)|num\.nodes|am\.type)"\s*:/.test(text)) return readSlsTrace(file, text);
    if (isJson && /"apps"\s*:/.test(text)) return readAppsReply(file, text);
    return readWorkloadYaml(file, text, seed);
  } catch (error) {
    throw error instanceof Refusal ? badWorkload(error.problems) : error;
  }
}
