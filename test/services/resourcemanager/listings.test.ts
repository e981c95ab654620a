import { expect, onTestFinished, test, vi } from 'vitest';
import { shellSubmission } from '../../../client/shell-job.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { resource } from '../../../lib/resources.ts';
import { Listings } from '../../../services/resourcemanager/operations/listings.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';

const ADMIN = { user: 'admin', groups: [], role: 'admin' };
const WAITING = 30;

function crowded() {
  const cluster = new SimulatedCluster(new Configuration());
  for (let index = 0; index < 10; index++) cluster.addNode({ name: `n${index}`, resource: resource(8192, 8) });
  cluster.clock.advance(1000);
  const job = { ...shellSubmission({ command: 'true' }, new Configuration()), masterLabelExpression: undefined };
  const ids = Array.from({ length: WAITING }, () =>
    cluster.submit({ ...job, requestId: '', masterAsk: { ...job.masterAsk, labelExpression: 'colour=red' } }),
  );
  cluster.clock.advance(1000);
  const applications = cluster.call((state) => ids.map((id) => state.applications.get(id)));
  onTestFinished(() => vi.restoreAllMocks());
  return { cluster, ids, applications, listings: new Listings(async (input) => cluster.call(input)) };
}

test('applications that wait for the same thing share one look at the nodes', async () => {
  const { cluster, ids, applications, listings } = crowded();
  const alone = ids.map((id) => cluster.report(id));
  expect(alone.map(({ reasons }) => reasons[0].code)).toEqual(ids.map(() => 'NO_MATCHING_NODE'));
  let looks = 0;
  const node = cluster.call(({ scheduler }) => scheduler.nodes.get('n0'));
  Object.defineProperty(node, 'open', { get: () => ++looks > 0 });
  vi.spyOn(performance, 'now').mockReturnValue(0);
  expect(await listings.reports(ADMIN, applications)).toMatchObject(alone);
  expect(looks).toBe(1);
});

test("slow listings let other work in between their slices, and another user's goes ahead", async () => {
  const { ids, applications, listings } = crowded();
  let nowMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 10));
  let isOver = false;
  const many = Promise.all([1, 2, 3].map(() => listings.reports(ADMIN, applications))).finally(() => (isOver = true));
  await listings.reports({ ...ADMIN, user: 'other' }, applications.slice(0, 1));
  expect(isOver).toBe(false);
  let longestMs = 0;
  while (!isOver) {
    const fromMs = nowMs;
    await new Promise(setImmediate);
    longestMs = Math.max(longestMs, nowMs - fromMs);
  }
  expect(longestMs).toBeLessThan(100);
  for (const reports of await many) expect(reports.map(({ id }) => id)).toEqual(ids);
});
