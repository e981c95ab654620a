// Three queues on three partitions of twenty containers, with plain commands.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { LABELS_EXAMPLE, startTestCluster, type TestCluster } from './harness.ts';
import { type HeldJobs, heldJobs } from './held-jobs.ts';

const files = Object.fromEntries(
  readdirSync(LABELS_EXAMPLE).map((name) => [name, readFileSync(join(LABELS_EXAMPLE, name), 'utf8')]),
);
const PREEMPTING = { 'yarn-site.xml': files['yarn-site.xml'].replace('>false<', '>true<') };
const USUAL_MASTER_LIMIT = { 'capacity-scheduler.xml': files['capacity-scheduler.xml'].replace('>0.5<', '>0.1<') };
const MASTER_ON_X = ['-D', 'mapreduce.job.am.node-label-expression=X'];

let cluster: TestCluster;
let jobs: HeldJobs;
beforeAll(async () => {
  cluster = await startTestCluster({ files });
  jobs = heldJobs(cluster);
});
afterEach(async () => {
  await jobs.killAll();
  await refresh(files);
});
afterAll(() => cluster?.stop());

function refresh(changed) {
  cluster.write(changed);
  return cluster.succeed('rmadmin', '-refreshQueues');
}

test("one application gets just its queue's guarantee, its AppMaster included", async () => {
  await refresh(USUAL_MASTER_LIMIT);
  // Y is filled first, so that nothing can borrow it.
  for (const [queue, label, expected] of [
    ['A', undefined, { X: 20 }],
    ['A', 'Y', { Y: 10 }],
    ['B', 'Y', { Y: 10 }],
    ['A', '', { '': 8 }],
    ['B', undefined, { '': 6 }],
    ['C', undefined, { '': 6 }],
  ]) {
    await jobs.holding(await jobs.hold('alice', queue, label, 30)).toEqual(expected);
  }
  const { total } = await cluster.json('cluster', '-lnl');
  expect(total).toMatchObject({ containers: 60, used: { memoryMb: 61440 }, resource: { memoryMb: 61440 } });
});

test('the usual AppMaster limit admits one job of A on Y, but with AppMasters on X two users reach 20', async () => {
  await refresh(USUAL_MASTER_LIMIT);
  const first = await jobs.hold('alice', 'A', 'Y', 1);
  const second = await jobs.hold('bob', 'A', 'Y', 1);
  await jobs.reasons(second).toEqual(['AM_LIMIT']);
  await jobs.kill(second, first);
  const both = await Promise.all(['alice', 'bob'].map((user) => jobs.hold(user, 'A', 'Y', 15, ...MASTER_ON_X)));
  await jobs.holding(...both).toEqual({ X: 2, Y: 20 });
});

test('two users in A reach 20 on Y; B regains its 10 as containers end, or at once with preemption', async () => {
  const [alice, bob] = await Promise.all(['alice', 'bob'].map((user) => jobs.hold(user, 'A', 'Y', 9)));
  await jobs.holding(alice, bob).toEqual({ Y: 20 });
  const patient = await jobs.hold('carol', 'B', 'Y', 15);
  await jobs.reasons(patient).toEqual(['PARTITION_FULL']);
  await jobs.finish(bob);
  await jobs.holding(patient).toEqual({ Y: 10 });

  await jobs.kill(patient);
  const dave = await jobs.hold('dave', 'A', 'Y', 9, '--attempts', '1');
  await jobs.holding(alice, dave).toEqual({ Y: 20 });
  await refresh(PREEMPTING);
  const preempting = await jobs.hold('carol', 'B', 'Y', 15);
  await jobs.holding(preempting).toEqual({ Y: 10 });
  await jobs.holding(alice, dave).toEqual({ Y: 10 });
  await jobs.kill(preempting);
  // With one attempt each, a preemption that counted as a failure would fail the job.
  await jobs.finish(alice, dave);
  expect(await cluster.succeed('explain', dave)).toMatch(/Preemption has taken \d+ containers/);
});

test('jobs for the default partition borrow Y but never X, and give it back', async () => {
  await refresh(PREEMPTING);
  const app3 = await jobs.hold('alice', 'A', '', 17);
  await jobs.holding(app3).toEqual({ '': 8, Y: 10 });
  const app4 = await jobs.hold('dave', 'C', undefined, 30);
  await jobs.holding(app4).toEqual({ '': 6, Y: 10 });
  const owners = await Promise.all(['A', 'B'].map((queue) => jobs.hold('carol', queue, 'Y', 9)));
  await jobs.holding(...owners).toEqual({ Y: 20 });
  await jobs.holding(app3, app4).toEqual({ '': 14 });
});
