import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EtcdServer } from '../../bench/ha/etcd-server.ts';
import { startCount } from '../cluster/gated-count.ts';
import { startCluster } from './cluster.ts';

test('reducers that are waiting for a map follow a failover, and no task runs again', async () => {
  const server = await EtcdServer.start();
  onTestFinished(() => server.stop());
  const { sandbox, active } = await startCluster(server);
  const first =
    '[ "$mapreduce_task_partition" = 0 ] || for i in {1..900}; do [ -e "$JOB/gate" ] && break; sleep 0.1; done';
  const job = await startCount(sandbox, { maps: 2, first });
  const tasks = async () => (await job.containers()).filter(({ tag }) => /_[mr]_/.test(tag));
  await expect.poll(tasks).toHaveLength(4);
  await active.daemon.stop('SIGKILL');
  writeFileSync(join(job.folder, 'gate'), '');
  await job.succeeds();
  expect((await tasks()).map(({ exitStatus }) => exitStatus)).toEqual([0, 0, 0, 0]);
});
