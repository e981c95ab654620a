// One application lives through every fault, each in the middle of a shuffle.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { hadoopXml } from '../cluster/harness.ts';
import { heldJobs } from '../cluster/held-jobs.ts';
import { conf, expectWorkingUi, type SparkCluster, startSparkCluster } from './harness.ts';
import { type SteeredJob, startSteered } from './steered.ts';

// Room for four containers. Spark takes three, which is one more than its queue's guarantee.
const files = {
  'cluster.yaml': 'nodes: [{ name: n, count: 2, memory: 2048, disks: [DISK, SSD] }]',
  'capacity-scheduler.xml': hadoopXml({
    'yarn.scheduler.capacity.root.queues': 'spark,other',
    'yarn.scheduler.capacity.root.spark.capacity': 50,
    'yarn.scheduler.capacity.root.spark.user-limit-factor': 2,
    'yarn.scheduler.capacity.root.other.capacity': 50,
  }),
  'yarn-site.xml': hadoopXml({
    'yarn.resourcemanager.scheduler.monitor.enable': true,
    'yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval': 200,
    'yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill': 200,
  }),
};

let spark: SparkCluster;
let job: SteeredJob;
beforeAll(async () => {
  spark = await startSparkCluster({ files });
  const flags = ['--deploy-mode', 'cluster', '--queue', 'spark', '--num-executors', '2', '--name', 'sums'];
  job = await startSteered(spark, [...flags, ...conf({ 'spark.executorEnv.LOCAL_STORAGE_TYPE': 'SSD' })]);
});
beforeEach(() => spark.printLogsOnFailure());
afterAll(() => spark?.stop());

const exitStatusOf = async ({ containerId }) =>
  (await spark.cluster.client.applications.getContainer({ containerId })).exitStatus;

test("LOCAL_STORAGE_TYPE=SSD puts the executors' scratch space on SSD", async () => {
  const shuffle = job.shuffle();
  for (const { scratch } of await shuffle.reaches(2))
    expect(scratch).toEqual([expect.stringContaining('/ssd1/local/')]);
  await shuffle.expectRightAnswer();
});

test('the job shows in the list, the logs, explain and the dashboard, with a link to its UI', async () => {
  const { cluster } = spark;
  const { trackingUrl } = (await spark.report(job.id)).endpoint;
  const listing = await cluster.succeed('application', '-list');
  expect(listing).toMatch(new RegExp(`${job.id}\\s+sums\\s+SPARK\\s.*RUNNING`));
  expect(listing).toContain(trackingUrl);
  expect(await spark.logs(job.id)).toContain('Successfully registered with driver');
  expect(await cluster.succeed('explain', job.id)).toMatch(/root\.spark/);
  const headers = { authorization: `Bearer ${cluster.file.token}` };
  expect(await (await fetch(`${cluster.file.web}/ws/v1/heddle/apps/${job.id}`, { headers })).text()).toContain(
    trackingUrl,
  );
  await expectWorkingUi(spark, job.id);
});

test('a killed executor is replaced, and the answer is right', async () => {
  const shuffle = job.shuffle();
  const [victim] = await shuffle.reaches(2);
  process.kill(victim.pid, 'SIGKILL');
  await shuffle.reaches(3);
  await shuffle.expectRightAnswer();
  expect(await exitStatusOf(victim)).toBe(137);
});

test('a preempted executor is not blamed, and the answer is right', async () => {
  const shuffle = job.shuffle();
  const executors = await shuffle.reaches(2);
  const jobs = heldJobs(spark.cluster);
  const rival = await jobs.hold('bob', 'other', undefined, 1);
  await expect.poll(() => Promise.all(executors.map(exitStatusOf))).toContain(-102);
  await shuffle.expectRightAnswer();
  await expect
    .poll(() => spark.logs(job.id, '-am', '1'), { interval: 500 })
    .toMatch(/Container \w+ on host: \S+ was preempted/);
  await jobs.finish(rival);
});

test('executors outlive a restart of the ResourceManager, which then grants more', async () => {
  const shuffle = job.shuffle();
  const [survivor, victim] = await shuffle.reaches(2);
  spark.cluster.crash('resourcemanager');
  process.kill(victim.pid, 'SIGKILL');
  await spark.cluster.succeed('up', '--detach');
  await shuffle.reaches(3);
  await shuffle.expectRightAnswer();
  expect(await exitStatusOf(survivor)).toBe(-1000);
});

test('it ends well, in its first attempt', async () => {
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED', attempts: [{ state: 'FINISHED' }] });
});
