import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openLmdb } from '../../services/resourcemanager/store/open-lmdb.ts';
import { startTestCluster } from './harness.ts';

test('a pruned application leaves no record, history or file', async () => {
  const cluster = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: n1 }]', first: '1', second: '2' },
    settings: { 'yarn.resourcemanager.max-completed-applications': '1', 'heddle.files.abandoned-after-ms': '2000' },
  });
  onTestFinished(() => cluster.stop());
  const state = join(cluster.home, 'clusters', readdirSync(join(cluster.home, 'clusters'))[0], 'resourcemanager');
  for (const name of ['first', 'second'])
    await cluster.succeed('shell', '-files', join(cluster.folder, name), '-shell_command', 'true');
  await expect.poll(() => readdirSync(join(state, 'files'))).toHaveLength(1);
  await cluster.succeed('down');

  const store = await openLmdb(state);
  const owners = store
    .scan('')
    .flatMap(({ key }) => /^(\w+)\/application_\d+_(\d+)\//.exec(key)?.slice(1).join(' ') ?? []);
  await store.close();
  expect(new Set(owners)).toEqual(new Set(['application 0002', 'submission 0002', 'container 0002', 'event 0002']));
});
