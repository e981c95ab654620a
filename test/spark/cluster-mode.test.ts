// The one file that CI runs. Spark ships all its jars, as it does for a new user.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LABELS_EXAMPLE } from '../cluster/harness.ts';
import { expectPi, expectSuccessOnY, ON_Y, type SparkCluster, startSparkCluster } from './harness.ts';

let spark: SparkCluster;
beforeAll(async () => {
  spark = await startSparkCluster({ folder: LABELS_EXAMPLE });
});
afterAll(() => spark?.stop());

test('with both label expressions set to Y, cluster mode computes pi with every container on Y', async () => {
  spark.printLogsOnFailure();
  const job = spark.submitAsTyped([
    ...'--class Pi --master yarn --deploy-mode cluster --driver-memory 3g --executor-memory 2g'.split(' '),
    ...[...ON_Y, spark.jar, '10'],
  ]);
  await job.succeeds();
  const id = await job.id();
  await expectSuccessOnY(spark, id);
  expectPi(await spark.logs(id, '-am', '1', '-log_files', 'stdout'));
  const listing = await spark.cluster.succeed('application', '-list', '-appStates', 'FINISHED', '-appTypes', 'SPARK');
  expect(listing).toMatch(new RegExp(`${id}\\s+Pi\\s+SPARK\\s.*root\\.A\\s+FINISHED\\s+SUCCEEDED`));
});
