// The cluster runs in a user namespace, where it needs no root to give one node a small file system that really fills.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { planCluster } from '../../cli/local/plan.ts';
import { EXECUTABLE, FREE_PORT_FLAGS } from '../../client/start-cluster.ts';
import { startCount } from './gated-count.ts';
import { Sandbox } from './harness.ts';

const CLUSTER = `nodes:
  - { name: small, disks: [DISK], attributes: { disks: small } }
  - { name: big, count: 2, attributes: { disks: big } }
`;

// Another program fills the disk for good, once three maps are running on it.
const byFiller = (disk) => `mkdir -p "$JOB/here/$$"
  for i in {1..300}; do [ $(ls "$JOB/here" | wc -l) -ge 3 ] && break; sleep 0.1; done
  head -c 9M /dev/zero >>'${disk}/filler' 2>/dev/null`;
// More than the disk holds, so none of it can reach the job's output.
const bySpills = () => 'yes $(printf %0999d 0) | head -c 12M';

async function countOnFillingDisk(isChecked, fill = byFiller) {
  const cluster = new Sandbox({ 'cluster.yaml': CLUSTER });
  onTestFinished(() => cluster.stop());
  const disk = join(planCluster(cluster.home, cluster.folder, {}).directory, 'nodes', 'small', 'disk1', 'local');
  mkdirSync(disk, { recursive: true });
  const checker = `-Dyarn.nodemanager.disk-health-checker.enable=${isChecked}`;
  const up = [process.execPath, EXECUTABLE, 'up', '--detach', checker, ...FREE_PORT_FLAGS, cluster.folder];
  const mountThen = ['sh', '-c', 'mount -t tmpfs -o size=8m small "$0" && exec "$@"', disk];
  execFileSync('unshare', ['--map-root-user', '--mount', ...mountThen, ...up], {
    env: cluster.environment,
    stdio: 'pipe',
  });
  const first = `if [ $NM_HOST = small ]; then ${fill(disk)}; fi`;
  const settings = { 'mapreduce.job.am.node-label-expression': 'disks=big' };
  const job = await startCount(cluster, { maps: 9, lines: 20_000, first, settings });
  const printed = await job.succeeds();
  const failures = (await job.containers()).filter(({ tag, exitStatus }) => tag.includes('_m_') && exitStatus !== 0);
  expect(new Set(failures.map(({ node }) => node))).toEqual(new Set(['small']));
  return { cluster, job, printed, failures };
}

test('with the disk checker off, maps die of a failed spill, and the node is blacklisted', async () => {
  const { cluster, job, printed, failures } = await countOnFillingDisk(false);
  for (const failure of failures)
    expect(failure).toMatchObject({ exitStatus: 1, diagnostics: expect.stringContaining('Spill failed') });
  expect(printed).toContain('Failed map tasks=');
  expect((await cluster.json('application', '-status', job.id)).blacklistedNodes).toEqual(['small']);
});

test('with the disk checker on, the directory leaves service, and no task is charged', async () => {
  const { cluster, job, printed, failures } = await countOnFillingDisk(true);
  for (const { exitStatus } of failures) expect([-100, -101]).toContain(exitStatus);
  expect(printed).not.toMatch(/Failed (map|reduce) tasks=/);
  expect((await cluster.json('application', '-status', job.id)).blacklistedNodes).toEqual([]);
  expect((await cluster.heddle('node', '-status', 'small')).stderr).toMatch(/\[DISK\]\S+local \(full\)/);
});

test('nor is a map charged when its own spill fills the disk, which then returns to service', async () => {
  const { cluster, printed, failures } = await countOnFillingDisk(true, bySpills);
  expect(failures.map(({ exitStatus }) => exitStatus)).toContain(-101);
  expect(printed).not.toMatch(/Failed (map|reduce) tasks=/);
  await expect
    .poll(async () => (await cluster.heddle('node', '-status', 'small')).stderr, { interval: 500 })
    .toMatch(/local \(good\)/);
});
