// How a shell job reads while it is followed.
import type { JobManner } from '../job/run-job.ts';
import { hanging } from '../output.ts';
import { describeProgress } from '../reports/progress.ts';

export const shellManner: JobManner = {
  failedStatus: () => 2,
  showsOutput: true,
  progress: { describe: describeProgress, firstMs: 2000, everyMs: 10_000, showsLast: false },
  opening: () => [],
  closing({ id, progress, finalStatus, diagnostics, startedMs, finishedMs }) {
    const tally = describeProgress(progress && { ...progress, running: 0 });
    const timed = tally ? [`${tally}, in ${((finishedMs - startedMs) / 1000).toFixed(1)} s`] : [];
    if (finalStatus === 'SUCCEEDED') return [...timed, 'Application completed successfully'];
    return [
      ...(diagnostics ? [hanging(diagnostics.trimEnd())] : []),
      ...timed,
      `To run the tasks that did not succeed: heddle shell --rerun ${id}`,
      'Application failed to complete successfully',
    ];
  },
};
