// A scheduler with a random queue tree, and random things that happen to it.
import { HADOOP_POLICY, HEDDLE_POLICY } from '../../../../lib/policy.ts';
import { Ask } from '../../../../lib/protocol/messages.ts';
import { resource } from '../../../../lib/resources.ts';
import { Scheduler } from '../../../../services/resourcemanager/scheduler/scheduler.ts';
import { compileAsk, MASTER_ASK_ID } from '../../../../services/resourcemanager/scheduler/wants.ts';
import { Random } from '../../../../sim/random.ts';
import { configOf } from '../../../lib/queues/trees.ts';

const LABELS = ['', 'x', 'y'];
const NODES = ['n1', 'n2', 'n3', 'n4', 'n5'];
const EXPRESSIONS = ['', '', '', 'x', 'y', 'x||y', 'x && os=debian', '!y'];
const TREES = [
  { root: ['a'] },
  { root: ['a', 'b'] },
  { root: ['a', 'b', 'c'], 'root.a': ['a1', 'a2'] },
  { root: ['a', 'b'], 'root.a': ['a1', 'a2'], 'root.b': ['b1', 'b2'], 'root.a.a1': ['p', 'q'] },
];
const CLUSTER = { labels: new Map(), largestNode: resource(16384, 16) };

function randomConfig(random, tree) {
  const calculator = random.pick(['Default', 'Dominant']);
  const keys = { 'resource-calculator': `org.apache.hadoop.yarn.util.resource.${calculator}ResourceCalculator` };
  for (const [parent, names] of Object.entries<string[]>(tree)) {
    keys[`${parent}.queues`] = names.join(',');
    for (const path of names.map((name) => `${parent}.${name}`)) {
      for (const prefix of LABELS.map((label) => (label ? `${path}.accessible-node-labels.${label}` : path))) {
        keys[`${prefix}.capacity`] = `${random.integer(1, 5)}w`;
        keys[`${prefix}.maximum-capacity`] = random.pick([100, 100, 100, 70, 50]);
      }
      if (path in tree) continue;
      keys[`${path}.ordering-policy`] = random.pick(['fifo', 'fair']);
      keys[`${path}.user-limit-factor`] = random.pick([1, 2, -1]);
      keys[`${path}.minimum-user-limit-percent`] = random.pick([100, 100, 30]);
      keys[`${path}.maximum-am-resource-percent`] = random.pick([0.1, 0.5, 1]);
      keys[`${path}.max-parallel-apps`] = random.pick([2, 100]);
    }
  }
  return configOf(keys);
}

export class World {
  random;
  tree;
  scheduler;
  lastId = 0;

  constructor(seed) {
    this.random = new Random(seed);
    this.tree = this.random.pick(TREES);
    this.scheduler = new Scheduler(randomConfig(this.random, this.tree), seed % 2 ? HADOOP_POLICY : HEDDLE_POLICY);
    this.refresh();
    for (const name of NODES) this.offer(name);
  }

  /** Makes one random change. */
  change() {
    const { random, scheduler } = this;
    const tenant = random.pick([...scheduler.tenants].filter(({ state }) => state !== 'ended'));
    const roll = random.integer(1, 100);
    if (!tenant || roll <= 14) this.submit();
    else if (roll <= 50) this.ask(random.pick([...scheduler.tenants].filter(hasMaster)));
    else if (roll <= 78) this.release(random.pick([...tenant.allocations].filter(({ isMaster }) => !isMaster)));
    else if (roll <= 84) this.end(tenant);
    else if (roll <= 90) this.offer(random.pick(NODES));
    else if (roll <= 92) this.lose(random.pick(NODES));
    else if (roll <= 95) scheduler.moveTenant(tenant, this.leaf().config.path, random.integer(0, 2));
    else if (roll <= 98) scheduler.setBlacklist(tenant, [random.pick(NODES)]);
    else this.refresh();
  }

  refresh() {
    this.scheduler.configure(randomConfig(this.random, this.tree), ['y']);
  }

  leaf() {
    return this.random.pick([...this.scheduler.queues.values()].filter(({ config }) => config.children.length === 0));
  }

  offer(name) {
    const { random, scheduler } = this;
    const named = random.chance(0.3) ? { gpu: 2 } : {};
    scheduler.offerNode({
      name,
      rack: '/rack',
      attributes: { os: random.pick(['debian', 'alpine']) },
      localStorage: [],
      logStorage: [],
      label: random.pick(['', ...LABELS]),
      total: scheduler.nodes.get(name)?.total ?? resource(1024 * random.integer(3, 12), random.integer(3, 12), named),
      open: random.chance(0.9),
    });
  }

  lose(name) {
    for (const allocation of [...(this.scheduler.nodes.get(name)?.allocations ?? [])]) this.release(allocation);
    this.scheduler.removeNode(name);
  }

  want(queue, id, size) {
    const ask = Ask.create({ id, priority: this.random.integer(0, 2), resource: size });
    return compileAsk(this.scheduler.rules, CLUSTER, queue.config, ask, this.random.pick(EXPRESSIONS));
  }

  taskSize() {
    const { random } = this;
    return resource(1024 * random.pick([1, 1, 1, 2, 3, 6]), random.integer(1, 3), random.chance(0.1) ? { gpu: 1 } : {});
  }

  submit() {
    const { random, scheduler } = this;
    const queue = this.leaf();
    const master = this.want(queue, MASTER_ASK_ID, resource(1024 * random.pick([1, 1, 2]), 1));
    const tenant = scheduler.addTenant({
      id: `application${++this.lastId}`,
      user: random.pick(['u0', 'u1', 'u2']),
      priority: random.integer(0, 1),
      queuePath: queue.config.path,
      master,
      plannedTasks: random.chance(0.5) ? [this.want(queue, 0, this.taskSize())] : [],
      nextContainerId: () => `container${++this.lastId}`,
    });
    scheduler.ask(tenant, master, 1);
  }

  ask(tenant) {
    if (!tenant) return;
    const want = this.want(tenant.queue, this.random.integer(0, 2), this.taskSize());
    this.scheduler.ask(tenant, want, this.random.integer(0, 8));
  }

  /** An application ends with its AppMaster. */
  release(allocation) {
    if (!allocation?.tenant.allocations.has(allocation)) return;
    if (allocation.isMaster) this.end(allocation.tenant);
    else this.scheduler.release(allocation);
  }

  end(tenant) {
    this.scheduler.endTenant(tenant);
    for (const allocation of [...tenant.allocations]) this.scheduler.release(allocation);
    this.scheduler.removeTenant(tenant);
  }
}

const hasMaster = ({ allocations }) => [...allocations].some(({ isMaster }) => isMaster);
