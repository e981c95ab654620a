// A test of another project's. The cluster is that of cluster.yaml and capacity-scheduler.xml, beside this file.
import { type Client, connect, startCluster } from 'heddle';
import { beforeAll, expect, test } from 'vitest';

let client: Client;

beforeAll(async () => {
  const cluster = await startCluster({ folder: import.meta.dirname });
  client = connect(cluster.connection);
  return async () => {
    client.close();
    await cluster.stop();
  };
}, 60_000);

test('a job that asks for the gpu label runs on the trainer', async () => {
  const { id } = await client.submitShell({
    command: 'echo "task $HEDDLE_TASK_INDEX"',
    tasks: 2,
    labelExpression: 'gpu',
  });
  expect(await client.waitFor(id)).toMatchObject({ finalStatus: 'SUCCEEDED' });

  const tasks = (await client.listContainers(id)).filter(({ isAppMaster }) => !isAppMaster);
  expect(tasks.map(({ node }) => node)).toEqual(['trainer', 'trainer']);
  for (const task of tasks) expect(await client.readLog(task.id)).toBe(`task ${task.taskIndex}\n`);
}, 60_000);

test('a job that asks for an unknown label is refused', async () => {
  await expect(client.submitShell({ command: 'true', labelExpression: 'tpu' })).rejects.toMatchObject({
    reason: { code: 'UNKNOWN_LABEL' },
  });
});
