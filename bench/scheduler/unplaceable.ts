// The same work, beside asks that wait for ever, in the same partitions and under the same parent queues.
import type { Tenant } from '../../services/resourcemanager/scheduler/model.ts';
import { HeddleChurn } from './heddle.ts';
import { everywhere, LABELS, NODES_PER_PARENT, queueKey, type Work } from './work.ts';

const ASK_MB = 2048;
/** Of a parent's 1,600 GB in each label, both come to about 4 GB: an AppMaster and a task or two. */
const [SMALL_WEIGHT, SMALL_PERCENT] = ['0.025w', 0.25];

/** Gives each parent a leaf in which a user's limit binds, and one in which the queue's maximum does. */
function withSmallQueues(work: Work, parents: readonly string[]): Work {
  const added = parents.flatMap((parent) => [
    [queueKey(parent, 'queues'), `${work.settings[queueKey(parent, 'queues')]},limited,capped`],
    ...everywhere(`${parent}.limited`, 'capacity', SMALL_WEIGHT),
    [queueKey(`${parent}.limited`, 'user-limit-factor'), '1'],
    ...everywhere(`${parent}.capped`, 'capacity', SMALL_WEIGHT),
    ...everywhere(`${parent}.capped`, 'maximum-capacity', `${SMALL_PERCENT / parents.length}`),
    [queueKey(`${parent}.capped`, 'user-limit-factor'), '-1'],
  ]);
  return { ...work, settings: { ...work.settings, ...Object.fromEntries(added) } };
}

/** `asks` is divided evenly among five reasons to wait. Each is an ask of its own, for one container. */
export function withUnplaceable(work: Work, asks: number): HeddleChurn {
  const parents = Array.from({ length: work.nodes / NODES_PER_PARENT }, (_, index) => `root.q${index}`);
  const churn = new HeddleChurn(withSmallQueues(work, parents));
  const { scheduler } = churn;
  const startIn = (leaf: string) =>
    parents.flatMap((parent) => LABELS.map((label) => churn.start({ queue: `${parent}.${leaf}`, user: leaf, label })));
  const [limited, capped] = [startIn('limited'), startIn('capped')];
  churn.settle();

  let lastId = 0;
  const ask = (tenant: Tenant, expression: string) =>
    scheduler.ask(tenant, churn.want(tenant.queue, ++lastId, ASK_MB, expression), 1);
  const busy = [...churn.tasks.keys()];
  // In each label, one more node for every parent, which a task that never ends fills.
  for (const tenant of busy.slice(0, LABELS.length * parents.length)) {
    churn.addNode(tenant.master.label, { pool: 'taken' });
    const want = churn.want(tenant.queue, ++lastId, work.node.memoryMb, tenant.master.label);
    scheduler.adopt(tenant, `n${scheduler.nodes.size - 1}`, { ...want, containerId: '', borrowed: false });
  }

  for (const tenant of [...limited, ...limited, ...capped]) ask(tenant, tenant.master.label);
  // Those are granted, which brings the small queues to their limits.
  churn.settle();

  const kinds: [Tenant[], (label: string) => string][] = [
    [busy, (label) => `${label} && pool=taken`],
    [busy, (label) => `${label} && pool=none`],
    [busy, () => 'nodeless'],
    [limited, (label) => label],
    [capped, (label) => label],
  ];
  for (const [tenants, expression] of kinds) {
    for (let index = 0; index < asks / kinds.length; index++) {
      const tenant = tenants[index % tenants.length] as Tenant;
      ask(tenant, expression(tenant.master.label));
    }
  }
  churn.settle();
  return churn;
}
