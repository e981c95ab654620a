import { mapReduceSubmission } from '../../client/mapreduce/submission.ts';
import { DEFAULT_MASTER_RESOURCE, shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { JobCluster } from '../big-job/job-cluster.ts';
import type { Usage } from '../big-job/master-process.ts';
import { type Benchmark, describe, judge, rounded, scaled, takeTurns, typical, verdict } from '../measure.ts';

const NODES = 20;
const TASKS = 100_000;
const MOST_TIME_RATIO = 12;
const DEFAULTS = Configuration.of({});

const inWords = (tasks: number) => tasks.toLocaleString('en-US');

function memoryLine(whose: string, masters: readonly Usage[]): string {
  const { memoryMb } = DEFAULT_MASTER_RESOURCE;
  const peaks = masters.map(({ peakMb }) => peakMb);
  const isMet = verdict(Math.max(...peaks) <= memoryMb);
  return `${whose}: at most ${peaks.map(rounded).join(' and ')} MB resident; the target of ${memoryMb} MB is ${isMet}`;
}

async function shellJobs(cluster: JobCluster, tasks: number): Promise<string[]> {
  const masters: Usage[] = [];
  const contender = (taskCount: number) => ({
    name: `${inWords(taskCount)} tasks`,
    async round() {
      const run = await cluster.run(shellSubmission({ taskCount, command: 'true' }, DEFAULTS));
      if (taskCount === tasks) masters.push(...run.masters);
      return run.ms / 1000;
    },
  });
  const tenth = contender(Math.ceil(tasks / 10));
  // A cold ResourceManager would slow the small job, and so flatter the ratio.
  await tenth.round();
  const [small, large] = await takeTurns([tenth, { ...contender(tasks), rounds: 2 }], { rounds: 3 });
  const cpuMs = Math.max(...masters.map((master) => master.cpuMs));
  return [
    ...describe([small, large], 's'),
    judge(typical(large) / typical(small), 'the time', { atMost: MOST_TIME_RATIO }),
    memoryLine("the large job's AppMaster, in each round", masters),
    `it used ${rounded(cpuMs / tasks)} ms of CPU for each task`,
  ];
}

/** A successor is handed the whole history at once, which makes this the most that an AppMaster holds. */
async function mapReduceJob(cluster: JobCluster, mapCount: number): Promise<string[]> {
  const submission = mapReduceSubmission({ mapCount, reduceCount: 1, outputDirectory: '' }, DEFAULTS, []);
  const { ms, masters } = await cluster.run(submission, Math.ceil(mapCount / 20));
  return [
    `${inWords(mapCount)} maps and a reducer, with the AppMaster replaced at 95%: ${rounded(ms / 1000)} s`,
    memoryLine('its two AppMasters', masters),
  ];
}

export const benchmark: Benchmark = {
  about: `one large job: a real ResourceManager and AppMaster, and ${NODES} simulated nodes on which 1% of tasks fail once`,
  run: (options) =>
    JobCluster.with(NODES, async (cluster) => [
      ...(await shellJobs(cluster, scaled(TASKS, options))),
      ...(await mapReduceJob(cluster, scaled(TASKS, options))),
    ]),
};
