import type { HeddleClient } from '../../client/client.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clientKeys } from '../../lib/config/keys/client.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { runJob } from '../job/run-job.ts';
import { printJson, say } from '../output.ts';
import { applicationJson } from '../reports/application.ts';
import { configurationOf, withClient } from '../session.ts';
import { readShellFiles, type ShellFiles } from '../shell/files.ts';
import { parseShellFlags, type ShellFlags } from '../shell/flags.ts';
import { shellManner } from '../shell/manner.ts';
import { findEarlierJob } from '../shell/rerun.ts';
import { submissionFrom } from '../shell/submission.ts';

export async function run(args: string[]): Promise<number> {
  const flags = parseShellFlags(args);
  const configuration = configurationOf(flags);
  warnOfIdleKeys(Object.keys(flags.define ?? {}));
  const files = await readShellFiles(flags);
  const { rerun: earlierId } = flags;
  if (earlierId !== undefined) {
    return withClient(flags, (client) => rerun(client, earlierId, flags, files, configuration), configuration);
  }
  const job = { submission: submissionFrom(flags, files, configuration), files: files.all, manner: shellManner };
  return withClient(flags, (client) => runJob(client, job, configuration, flags), configuration);
}

async function rerun(
  client: HeddleClient,
  id: string,
  flags: ShellFlags,
  files: ShellFiles,
  configuration: Configuration,
) {
  const { application, submission, unfinished } = await findEarlierJob(client, id);
  const indices = flags.indices ?? unfinished;
  if (indices.length > 0) {
    const again = submissionFrom({ ...flags, indices }, files, configuration, submission);
    return runJob(client, { submission: again, files: files.all, manner: shellManner }, configuration, flags);
  }
  say(`Every task of ${application.id} succeeded, so there is nothing to run again.`);
  if (flags.json) printJson(applicationJson(application));
  return 0;
}

function warnOfIdleKeys(names: readonly string[]): void {
  const keys = [jobKeys, clientKeys, clusterKeys].flatMap((group) => Object.values(group));
  const known = [...keys, resourceManagerKeys.stateDirectory].flatMap((key) => [key.name, ...key.oldNames]);
  for (const key of names) {
    if (!known.includes(key)) say(explain({ code: 'KEY_IDLE_IN_SHELL_JOB', key, known }).message);
  }
}
