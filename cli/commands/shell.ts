import type { HeddleClient } from '../../client/client.ts';
import { uploadFiles } from '../../client/files.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clientKeys } from '../../lib/config/keys/client.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import type { JobFile, Submission } from '../../lib/protocol/messages.ts';
import { megabytes } from '../../lib/reasons/files.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { runJob } from '../job/run-job.ts';
import { printJson, say } from '../output.ts';
import { applicationJson } from '../reports/application.ts';
import { configurationOf, withClient } from '../session.ts';
import { readShellFiles, type ShellFiles } from '../shell/files.ts';
import { parseShellFlags, type ShellFlags } from '../shell/flags.ts';
import { findEarlierJob } from '../shell/rerun.ts';
import { submissionFrom } from '../shell/submission.ts';

/** Smaller files are sent before anyone could wonder. */
const ANNOUNCED_BYTES = 32 * 2 ** 20;

export async function run(args: string[]): Promise<number> {
  const flags = parseShellFlags(args);
  const configuration = configurationOf(flags);
  warnOfIdleKeys(Object.keys(flags.define ?? {}));
  const files = await readShellFiles(flags);
  const { rerun: earlierId } = flags;
  if (earlierId !== undefined) {
    return withClient(flags, (client) => rerun(client, earlierId, flags, files, configuration), configuration);
  }
  const submission = submissionFrom(flags, files, configuration);
  return withClient(flags, (client) => sendAndRun(client, submission, files, configuration, flags), configuration);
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
    return sendAndRun(client, again, files, configuration, flags);
  }
  say(`Every task of ${id} succeeded, so there is nothing to run again.`);
  if (flags.json) printJson(applicationJson(application));
  return 0;
}

async function sendAndRun(
  client: HeddleClient,
  submission: Submission,
  files: ShellFiles,
  configuration: Configuration,
  flags: ShellFlags,
): Promise<number> {
  const waitMs = configuration.get(clientKeys.patienceMs);
  const patienceMs = waitMs < 0 ? Number.POSITIVE_INFINITY : waitMs;
  const onOutage = () =>
    say(explain({ code: 'AWAITING_RESOURCEMANAGER', address: client.address, patienceMs }).message);
  const onSend = ({ name, bytes }: JobFile) => {
    if (bytes >= ANNOUNCED_BYTES) say(`Sending ${printable(name)} (${megabytes(bytes)})`);
  };
  await uploadFiles(client, files.all, { user: submission.user, patienceMs, onOutage, onSend });
  return runJob(client, submission, configuration, flags);
}

function warnOfIdleKeys(names: readonly string[]): void {
  const keys = [jobKeys, clientKeys, clusterKeys].flatMap((group) => Object.values(group));
  const known = [...keys, resourceManagerKeys.stateDirectory].flatMap((key) => [key.name, ...key.oldNames]);
  for (const key of names) {
    if (!known.includes(key)) say(explain({ code: 'KEY_IDLE_IN_SHELL_JOB', key, known }).message);
  }
}
