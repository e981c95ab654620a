// How a shell job reads while it is followed.
import { gistOf, splitStderr } from '../../lib/reasons/diagnostics.ts';
import { listed } from '../../lib/reasons/wording.ts';
import type { JobManner } from '../job/run-job.ts';
import { hanging } from '../output.ts';
import { describeProgress } from '../reports/progress.ts';

export const shellManner: JobManner = {
  failedStatus: () => 2,
  showsOutput: true,
  progress: { describe: describeProgress, firstMs: 2000, everyMs: 10_000, showsLast: false },
  opening: () => [],
  closing(
    { id, progress, finalStatus, diagnostics, unfinishedIndices, startedMs, finishedMs },
    _counters,
    wasOutputShown,
  ) {
    const tally = describeProgress(progress && { ...progress, running: 0 });
    const timed = tally ? [`${tally}, in ${((finishedMs - startedMs) / 1000).toFixed(1)} s`] : [];
    if (finalStatus === 'SUCCEEDED') return [...timed, 'Application completed successfully'];
    const { total = 0, succeeded = 0, failed = 0 } = progress ?? {};
    const isSweep = total > 1;
    const wasCutShort = finalStatus === 'FAILED' && failed > 0 && succeeded + failed < total;
    const cause = wasOutputShown ? abridged(diagnostics, isSweep) : diagnostics;
    const which = isSweep && unfinishedIndices ? ` (${listed(unfinishedIndices.split(','))})` : '';
    return [
      ...(cause ? [hanging(cause.trimEnd())] : []),
      ...timed,
      ...(wasCutShort ? ['The first failure stopped the rest. With --keep-going they would finish.'] : []),
      `To run the tasks that did not succeed${which}: heddle shell --rerun ${id}`,
      'Application failed to complete successfully',
    ];
  },
};

/** The task's stderr has been shown. One line of it is recalled only if other tasks' output may have buried it. */
function abridged(diagnostics: string, isSweep: boolean): string {
  const { rest, stderr } = splitStderr(diagnostics);
  const gist = isSweep && gistOf(stderr);
  return gist ? rest.replace('\n', () => ` Its last words: ${gist}\n`) : rest;
}
