import type { HeddleClient } from '../../client/client.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { indexRanges } from '../../lib/job/index-ranges.ts';
import { hasEnded } from '../../lib/protocol/application-state.ts';
import type { ApplicationReport, ShellJob, Submission } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { applicationNamed } from '../lookup/application-names.ts';

export interface EarlierJob {
  application: ApplicationReport;
  submission: Submission;
  /** The tasks that did not succeed, ascending. */
  unfinished: number[];
}

export async function findEarlierJob(client: HeddleClient, name: string): Promise<EarlierJob> {
  const applicationId = await applicationNamed(client, name);
  const application = await client.applications.getApplication({ applicationId });
  if (!hasEnded(application)) throw new HeddleError({ code: 'RERUN_TOO_SOON', id: applicationId });
  const submission = await client.applications.getSubmission({ applicationId });
  const shell = submission.job?.shell;
  if (!shell) throw new HeddleError({ code: 'NOT_A_SHELL_JOB', id: applicationId });
  const reported = application.finalStatus === 'SUCCEEDED' ? '' : application.unfinishedIndices;
  const unfinished =
    reported === undefined ? await withoutSuccess(client, applicationId, shell) : (indexRanges.parse(reported) ?? []);
  // Its files are its owner's, whoever runs it again.
  if (submission.job?.files.length) submission.user = application.user;
  return { application, submission, unfinished };
}

/** An AppMaster that was killed reported nothing, but its containers tell the same story. */
async function withoutSuccess(client: HeddleClient, applicationId: string, shell: ShellJob): Promise<number[]> {
  const succeeded = new Set<number | undefined>();
  for await (const { state, exitStatus, tag } of client.applications.listContainers({ applicationId })) {
    if (state === 'COMPLETE' && exitStatus === 0) succeeded.add(parseTaskAttemptId(tag)?.task);
  }
  const planned = indexRanges.parse(shell.indices) ?? Array.from({ length: shell.taskCount }, (_, index) => index);
  return planned.filter((index) => !succeeded.has(index));
}
