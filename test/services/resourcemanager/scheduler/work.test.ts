// Guards the scheduler's speed by counting what it looks at, on the work of `npm run bench scheduler`.
import { expect, test } from 'vitest';
import { HeddleChurn } from '../../../../bench/scheduler/heddle.ts';
import { withUnplaceable } from '../../../../bench/scheduler/unplaceable.ts';
import { workFor } from '../../../../bench/scheduler/work.ts';

/** Smaller nodes make it quick to fill. */
const smallWork = (nodes) => ({ ...workFor(nodes), node: { memoryMb: 8192, vcores: 8 } });

function visitsOf({ partitions }) {
  const sum = (count) => [...partitions.values()].reduce((total, partition) => total + count(partition), 0);
  return {
    nodes: sum(({ index }) => index.visits),
    queues: sum(({ visits }) => visits.queues),
    demands: sum(({ visits }) => visits.demands),
  };
}

/** `allocate` returns how many allocations it made. */
function visitsEach(scheduler, allocate) {
  const before = visitsOf(scheduler);
  const made = allocate();
  return Object.fromEntries(
    Object.entries(visitsOf(scheduler)).map(([name, count]) => [name, (count - before[name]) / made]),
  );
}

test.each([500, 5000])(
  'on %i nodes, an allocation visits one path of queues, one ask and two or three nodes',
  (nodes) => {
    const churn = new HeddleChurn(smallWork(nodes)).fill(0.5);
    const visits = visitsEach(churn.scheduler, () => churn.churn(1000));
    expect(visits.nodes).toBeLessThan(3);
    expect(visits.queues).toBeLessThan(3.5);
    expect(visits.demands).toBe(1);
  },
);

test.each([500, 5000])('%i asks that cannot be placed are not looked at again', (asks) => {
  const churn = withUnplaceable(workFor(1000), asks).fill(0.1);
  const visits = visitsEach(churn.scheduler, () => churn.churn(1000));
  expect([...churn.scheduler.tenants].reduce((sum, { outstanding }) => sum + outstanding, 0)).toBe(asks);
  expect(visits.nodes).toBeLessThan(3);
  // No small queue, though a walk now passes through their parents.
  expect(visits.queues).toBeLessThan(4.5);
  // Its own ask, the two reservations, and one ask for all that lack space.
  expect(visits.demands).toBeLessThanOrEqual(4);
});

test('when room is freed on the one node that many asks wait for, the nodes are not searched for each', () => {
  const [few, many] = [20, 200].map((asks) => {
    const churn = new HeddleChurn(smallWork(500));
    const [tenant] = churn.tasks.keys();
    churn.addNode('label0', { pool: 'rare' });
    for (let id = 1; id <= asks; id++)
      churn.scheduler.ask(tenant, churn.want(tenant.queue, id, 8192, 'label0 && pool=rare'), 1);
    const [running] = churn.settle();
    churn.scheduler.release(running);
    const { nodes } = visitsEach(churn.scheduler, () => churn.settle().length);
    return nodes;
  });
  // One visit for each ask is the look for any room at all, which stops at the first node.
  expect(many - few).toBeLessThanOrEqual(180);
});
