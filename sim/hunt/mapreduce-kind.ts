import { mapReduceSubmission } from '../../client/mapreduce/submission.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import type { MapReduceJob } from '../../lib/protocol/messages.ts';
import { type Part, PretendMapReduce, TASKS_COUNTER } from '../mapreduce.ts';
import { broken } from './checks/check.ts';
import { BROKEN, FLAKY, type JobKind, RETRIED_EXIT_CODES } from './job-kind.ts';
import { LABEL, SPARE_QUEUE } from './layout.ts';
import type { Trial } from './trial.ts';

export const mapReduceJob: JobKind = (trial, settings, name) => {
  const { random, cluster } = trial;
  const job = { mapCount: random.integer(1, 8), reduceCount: random.integer(0, 4), outputDirectory: `/${name}` };
  const longestMs = random.pick([100, 2000, 2000, 5000]);
  const flakiness = random.pick([0, 0, 0.3]);
  const badNode = random.chance(0.2) ? random.pick(trial.layout.nodes).name : undefined;
  const walledNode = random.chance(0.1) ? random.pick(trial.layout.nodes).name : undefined;
  const brokenMap = random.chance(0.15) ? random.integer(0, job.mapCount - 1) : undefined;
  const forgives = random.chance(0.5);
  const mayUseLabel = settings['mapreduce.job.queuename'] !== SPARE_QUEUE;
  const configuration = Configuration.of({
    ...settings,
    ...(mayUseLabel && random.chance(0.3) && { 'mapreduce.reduce.node-label-expression': random.pick(['', LABEL]) }),
    'mapreduce.reduce.maxattempts': '1000',
    'heddle.task.retry-exit-codes': RETRIED_EXIT_CODES.join(),
    'mapreduce.map.failures.maxpercent': forgives ? '100' : '0',
    'mapreduce.map.memory.mb': random.pick(['1024', '2048']),
    'mapreduce.reduce.memory.mb': random.pick(['1024', '2048']),
    'mapreduce.reduce.shuffle.fetch.retry.timeout-ms': random.pick(['1000', '10000']),
    'mapreduce.job.reduce.slowstart.completedmaps': random.pick(['0', '0.05', '1']),
  });
  const pretend = new PretendMapReduce(cluster, job, configuration, ({ type, task, node }) => {
    if (type === 'm' && task === brokenMap) return { durationMs: random.integer(1, longestMs), exitCode: BROKEN };
    const fails = !trial.isCalm && (node === badNode || random.chance(flakiness));
    return fails
      ? { durationMs: random.integer(200, 1500), exitCode: FLAKY }
      : { durationMs: random.integer(1, longestMs), exitCode: 0, isWalledIn: !trial.isCalm && node === walledNode };
  });
  const loseOutput = () => pretend.outputs.size > 0 && pretend.outputs.delete(random.pick([...pretend.outputs.keys()]));
  for (let losses = random.pick([0, 0, 3]); losses > 0; losses--)
    cluster.clock.after(random.integer(0, 6000), loseOutput);
  // A slow file system lets faults fall within a claim or a commit.
  cluster.files.stepMs = random.pick([1, 100]);
  const maps = [...Array(job.mapCount).keys()].filter((map) => map !== brokenMap);
  const output = new Output(trial, job, maps);
  cluster.files.watchers.add(() => output.isMarked && output.checkWhole());
  return {
    submission: mapReduceSubmission(job, configuration, []),
    task: pretend.task,
    status: brokenMap === undefined || forgives ? 'SUCCEEDED' : 'FAILED',
    mustSucceed: [],
    repeatsTasks: true,
    checkEnding: (applicationId) => output.checkEnding(applicationId),
  };
};

class Output {
  constructor(
    private readonly trial: Trial,
    private readonly job: MapReduceJob,
    /** Those that can succeed. */
    private readonly maps: readonly number[],
  ) {}

  get isMarked(): boolean {
    return this.trial.cluster.files.at(`${this.job.outputDirectory}/_SUCCESS`) !== undefined;
  }

  /** One attempt of each task and nothing else, and each reducer saw each map once. Returns the attempts. */
  checkWhole(): string[] {
    const { outputDirectory: path, reduceCount } = this.job;
    const { files } = this.trial.cluster;
    const writers = reduceCount > 0 ? [...Array(reduceCount).keys()] : this.maps;
    const names = files.apply({ kind: 'list', path }).entries?.map(({ name }) => name) ?? [];
    const expected = ['_SUCCESS', ...writers.map((task) => `part-${task}`)];
    if (names.sort().join() !== expected.sort().join()) broken(`${path} holds ${names}, not ${expected}`);
    return writers.map((task) => {
      const { attemptId, fetched }: Part = JSON.parse(String(files.at(`${path}/part-${task}`)));
      const seen = fetched.map((id) => parseTaskAttemptId(id)?.task).sort();
      if (reduceCount > 0 && seen.join() !== this.maps.join()) broken(`${attemptId} saw the maps ${seen}`);
      return attemptId;
    });
  }

  checkEnding(applicationId: string): void {
    const { cluster } = this.trial;
    const { outputDirectory: path, reduceCount } = this.job;
    const { finalStatus } = cluster.report(applicationId);
    if (finalStatus === 'FAILED' && (this.isMarked || cluster.files.at(`${path}/_temporary`)))
      broken(`the job failed, and left _SUCCESS or _temporary in ${path}`);
    if (finalStatus !== 'SUCCEEDED') return;
    const { containers, events } = cluster.history(applicationId);
    for (const id of this.checkWhole())
      if (!containers.some(({ tag, exitStatus }) => tag === id && exitStatus === ExitStatus.SUCCESS))
        broken(`${id} was committed, though it is not known to have succeeded`);
    const counted = events.filter(({ kind }) => kind === 'JOB_FINISHED').at(-1)?.counters[TASKS_COUNTER] ?? 0;
    if (counted !== this.maps.length + reduceCount) broken(`the counters of ${path} add up ${counted} tasks`);
  }
}
