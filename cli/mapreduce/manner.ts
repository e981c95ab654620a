// How a MapReduce job reads while it is followed: in the lines of Hadoop's client, which scripts look for.
import { jobIdOf } from '../../lib/ids.ts';
import type { JobProgress } from '../../lib/protocol/messages.ts';
import type { JobManner } from '../job/run-job.ts';
import { hanging } from '../output.ts';
import { counterLines } from '../reports/counters.ts';
import { describePhases } from '../reports/progress.ts';

const progressLine = (progress: JobProgress | undefined): string => ` ${describePhases(progress)}`;

export function mapReduceManner(outputDirectory: string, failedStatus: JobManner['failedStatus']): JobManner {
  return {
    failedStatus,
    showsOutput: false,
    progress: { describe: progressLine, firstMs: 0, everyMs: 1000, showsLast: true },
    opening: (id) => [`Running job: ${jobIdOf(id)}`],
    closing({ id, finalStatus, diagnostics, attempts }, counters) {
      const job = `Job ${jobIdOf(id)}`;
      if (finalStatus === 'SUCCEEDED') {
        const output = outputDirectory ? [`Output directory: ${outputDirectory}`] : [];
        return [`${job} completed successfully`, ...counterLines(counters), ...output];
      }
      const logs = attempts.some(({ node }) => node !== '') ? [`Its logs: heddle logs -applicationId ${id}`] : [];
      return [
        ...counterLines(counters),
        `${job} failed with state ${finalStatus} due to: ${hanging(diagnostics.trimEnd())}`,
        ...logs,
      ];
    },
  };
}
