import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TestCluster } from './harness.ts';
import { holdingJob, nodeNamed } from './holding-jobs.ts';

test('a node is decommissioned once its job ends, stays out across `up`, and can be brought back', async () => {
  const cluster = new TestCluster({ exclude: '' });
  onTestFinished(() => cluster.stop());
  const setting = ['yarn.resourcemanager.nodes.exclude-path', join(cluster.folder, 'exclude')];
  await cluster.open(undefined, Object.fromEntries([setting]));
  const stateOf = async (name) => (await nodeNamed(cluster, name)).state;
  const up = () => cluster.heddle('up', cluster.folder, '--detach', '-D', setting.join('='));
  const job = await holdingJob(cluster, 4);
  await job.untilRunning(4);

  cluster.write({ exclude: 'n2\nn9\n' });
  const refresh = cluster.start(['rmadmin', '-refreshNodes', '-g', '600', '-client']);
  await expect.poll(() => stateOf('n2')).toBe('DECOMMISSIONING');
  cluster.crash('resourcemanager');
  expect(await up()).toMatchObject({ status: 0 });
  await expect.poll(() => stateOf('n2')).toBe('DECOMMISSIONING');
  expect(await job.finish()).toMatchObject({ finalStatus: 'SUCCEEDED' });
  expect(await job.tasks()).toHaveLength(4);
  expect(await refresh.result).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/n2 is DECOMMISSIONING\nn2 is DECOMMISSIONED\nwarning: .*n9/),
  });
  await expect.poll(() => cluster.processes()).not.toContain(cluster.file.pids.n2);

  expect(await up()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('with 1 node.'),
    stderr: expect.stringContaining("n2 is in the cluster's exclude file"),
  });
  cluster.write({ exclude: '' });
  await cluster.succeed('rmadmin', '-refreshNodes');
  expect(await up()).toMatchObject({ status: 0 });
  expect(await stateOf('n2')).toBe('RUNNING');
});
