import { Configuration } from '../../lib/config/configuration.ts';
import { HEDDLE_POLICY } from '../../lib/policy.ts';
import { Ask } from '../../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { type Resource, resource } from '../../lib/resources.ts';
import type { Allocation, Queue, Tenant, Want } from '../../services/resourcemanager/scheduler/model.ts';
import { Scheduler } from '../../services/resourcemanager/scheduler/scheduler.ts';
import { compileAsk, MASTER_ASK_ID } from '../../services/resourcemanager/scheduler/wants.ts';
import { Random } from '../../sim/random.ts';
import { type Application, taskCounts, type Work } from './work.ts';

const TASK_ASK_ID = 0;

/** Heddle's scheduler alone, in a steady state. parity/driver/Churn.java does the same to Hadoop's. */
export class HeddleChurn {
  readonly scheduler: Scheduler;
  /** What each application asks for when one of its tasks has ended. */
  readonly tasks = new Map<Tenant, Want>();
  private readonly random = new Random(1);
  private readonly running: Allocation[] = [];
  private readonly nodeSize: Resource;

  constructor(private readonly work: Work) {
    this.scheduler = new Scheduler(schedulerConfigOf(Configuration.of(work.settings)).config, HEDDLE_POLICY);
    this.nodeSize = resource(work.node.memoryMb, work.node.vcores);
    for (let index = 0; index < work.nodes; index++) this.addNode(work.labels[index % work.labels.length] ?? '');
    for (const application of work.applications) {
      const tenant = this.start(application);
      this.tasks.set(tenant, this.want(tenant.queue, TASK_ASK_ID, application.taskMb, application.label));
    }
    this.settle();
  }

  fill(fullness: number): this {
    const counts = taskCounts(this.work, fullness);
    for (const [index, [tenant, want]] of [...this.tasks].entries())
      this.scheduler.ask(tenant, want, counts[index] ?? 0);
    this.pass();
    return this;
  }

  /** Ends random tasks, whose applications each ask for another, until at least `allocations` have been made. */
  churn(allocations: number): number {
    let made = 0;
    while (made < allocations) {
      for (let count = 0; count < this.work.batch; count++) this.endOne();
      made += this.pass();
    }
    return made;
  }

  addNode(label: string, attributes: Record<string, string> = {}): void {
    const name = `n${this.scheduler.nodes.size}`;
    const traits = { name, rack: '', attributes, localStorage: [], logStorage: [] };
    this.scheduler.offerNode({ ...traits, label, total: this.nodeSize, open: true });
  }

  /** Submits it, and asks for its AppMaster. */
  start({ queue, user, label }: Omit<Application, 'taskMb'>): Tenant {
    const { scheduler } = this;
    const master = this.want(scheduler.queues.get(queue) as Queue, MASTER_ASK_ID, this.work.masterMb, label);
    const id = `application${scheduler.tenants.size}`;
    const tenant = scheduler.addTenant({ id, user, priority: 0, nextContainerId: () => '', queuePath: queue, master });
    scheduler.ask(tenant, master, 1);
    return tenant;
  }

  want({ config }: Queue, id: number, memoryMb: number, expression: string): Want {
    const ask = Ask.create({ id, resource: resource(memoryMb, 1) });
    return compileAsk(this.scheduler.rules, { labels: new Map(), largestNode: this.nodeSize }, config, ask, expression);
  }

  /** `churn` never ends what this grants. */
  settle(): Allocation[] {
    return this.scheduler.schedule(Number.POSITIVE_INFINITY).granted;
  }

  private endOne(): void {
    const { running, scheduler } = this;
    const place = this.random.integer(0, running.length - 1);
    const allocation = running[place] as Allocation;
    running[place] = running.at(-1) as Allocation;
    running.pop();
    scheduler.release(allocation);
    const { tenant } = allocation;
    scheduler.ask(tenant, this.tasks.get(tenant) as Want, (tenant.requests.get(TASK_ASK_ID)?.count ?? 0) + 1);
  }

  private pass(): number {
    const granted = this.settle();
    for (const allocation of granted) {
      if (allocation.askId !== TASK_ASK_ID) throw new Error(`ask ${allocation.askId} was meant never to be placed`);
      this.running.push(allocation);
    }
    return granted.length;
  }
}
