// Applications that wait for admission, and when they deserve another look.
import { formatResource } from '../../../lib/resources.ts';
import { competingUsers, masterBar, parallelBar, type SweepLimits } from './admission.ts';
import { hasActive } from './hadoop/last-offer.ts';
import type { Node, Queue, Tenant } from './model.ts';
import { type Site, sitesOf } from './requests.ts';
import type { Scheduler } from './scheduler.ts';
import { MASTER_ASK_ID } from './wants.ts';

/** Applications that are alike in these ways get the same answer. */
function kindOf({ user, requests, plannedTasks }: Tenant): string {
  const wants = [requests.get(MASTER_ASK_ID)?.want, ...plannedTasks];
  return `${user} ${wants.map((want) => want && `${formatResource(want.size)}${want.expression}${want.needs.map(({ name }) => name)}`)}`;
}

export class Backlog {
  /** Something has happened that could admit an application. */
  isDue = false;
  /** For each leaf that has a backlog, each kind of application in it. A long backlog thus costs few judgements. */
  private readonly kinds = new Map<Queue, Map<string, Set<Tenant>>>();
  private readonly filedAs = new Map<Tenant, string>();
  /** The only queues that Hadoop would look at now. */
  private readonly prompted = new Set<Queue>();

  constructor(private readonly scheduler: Scheduler) {}

  add(tenant: Tenant): void {
    const { queue } = tenant;
    const kind = kindOf(tenant);
    const kinds = this.kinds.get(queue) ?? new Map<string, Set<Tenant>>();
    this.kinds.set(queue, kinds.set(kind, (kinds.get(kind) ?? new Set()).add(tenant)));
    this.filedAs.set(tenant, kind);
    queue.inactive.add(tenant);
    this.prompted.add(queue);
    this.isDue = true;
  }

  /** An application has ended or left its queue or partition, or the nodes or queues have changed. */
  prompt(): void {
    for (const queue of this.kinds.keys()) this.prompted.add(queue);
    this.isDue = true;
    this.recallVisitors();
  }

  /** An AppMaster whose expression spans partitions is judged in each as if it waited for admission. */
  recallVisitors(): void {
    for (const partition of this.scheduler.partitions.values()) {
      partition.dirty ||= partition.hasBarredVisitor;
      partition.hasBarredVisitor = false;
    }
  }

  delete(tenant: Tenant): void {
    const { queue } = tenant;
    const kind = this.filedAs.get(tenant) ?? '';
    const kinds = this.kinds.get(queue);
    const alike = kinds?.get(kind);
    if (alike?.delete(tenant) && alike.size === 0) kinds?.delete(kind);
    if (kinds?.size === 0) this.kinds.delete(queue);
    this.filedAs.delete(tenant);
    queue.inactive.delete(tenant);
  }

  admitDue(): void {
    while (this.isDue && this.scheduler.nodes.size > 0) {
      this.isDue = false;
      if (this.scheduler.rules.policy.admitsByLastOffer) for (const queue of this.prompted) this.admitInOneSweep(queue);
      else for (const [queue, kinds] of this.kinds) this.admitFirst(queue, kinds);
      this.prompted.clear();
    }
  }

  private admitInOneSweep(queue: Queue): void {
    const { scheduler } = this;
    const users = competingUsers(queue);
    const sweep: SweepLimits = new Map();
    for (const tenant of [...queue.inactive.items]) {
      const label = this.admittingLabel(tenant, users, sweep);
      if (label !== undefined) this.admit(tenant, label);
      else tenant.lastBar = masterBar(scheduler, scheduler.partition(tenant.master.label), tenant, users, sweep);
    }
    // The ask of an AppMaster that has to wait still makes its user one of those who share the queue.
    for (const tenant of queue.inactive.items)
      if (tenant.outstanding > 0 && !tenant.isAsking && hasActive(queue, tenant.user))
        this.scheduler.setAsking(tenant, true);
  }

  private admit(tenant: Tenant, label: string): void {
    tenant.master.label = label;
    this.scheduler.activate(tenant);
  }

  private admitFirst(queue: Queue, kinds: ReadonlyMap<string, ReadonlySet<Tenant>>): void {
    const labels = new Map<string | undefined, string>();
    const users = competingUsers(queue);
    for (const [kind, [sample]] of kinds) {
      const label = sample && this.admittingLabel(sample, users);
      if (label !== undefined) labels.set(kind, label);
    }
    const first = labels.size > 0 && queue.inactive.items.find((tenant) => labels.has(this.filedAs.get(tenant)));
    if (first) this.admit(first, labels.get(this.filedAs.get(first)) as string);
  }

  private admittingLabel(tenant: Tenant, users: number, sweep?: SweepLimits): string | undefined {
    const { rules, activeByUser } = this.scheduler;
    const want = tenant.requests.get(MASTER_ASK_ID)?.want;
    if (!want || parallelBar(rules, tenant, activeByUser.get(tenant.user) ?? 0)) return undefined;
    // One that no node could run would only take an admission from one that could.
    const canRun = ({ partition, suits }: Site) => {
      const accepts = (node: Node) => suits?.(node) !== false && rules.calculator.fitsNode(want.size, node.total);
      return partition.index.best(Number.NEGATIVE_INFINITY, accepts) !== undefined;
    };
    const named = sitesOf(this.scheduler, want);
    const possible = named.filter(canRun);
    const sites = possible.length === 0 && rules.policy.admitsBlindly ? named : possible;
    return sites.find(({ partition }) => !masterBar(this.scheduler, partition, tenant, users, sweep))?.partition.label;
  }
}
