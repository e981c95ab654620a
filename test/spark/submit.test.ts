import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { LABELS_EXAMPLE } from '../cluster/harness.ts';
import { conf, expectPi, expectSuccessOnY, ON_Y, type SparkCluster, startSparkCluster } from './harness.ts';

let spark: SparkCluster;
beforeAll(async () => {
  spark = await startSparkCluster({ folder: LABELS_EXAMPLE });
});
beforeEach(() => spark.printLogsOnFailure());
afterAll(() => spark?.stop());

const submitPi = (...flags) => spark.submit([...flags, '--class', 'Pi', spark.jar, '10']);

test('with both label expressions set to Y, client mode computes pi with every container on Y', async () => {
  const job = submitPi('--deploy-mode', 'client', '--driver-memory', '3g', '--executor-memory', '2g', ...ON_Y);
  expectPi(await job.succeeds());
  await expectSuccessOnY(spark, await job.id());
});

test("Spark's own pi.py runs in cluster mode", async () => {
  const script = join(spark.home, 'examples/src/main/python/pi.py');
  const job = spark.submit(['--deploy-mode', 'cluster', '--num-executors', '1', ...ON_Y, script, '2']);
  await job.succeeds();
  await expectSuccessOnY(spark, await job.id());
  expectPi(await spark.logs(await job.id(), '-am', '1', '-log_files', 'stdout'));
});

test('a queue without access to Y is refused, and Spark prints why', async () => {
  const { status, output } = await submitPi('--deploy-mode', 'cluster', '--queue', 'C', ...ON_Y).result;
  expect(status).toBe(1);
  expect(output).toMatch(/Exception: .*root\.C.*\bY\b/);
});

test('so is one that asks for Y only for its executors', async () => {
  const labels = conf({ 'spark.yarn.executor.nodeLabelExpression': 'Y', 'spark.yarn.maxAppAttempts': 1 });
  const { status, output } = await submitPi('--deploy-mode', 'cluster', '--queue', 'C', ...labels).result;
  expect(status).toBe(1);
  expect(output).toMatch(/root\.C.*\bY\b/);
});

test('an hdfs:// path is an error that names HDFS', async () => {
  const { status, output } = await submitPi('--deploy-mode', 'cluster', '--files', 'hdfs:///data/words.txt').result;
  expect(status).toBe(1);
  expect(output).toMatch(/Exception: .*HDFS.*hdfs:\/+data\/words\.txt/);
});
