import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startTestCluster } from './harness.ts';

test('a killed job leaves its output folder empty', async () => {
  const cluster = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: n1 }]', input: 'a\n' },
    settings: { 'yarn.nodemanager.sleep-delay-before-sigkill.ms': '5000' },
  });
  onTestFinished(() => cluster.stop());
  const out = join(cluster.root, 'out');
  const input = join(cluster.folder, 'input');
  const job = cluster.start(['streaming', '-input', input, '-output', out, '-mapper', 'sleep 60']);
  await expect.poll(() => existsSync(join(out, '_temporary'))).toBe(true);
  await cluster.succeed('application', '-kill', readdirSync(join(out, '_temporary'))[0]);
  expect((await job.result).status).not.toBe(0);
  await expect.poll(() => readdirSync(out)).toEqual([]);
});
