import { afterAll, beforeAll, test } from 'vitest';
import { LABELS_EXAMPLE } from '../cluster/harness.ts';
import { expectPi, expectSuccessOnY, ON_Y, type SparkCluster, startSparkCluster } from './harness.ts';

let spark: SparkCluster;
beforeAll(async () => {
  spark = await startSparkCluster({ major: 3, folder: LABELS_EXAMPLE });
});
afterAll(() => spark?.stop());

test('Spark 3.5 computes pi on Y', async () => {
  spark.printLogsOnFailure();
  const job = spark.submit([
    '--deploy-mode',
    'cluster',
    '--num-executors',
    '1',
    ...ON_Y,
    '--class',
    'Pi',
    spark.jar,
    '10',
  ]);
  await job.succeeds();
  await expectSuccessOnY(spark, await job.id());
  expectPi(await spark.logs(await job.id(), '-am', '1', '-log_files', 'stdout'));
});
