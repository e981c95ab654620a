import type { Policy } from '../../../lib/policy.ts';
import type { SchedulerConfig } from '../../../lib/queues/queue-config.ts';
import { addTo, plus, type Resource, takeFrom, tally } from '../../../lib/resources.ts';
import { Allocations } from './allocations.ts';
import { Backlog } from './backlog.ts';
import { postAdmittedMaster, postAllocation, unreserve } from './books.ts';
import { CALCULATORS } from './calculator.ts';
import { noteIdleOffers, noteOffer } from './hadoop/last-offer.ts';
import { reweigh, wakeAll } from './line.ts';
import type { Allocation, Demand, Node, NodeTraits, Partition, Queue, Request, Rules, Tenant, Want } from './model.ts';
import { accountOf, buildAccounts, buildQueues, newNode, newPartition, shareOut } from './partitions.ts';
import { Pass } from './pass.ts';
import { lodge, withdraw } from './requests.ts';
import { removeFrom } from './sorted-list.ts';

export interface NodeOffer extends NodeTraits {
  label: string;
  total: Resource;
  open: boolean;
}

export type NewTenant = Pick<Tenant, 'id' | 'user' | 'priority' | 'nextContainerId'> & {
  queuePath: string;
  master: Want;
  plannedTasks?: readonly Want[];
};

export type Placement = Pick<Allocation, 'containerId' | 'size' | 'askId' | 'priority' | 'isMaster' | 'borrowed'>;

/** Places containers by partition and queue capacity. Every change marks what it affects, and `schedule` serves that. */
export class Scheduler {
  rules: Rules;
  queues: Map<string, Queue>;
  readonly partitions = new Map<string, Partition>();
  readonly nodes = new Map<string, Node>();
  readonly tenants = new Set<Tenant>();
  readonly activeByUser = new Map<string, number>();
  lenders: Partition[] = [];
  /** Rises whenever the nodes or the queues change. */
  version = 0;
  private readonly backlog = new Backlog(this);
  private sequence = 0;

  constructor(config: SchedulerConfig, policy: Policy) {
    this.rules = { config, policy, calculator: CALCULATORS[config.calculator] };
    this.queues = buildQueues(config.root);
    // First in the map, so that the default partition is served before anything is borrowed.
    this.partition('');
  }

  readonly partition = (label: string): Partition => {
    const partition = this.partitions.get(label) ?? newPartition(label, this.queues.values());
    this.partitions.set(label, partition);
    return partition;
  };

  /** Every queue that has applications must be a leaf of the new tree. Nothing is killed. */
  configure(config: SchedulerConfig, lendingLabels: readonly string[]): void {
    this.rearranging(this.tenants, () => {
      this.rules = { ...this.rules, config, calculator: CALCULATORS[config.calculator] };
      this.queues = buildQueues(config.root);
      this.lenders = lendingLabels.map(this.partition);
      for (const partition of this.partitions.values()) {
        Object.assign(partition, buildAccounts(this.queues.values()));
        partition.lends = this.lenders.includes(partition);
        partition.reshaped = true;
      }
      for (const tenant of this.tenants) tenant.queue = this.leaf(tenant.queue.config.path);
    });
  }

  /** Adds a node, or changes one. Its containers' usage follows it to a new partition. */
  offerNode({ label, total, ...traits }: NodeOffer): void {
    const partition = this.partition(label);
    const node = this.nodes.get(traits.name) ?? newNode(traits, partition, ++this.sequence);
    if (this.nodes.has(node.name)) this.unplug(node);
    Object.assign(node, traits, { partition, total, free: tally(total) });
    this.nodes.set(node.name, node);
    partition.nodes.set(node.name, node);
    addTo(partition.total, total);
    partition.reshaped = true;
    if (node.open) partition.index.add(node);
    for (const allocation of node.allocations) {
      allocation.borrowed &&= partition.lends;
      this.post(allocation, 1);
    }
  }

  /** Release its containers first. */
  removeNode(name: string): void {
    const node = this.nodes.get(name);
    if (node) this.unplug(node);
    this.nodes.delete(name);
  }

  addTenant({ id, user, priority, nextContainerId, queuePath, master, plannedTasks = [] }: NewTenant): Tenant {
    const tenant: Tenant = {
      id,
      user,
      priority,
      nextContainerId,
      arrival: ++this.sequence,
      queue: this.leaf(queuePath),
      state: 'inactive',
      master: { size: master.size, label: master.targets[0]?.label ?? '' },
      lastBar: undefined,
      plannedTasks,
      requests: new Map(),
      outstanding: 0,
      isAsking: false,
      blacklist: new Set(),
      allocations: new Allocations(),
      used: tally(),
      fairWeight: 0,
    };
    this.tenants.add(tenant);
    this.enrol(tenant, 1);
    return tenant;
  }

  /** Admits it whatever the limits say, as is right for an application that was running before a restart. */
  activate(tenant: Tenant): void {
    if (tenant.state === 'inactive') this.rearranging([tenant], () => Object.assign(tenant, { state: 'active' }));
  }

  /** Moves it, with all that it holds, to another queue or priority. */
  moveTenant(tenant: Tenant, queuePath: string, priority: number): void {
    // To the queue that it leaves, it is as if it had ended.
    if (tenant.queue !== this.leaf(queuePath)) this.backlog.prompt();
    this.rearranging([tenant], () => Object.assign(tenant, { queue: this.leaf(queuePath), priority }));
    // Reservations in its new queue passed limits that they may now exceed.
    for (const { node } of tenant.allocations) node.partition.reshaped = true;
  }

  /** Its containers stay charged until each is released. */
  endTenant(tenant: Tenant): void {
    this.clearAsks(tenant);
    this.enrol(tenant, -1);
    tenant.state = 'ended';
    this.enrol(tenant, 1);
    this.backlog.prompt();
  }

  /** Once it has ended, and has no container that is charged or that a node could yet report. */
  removeTenant(tenant: Tenant): void {
    tenant.queue.tenants.delete(tenant);
    this.tenants.delete(tenant);
  }

  /** Replaces the ask with the same id. */
  ask(tenant: Tenant, want: Want, count: number): void {
    const earlier = tenant.requests.get(want.askId);
    // Only the count differs, so it keeps its place and its reservation.
    if (earlier?.want === want) {
      this.recount(earlier, count);
      return;
    }
    if (earlier) this.recount(earlier, 0);
    if (count === 0) return;
    const request: Request = { tenant, want, count: 0, demands: [] };
    tenant.requests.set(want.askId, request);
    this.recount(request, count);
    if (tenant.state === 'active') lodge(this, request);
    if (tenant.state !== 'inactive') return;
    // Its AppMaster's ask decides what kind of application it is.
    this.backlog.delete(tenant);
    this.backlog.add(tenant);
  }

  clearAsks(tenant: Tenant): void {
    for (const request of tenant.requests.values()) this.recount(request, 0);
  }

  setBlacklist(tenant: Tenant, names: Iterable<string>): void {
    this.withdrawAll(tenant);
    tenant.blacklist = new Set(names);
    this.lodgeAll(tenant);
  }

  /** Books a container that is already on a node. */
  adopt(tenant: Tenant, nodeName: string, placement: Placement): Allocation {
    return this.book(tenant, this.nodes.get(nodeName) as Node, placement);
  }

  private book(tenant: Tenant, node: Node, placement: Placement): Allocation {
    const { containerId, size, askId, priority, isMaster, borrowed } = placement;
    // Spelt out, here and for nodes: an object made by spreading is several times slower to make and to read.
    const allocation: Allocation = {
      containerId,
      size,
      askId,
      priority,
      isMaster,
      // The node may have been relabelled since the grant.
      borrowed: borrowed && node.partition.lends,
      tenant,
      node,
      isLeaving: false,
      tenantSlot: -1,
      sequence: ++this.sequence,
    };
    node.lastGrant = allocation.sequence;
    node.allocations.push(allocation);
    tenant.allocations.add(allocation);
    this.post(allocation, 1);
    return allocation;
  }

  release(allocation: Allocation): void {
    const { tenant, node } = allocation;
    this.post(allocation, -1);
    removeFrom(node.allocations, allocation);
    tenant.allocations.delete(allocation);
    if (allocation.isMaster) this.backlog.recallVisitors();
  }

  /** Brings shares and admissions up to date. Whatever reads limits calls this first. */
  prepare(): void {
    for (const partition of this.partitions.values()) if (partition.reshaped) this.reshape(partition);
    this.backlog.admitDue();
  }

  /** Takes at most `mostSteps` steps, each a grant, a reservation or a parking. `done` is false if more remain. */
  schedule(mostSteps: number): { granted: Allocation[]; done: boolean } {
    const granted: Allocation[] = [];
    let steps = 0;
    for (let partition = this.nextDirty(); partition; partition = this.nextDirty()) {
      const pass = new Pass(this, partition);
      while (partition.dirty) {
        if (steps === mostSteps) return { granted, done: false };
        const step = pass.step();
        if (step.kind === 'place') granted.push(this.grant(step.demand, step.node));
        partition.dirty = step.kind !== 'settled';
        if (partition.dirty) steps++;
      }
      // Admission depends on where AppMasters are and, in the default partition, on what is idle.
      this.backlog.isDue = true;
    }
    if (this.rules.policy.admitsByLastOffer)
      for (const partition of [...this.partitions.values()].reverse()) noteIdleOffers(this, partition);
    return { granted, done: true };
  }

  private nextDirty(): Partition | undefined {
    this.prepare();
    for (const partition of this.partitions.values()) if (partition.dirty) return partition;
    return undefined;
  }

  private grant({ request, borrowing }: Demand, node: Node): Allocation {
    const { tenant, want } = request;
    const { size, askId, priority, isMaster } = want;
    this.recount(request, request.count - 1);
    if (node.takesOne) {
      node.open = false;
      node.partition.index.delete(node);
      node.partition.epoch++;
    }
    const containerId = tenant.nextContainerId();
    return this.book(tenant, node, { containerId, size, askId, priority, isMaster, borrowed: borrowing });
  }

  private post(allocation: Allocation, sign: 1 | -1): void {
    const { tenant, node } = allocation;
    postAllocation(this.rules, allocation, sign);
    reweigh(tenant);
    if (sign > 0 && allocation.isMaster) this.chargeMasterTo(tenant, node.partition);
  }

  private chargeMasterTo(tenant: Tenant, partition: Partition): void {
    if (tenant.state !== 'active' || tenant.master.label === partition.label) return;
    postAdmittedMaster(this.partition(tenant.master.label), tenant, -1);
    tenant.master.label = partition.label;
    postAdmittedMaster(partition, tenant, 1);
    this.backlog.prompt();
  }

  private recount(request: Request, count: number): void {
    const { tenant } = request;
    tenant.outstanding += count - request.count;
    request.count = count;
    if (count === 0) {
      withdraw(this.rules, request);
      tenant.requests.delete(request.want.askId);
    }
    if (tenant.state === 'active' || tenant.outstanding === 0) this.setAsking(tenant, tenant.outstanding > 0);
  }

  setAsking(tenant: Tenant, isAsking: boolean): void {
    if (tenant.isAsking === isAsking) return;
    const { queue, user } = tenant;
    tenant.isAsking = isAsking;
    addToCount(queue.askingUsers, user, isAsking ? 1 : -1);
    if (queue.config.minimumUserLimitPercent >= 100 && queue.config.userWeights.size === 0) return;
    // Users' shares in every partition depend on how many of them are asking.
    for (const partition of this.partitions.values()) {
      partition.dirty = true;
      accountOf(partition, queue).stall = undefined;
    }
    this.backlog.isDue = true;
  }

  /** Takes the applications off the books, makes a change, and puts them back. */
  private rearranging(tenants: Iterable<Tenant>, change: () => void): void {
    for (const tenant of tenants) {
      this.withdrawAll(tenant);
      for (const allocation of tenant.allocations) postAllocation(this.rules, allocation, -1);
      this.enrol(tenant, -1);
    }
    change();
    for (const tenant of tenants) {
      this.enrol(tenant, 1);
      for (const allocation of tenant.allocations) this.post(allocation, 1);
      this.lodgeAll(tenant);
    }
  }

  /** Enters the application in its queue, or takes it out. */
  private enrol(tenant: Tenant, sign: 1 | -1): void {
    const { queue } = tenant;
    queue.tenants[sign > 0 ? 'add' : 'delete'](tenant);
    this.backlog.isDue = true;
    this.setAsking(tenant, sign > 0 && tenant.state === 'active' && tenant.outstanding > 0);
    if (tenant.state === 'inactive') this.backlog[sign > 0 ? 'add' : 'delete'](tenant);
    if (tenant.state !== 'active') return;
    for (let above: Queue | undefined = queue; above; above = above.parent) above.activeCount += sign;
    addToCount(this.activeByUser, tenant.user, sign);
    postAdmittedMaster(this.partition(tenant.master.label), tenant, sign);
  }

  private withdrawAll(tenant: Tenant): void {
    for (const request of tenant.requests.values()) withdraw(this.rules, request);
  }

  private lodgeAll(tenant: Tenant): void {
    if (tenant.state !== 'active') return;
    for (const request of tenant.requests.values()) lodge(this, request);
  }

  private reshape(partition: Partition): void {
    // The limits that they passed may have shrunk. Those still first in line reserve again.
    for (const demand of partition.reserving) unreserve(this.rules, demand);
    const totals = [...this.partitions.values()].map(({ total }) => total);
    const whole = this.rules.policy.measuresByCluster ? totals.reduce(plus) : undefined;
    for (const each of this.partitions.values()) {
      each.yardstick = whole ?? each.total;
      if (!whole) continue;
      // By the new measure, a user or a queue there may be under its limit again.
      each.dirty = true;
      each.epoch++;
    }
    shareOut(this.rules, partition);
    if (partition.label === '') for (const account of partition.accounts.values()) noteOffer(this, partition, account);
    wakeAll(partition);
    this.version++;
    partition.reshaped = false;
    partition.dirty = true;
    this.backlog.prompt();
  }

  private unplug(node: Node): void {
    const { partition } = node;
    if (node.reservation) unreserve(this.rules, node.reservation);
    for (const allocation of node.allocations) postAllocation(this.rules, allocation, -1);
    partition.index.delete(node);
    partition.nodes.delete(node.name);
    partition.freed.delete(node);
    takeFrom(partition.total, node.total);
    partition.reshaped = true;
  }

  private leaf(path: string): Queue {
    const queue = this.queues.get(path);
    if (!queue) throw new Error(`queue ${path} has applications but is not in the tree`);
    return queue;
  }
}

function addToCount(counts: Map<string, number>, name: string, change: number): void {
  const count = (counts.get(name) ?? 0) + change;
  if (count === 0) counts.delete(name);
  else counts.set(name, count);
}
