// One application of alice's, in client mode, with dynamic allocation.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { conf, expectPi, expectWorkingUi, type SparkCluster, startSparkCluster } from './harness.ts';
import { type SteeredJob, startSteered } from './steered.ts';

const SETTINGS = {
  'spark.dynamicAllocation.enabled': true,
  'spark.dynamicAllocation.minExecutors': 1,
  'spark.dynamicAllocation.maxExecutors': 2,
  'spark.dynamicAllocation.executorIdleTimeout': '2s',
  'spark.dynamicAllocation.shuffleTracking.enabled': true,
  'spark.dynamicAllocation.shuffleTracking.timeout': '2s',
  'spark.excludeOnFailure.enabled': true,
  'spark.excludeOnFailure.killExcludedExecutors': true,
  'spark.excludeOnFailure.application.maxFailedTasksPerExecutor': 1,
  'spark.excludeOnFailure.application.maxFailedExecutorsPerNode': 1,
  'spark.yarn.exclude.nodes': 'big',
};

let spark: SparkCluster;
let job: SteeredJob;
beforeAll(async () => {
  // The scheduler takes the roomiest node, which is `big` unless that is excluded. Each of the others fits one executor.
  const nodes = 'nodes: [{ name: big, memory: 16384 }, { name: n, count: 3, memory: 1024 }]';
  spark = await startSparkCluster({ files: { 'cluster.yaml': nodes } });
  job = await startSteered(spark, ['--deploy-mode', 'client', ...conf(SETTINGS)], { HADOOP_USER_NAME: 'alice' });
});
beforeEach(() => spark.printLogsOnFailure());
afterAll(() => spark?.stop());

const liveExecutors = () => expect.poll(async () => (await spark.report(job.id)).liveContainers - 1);

test('dynamic allocation grows and shrinks, and keeps off a node that is excluded by name', async () => {
  await liveExecutors().toBe(1);
  const shuffle = job.shuffle();
  expect((await shuffle.reaches(2)).map(({ node }) => node)).not.toContain('big');
  await shuffle.expectRightAnswer();
  await liveExecutors().toBe(1);
});

test("the tracking link leads to the driver's UI in client mode too", () => expectWorkingUi(spark, job.id));

test("bob's job runs while alice's does", async () => {
  const flags = ['--deploy-mode', 'client', '--num-executors', '1', '--class', 'Pi', spark.jar, '10'];
  const shuffle = job.shuffle();
  await shuffle.reaches(1);
  const bobs = spark.submit(flags, { HADOOP_USER_NAME: 'bob' });
  expectPi(await bobs.succeeds());
  expect(await spark.report(await bobs.id())).toMatchObject({ user: 'bob' });
  expect(await spark.report(job.id)).toMatchObject({ user: 'alice', state: 'RUNNING' });
  await shuffle.expectRightAnswer();
});

test('a node that Spark excludes for failing tasks reaches the scheduler under its name', async () => {
  const failing = job.shuffle();
  const [bad] = await failing.reaches(2);
  failing.failOn(bad);
  await failing.expectRightAnswer();

  const next = job.shuffle();
  expect((await next.reaches(2)).map(({ node }) => node)).not.toContain(bad.node);
  await expect.poll(async () => (await spark.report(job.id)).blacklistedNodes.sort()).toEqual(['big', bad.node]);
  await next.expectRightAnswer();
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
});
