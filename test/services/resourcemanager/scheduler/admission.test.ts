import { expect, test } from 'vitest';
import { HADOOP_POLICY, HEDDLE_POLICY } from '../../../../lib/policy.ts';
import { Ask } from '../../../../lib/protocol/messages.ts';
import { resource } from '../../../../lib/resources.ts';
import { Scheduler } from '../../../../services/resourcemanager/scheduler/scheduler.ts';
import { compileAsk, MASTER_ASK_ID } from '../../../../services/resourcemanager/scheduler/wants.ts';
import { Random } from '../../../../sim/random.ts';
import { configOf } from '../../../lib/queues/trees.ts';

const NODE = { rack: '/rack', attributes: {}, localStorage: [], logStorage: [], label: '', open: true };
const CLUSTER = { labels: new Map(), largestNode: resource(8192, 8) };

/** Submits a burst of jobs to the built-in queue, lets each end once its task has run, and counts those that never do. */
function stuckJobs(seed) {
  const random = new Random(seed);
  const scheduler = new Scheduler(configOf(), seed % 2 ? HADOOP_POLICY : HEDDLE_POLICY);
  for (let node = random.integer(1, 4); node > 0; node--)
    scheduler.offerNode({ ...NODE, name: `n${node}`, total: CLUSTER.largestNode });
  const wantOf = (id, gigabytes) => {
    const ask = Ask.create({ id, resource: resource(1024 * gigabytes, 1) });
    return compileAsk(scheduler.rules, CLUSTER, scheduler.queues.get('root.default').config, ask, '');
  };
  for (let job = 0; job < 40; job++) {
    const master = wantOf(MASTER_ASK_ID, random.integer(1, 2));
    const plannedTasks = [wantOf(0, random.integer(1, 6))];
    const common = { user: 'u0', priority: 0, queuePath: 'root.default', nextContainerId: () => 'container' };
    scheduler.ask(scheduler.addTenant({ ...common, id: `job${job}`, master, plannedTasks }), master, 1);
  }
  for (let granted = scheduler.schedule(1000).granted; granted.length > 0; granted = scheduler.schedule(1000).granted) {
    for (const { tenant, isMaster } of granted) {
      if (isMaster) {
        scheduler.ask(tenant, tenant.plannedTasks[0], 1);
        continue;
      }
      scheduler.endTenant(tenant);
      for (const allocation of [...tenant.allocations]) scheduler.release(allocation);
      scheduler.removeTenant(tenant);
    }
  }
  return scheduler.tenants.size;
}

test('AppMasters never deadlock a cluster that has no queue file, whatever the sizes of their tasks', () => {
  expect(Array.from({ length: 30 }, (_, seed) => seed).filter((seed) => stuckJobs(seed) > 0)).toEqual([]);
});

test.each([HADOOP_POLICY, HEDDLE_POLICY])(
  '$name: an application is admitted once the one before it moves away',
  (policy) => {
    const keys = { 'root.queues': 'a,b', 'root.a.capacity': 50, 'root.b.capacity': 50 };
    const scheduler = new Scheduler(configOf(keys), policy);
    scheduler.offerNode({ ...NODE, name: 'n1', total: CLUSTER.largestNode });
    const [first, second] = ['first', 'second'].map((id) => {
      const ask = Ask.create({ id: MASTER_ASK_ID, resource: resource(1024, 1) });
      const master = compileAsk(scheduler.rules, CLUSTER, scheduler.queues.get('root.a').config, ask, '');
      const tenant = scheduler.addTenant({
        id,
        user: 'u0',
        priority: 0,
        queuePath: 'root.a',
        master,
        nextContainerId: () => id,
      });
      scheduler.ask(tenant, master, 1);
      scheduler.schedule(1000);
      return tenant;
    });
    expect(second.state).toBe('inactive');
    scheduler.moveTenant(first, 'root.b', 0);
    expect(scheduler.schedule(1000).granted.map(({ containerId }) => containerId)).toEqual(['second']);
  },
);
