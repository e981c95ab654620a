import { Configuration } from '../lib/config/configuration.ts';
import { HEDDLE_POLICY } from '../lib/policy.ts';
import { Ask } from '../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../lib/queues/scheduler-config.ts';
import { resource } from '../lib/resources.ts';
import type { Allocation, Tenant, Want } from '../services/resourcemanager/scheduler/model.ts';
import { Scheduler } from '../services/resourcemanager/scheduler/scheduler.ts';
import { compileAsk } from '../services/resourcemanager/scheduler/wants.ts';
import { Random } from '../sim/random.ts';

const LABELS = Array.from({ length: 10 }, (_, index) => `label${index}`);
const NODE = resource(32 * 1024, 32);
const TASK_SIZES_MB = [1024, 2048, 4096];
const LEAVES_PER_PARENT = 10;
/** How many containers end between two passes. */
const BATCH = 50;

function queueSettings(parents: number): Record<string, string> {
  const settings: [string, string][] = [['user-limit-factor', '-1']];
  const addChildren = (path: string, count: number) => {
    const names = Array.from({ length: count }, (_, index) => `q${index}`);
    settings.push([`${path}.queues`, names.join()]);
    for (const name of names) {
      for (const label of LABELS) settings.push([`${path}.${name}.accessible-node-labels.${label}.capacity`, '1w']);
      settings.push([`${path}.${name}.capacity`, '1w']);
    }
    return names.map((name) => `${path}.${name}`);
  };
  for (const parent of addChildren('root', parents)) addChildren(parent, LEAVES_PER_PARENT);
  return Object.fromEntries(settings.map(([key, value]) => [`yarn.scheduler.capacity.${key}`, value]));
}

/** The scheduler alone, in a steady state: ten labels, a leaf queue for every 50 nodes and an application for every 5. */
export class SchedulerLoad {
  readonly scheduler: Scheduler;
  private readonly random = new Random(1);
  private readonly wants = new Map<Tenant, Want>();
  private readonly running: Allocation[] = [];

  /** `nodes` is a multiple of 500. */
  constructor(nodes: number, fullness: number) {
    const { config } = schedulerConfigOf(Configuration.of(queueSettings(nodes / 500)));
    const scheduler = new Scheduler(config, HEDDLE_POLICY);
    this.scheduler = scheduler;
    const traits = { rack: '', attributes: {}, localStorage: [], logStorage: [], total: NODE, open: true };
    for (let index = 0; index < nodes; index++) {
      scheduler.offerNode({ ...traits, name: `n${index}`, label: LABELS[index % LABELS.length] ?? '' });
    }
    const leaves = config.root.children.flatMap(({ children }) => children);
    const shape = { labels: new Map(LABELS.map((label) => [label, true])), largestNode: NODE };
    const shareMb = 5 * NODE.memoryMb * fullness;
    for (const [index, queue] of leaves.flatMap((leaf) => LABELS.map(() => leaf)).entries()) {
      const ask = Ask.create({ resource: resource(this.random.pick(TASK_SIZES_MB), 1) });
      const want = compileAsk(scheduler.rules, shape, queue, ask, LABELS[index % LABELS.length] ?? '');
      const facts = { id: `${index}`, user: `user${index % 7}`, priority: 0, nextContainerId: () => '' };
      const tenant = scheduler.addTenant({ ...facts, queuePath: queue.path, master: want });
      scheduler.activate(tenant);
      this.wants.set(tenant, want);
      scheduler.ask(tenant, want, Math.round(shareMb / want.size.memoryMb));
    }
    this.pass();
  }

  /** Ends random containers, whose applications each ask for another, until `allocations` have been made. */
  churn(allocations: number): void {
    for (let made = 0; made < allocations; made += this.pass()) {
      for (let count = 0; count < BATCH; count++) this.endOne();
    }
  }

  private endOne(): void {
    const { running, scheduler } = this;
    const place = this.random.integer(0, running.length - 1);
    const allocation = running[place] as Allocation;
    running[place] = running.at(-1) as Allocation;
    running.pop();
    scheduler.release(allocation);
    const { tenant } = allocation;
    scheduler.ask(tenant, this.wants.get(tenant) as Want, tenant.outstanding + 1);
  }

  private pass(): number {
    const { granted } = this.scheduler.schedule(Number.POSITIVE_INFINITY);
    for (const allocation of granted) this.running.push(allocation);
    return granted.length;
  }
}
