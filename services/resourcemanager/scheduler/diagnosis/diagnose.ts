// Why an application waits. It is worked out when someone asks, from the same rules that a pass applies.

import type { Cause } from '../../../../lib/reasons/reasons.ts';
import type { Crowding, Holder } from '../../../../lib/reasons/waits.ts';
import {
  addTo,
  amountOf,
  amountsOf,
  combine,
  formatResource,
  MEMORY,
  minus,
  NOTHING,
  plus,
  type Resource,
} from '../../../../lib/resources.ts';
import { type Bar, competingUsers, masterBar, parallelBar, visitingBar } from '../admission.ts';
import { roomBesideMasters, usedBy, userJudge } from '../limits.ts';
import type { Account, Node, Partition, Request, Tenant, Want } from '../model.ts';
import { accountOf, chainOf } from '../partitions.ts';
import { fitsBesideMasters } from '../placement.ts';
import { isSurplus } from '../preemption/victims.ts';
import { notShunned } from '../requests.ts';
import type { Scheduler } from '../scheduler.ts';
import { applicationsHolding, mastersHolding } from './holders.ts';
import { neverFits } from './never-fits.ts';
import { ceilingRemedy, masterRemedy, userLimitFacts } from './remedies.ts';
import { Scans } from './scans.ts';

// An AppMaster may have thousands of asks; the first few tell the story.
const MOST_REQUESTS = 10;

export function diagnose(scheduler: Scheduler, tenant: Tenant, scans = new Scans()): Cause[] {
  scheduler.prepare();
  const causes = [...tenant.requests.values()]
    .sort((a, b) => a.want.priority - b.want.priority)
    .slice(0, MOST_REQUESTS)
    .flatMap((request) =>
      request.want.targets.flatMap((target) => new Inquiry(scheduler, request, target, scans).cause() ?? []),
    );
  // Once the task is asked for, its own wait says as much.
  const doom = causes.some(({ code }) => code === 'CROWDED_BY_MASTERS') ? undefined : neverFits(scheduler, tenant);
  return doom ? [doom, ...causes] : causes;
}

/** One request in one partition. The checks run from what is hardest to cure to what cures itself. */
class Inquiry {
  private readonly tenant: Tenant;
  private readonly want: Want;
  private readonly partition: Partition;
  private readonly account: Account;
  private readonly where: { queue: string; label: string };
  /** Shared with the asks that the same nodes would suit. */
  private readonly nodeScans: Scans;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly request: Request,
    private readonly target: Want['targets'][number],
    private readonly scans: Scans,
  ) {
    this.tenant = request.tenant;
    this.want = request.want;
    this.partition = scheduler.partition(target.label);
    this.account = accountOf(this.partition, this.tenant.queue);
    this.where = { queue: this.tenant.queue.config.path, label: target.label };
    const { expression, size, needs } = this.want;
    const isOwn = notShunned(this.tenant, this.want) !== undefined || needs.some(({ isOwn }) => isOwn);
    const kind = ['ask', target.label, expression, size, needs.map(({ name }) => name)];
    this.nodeScans = isOwn ? new Scans() : scans.once(kind, () => new Scans());
  }

  cause(): Cause | undefined {
    const { nodes, ruledOut } = this.nodeScans.once(['sift'], () => this.sift());
    if (nodes.length === 0) return this.noNode(ruledOut);
    if (this.account.ceiling.memoryMb === 0) return { code: 'ZERO_CEILING', ...this.where };
    const bar = this.bar();
    if (bar) return this.notAdmitted(bar);
    if (this.tenant.state === 'inactive') return undefined;
    const isReserved = this.request.demands.some(({ reservedNode }) => reservedNode?.partition === this.partition);
    return (isReserved ? undefined : (this.atUserLimit() ?? this.atCeiling())) ?? this.noRoom(nodes);
  }

  private sift(): { nodes: Node[]; ruledOut: Map<string, number> } {
    const { want, tenant, target } = this;
    const tests = [
      { name: 'not taking containers', accepts: (node: Node) => node.open },
      { name: 'not matching the expression', accepts: target.accepts },
      ...want.needs,
      { name: 'too small', accepts: (node: Node) => this.scheduler.rules.calculator.fitsNode(want.size, node.total) },
      { name: 'blacklisted or avoided by this application', accepts: notShunned(tenant, want) },
    ];
    const ruledOut = new Map<string, number>();
    const nodes = [...this.partition.nodes.values()].filter((node) => {
      const failed = tests.find(({ accepts }) => accepts?.(node) === false);
      if (failed) ruledOut.set(failed.name, (ruledOut.get(failed.name) ?? 0) + 1);
      return !failed;
    });
    return { nodes, ruledOut };
  }

  /** Those with a node that has this much. */
  private partitionsWith(type: string, amount: number): string[] {
    return this.scans.once(['partitions with', type, amount], () =>
      [...this.scheduler.partitions.values()]
        .filter(({ nodes }) => [...nodes.values()].some(({ total }) => amountOf(total, type) >= amount))
        .map(({ label }) => label),
    );
  }

  private noNode(ruledOut: Map<string, number>): Cause | undefined {
    const { partition, want } = this;
    const { label } = partition;
    const lenders =
      label === '' ? this.scheduler.lenders.filter(({ nodes }) => nodes.size > 0).map((lender) => lender.label) : [];
    if (partition.nodes.size === 0) return { code: 'PARTITION_EMPTY', label, isMaster: want.isMaster, lenders };
    if (ruledOut.get('too small') === partition.nodes.size) {
      const largestOf = (type: string) =>
        this.scans.once(['largest', label, type], () =>
          Math.max(...[...partition.nodes.values()].map(({ total }) => amountOf(total, type))),
        );
      const short = amountsOf(want.size).find(([type, asked]) => asked > largestOf(type));
      if (short)
        return {
          code: 'LARGER_THAN_PARTITION_NODES',
          label,
          type: short[0],
          asked: short[1],
          largest: largestOf(short[0]),
          elsewhere: this.partitionsWith(...short),
        };
    }
    return {
      code: 'NO_MATCHING_NODE',
      label,
      expression: want.expression,
      nodes: partition.nodes.size,
      ruledOut: Object.fromEntries(ruledOut),
    };
  }

  private bar(): Bar | undefined {
    const { scheduler, tenant, partition } = this;
    if (tenant.state !== 'inactive') return visitingBar(scheduler, partition, this.request);
    return (
      parallelBar(scheduler.rules, tenant, scheduler.activeByUser.get(tenant.user) ?? 0) ??
      masterBar(scheduler, partition, tenant, this.competingUsers()) ??
      tenant.lastBar
    );
  }

  private competingUsers(): number {
    return this.scans.once(['users', this.where.queue], () => competingUsers(this.tenant.queue));
  }

  /** `among` names the applications that `tenants` gives. */
  private holders(among: unknown[], tenants: () => Iterable<Tenant>, type: string): Holder[] {
    const { partition } = this;
    return this.scans.once(['holders', among, partition.label, type], () =>
      applicationsHolding(tenants(), partition, type),
    );
  }

  /** In the type of which AppMasters leave too little. */
  private crowding(partition: Partition, size: Resource): Crowding {
    const mostLeft = this.scans.once(['left', partition.label], () =>
      [...partition.nodes.values()].reduce(
        (most, { total, masters }) => combine(most, minus(total, masters), Math.max),
        NOTHING,
      ),
    );
    const type = this.shortType(size, mostLeft, true);
    const holders = this.scans.once(['masters', partition.label, type], () =>
      mastersHolding(this.scheduler.tenants, partition, type),
    );
    return { label: partition.label, type, asked: amountOf(size, type), holders };
  }

  private notAdmitted(bar: Bar): Cause {
    const { scheduler, tenant, partition, account } = this;
    const users = this.competingUsers();
    if (bar.kind === 'crowding')
      return { code: 'NO_ROOM_FOR_TASKS', ...this.crowding(scheduler.partition(bar.label), bar.task) };
    if (bar.kind === 'parallel') {
      const { holder, key, limit, running } = bar;
      return { code: 'PARALLEL_LIMIT', holder, limit, running, key, value: String(running + 1) };
    }
    const user = bar.kind === 'user-masters' ? tenant.user : undefined;
    const { size } = tenant.master;
    const type = this.shortType(plus(bar.used, size), bar.limit);
    return {
      code: 'AM_LIMIT',
      ...this.where,
      user,
      type,
      used: amountOf(bar.used, type),
      asked: amountOf(size, type),
      limit: amountOf(bar.limit, type),
      holders: this.scans.once(['masters', this.where, type, user], () =>
        mastersHolding(tenant.queue.tenants, partition, type, user),
      ),
      ...masterRemedy(scheduler.rules, partition, account, tenant, users),
    };
  }

  private atUserLimit(): Cause | undefined {
    const { scheduler, tenant, partition, account } = this;
    const verdict = userJudge(scheduler.rules, partition, account)(tenant.user);
    if (verdict === 'under' || (verdict === 'one-task' && !this.want.isMaster)) return undefined;
    // Raising the user's limit would gain nothing while the user alone fills the queue.
    const used = usedBy(account, tenant.user);
    if (!scheduler.rules.calculator.fitsLimit(plus(used, this.want.size), account.ceiling)) return undefined;
    const { limit, ...remedy } = userLimitFacts(scheduler.rules, partition, account, this.request);
    // The limit is a share of the partition, so it is shown in the type of which the user holds the largest share.
    const shareOf = (amount: Resource) => scheduler.rules.calculator.share(amount, partition.yardstick);
    const isDominant = ([name, amount]: [string, number]) =>
      amount / amountOf(partition.yardstick, name) === shareOf(used);
    const type = amountsOf(used).find(isDominant)?.[0] ?? MEMORY;
    const theirs = () => [...tenant.queue.tenants].filter(({ user }) => user === tenant.user);
    const holders = this.holders([this.where.queue, tenant.user], theirs, type);
    return {
      code: 'USER_LIMIT',
      ...this.where,
      user: tenant.user,
      type,
      used: amountOf(used, type),
      limit: Math.floor(shareOf(limit) * amountOf(partition.yardstick, type) + 1e-6),
      holders,
      ...remedy,
    };
  }

  private atCeiling(): Cause | undefined {
    const { scheduler, partition, want } = this;
    const { calculator } = scheduler.rules;
    const full = chainOf(this.account).find(
      (account) =>
        !calculator.fitsLimit(partition.total, account.ceiling) &&
        !calculator.fitsLimit(plus(account.used, want.size), account.ceiling),
    );
    if (!full) return undefined;
    const type = this.shortType(plus(full.used, want.size), full.ceiling);
    const tenants = () =>
      [...scheduler.tenants].filter(({ queue }) => chainOf(accountOf(partition, queue)).includes(full));
    return {
      code: 'QUEUE_MAXIMUM',
      queue: full.queue.config.path,
      label: partition.label,
      type,
      used: amountOf(full.used, type),
      asked: amountOf(want.size, type),
      limit: amountOf(full.ceiling, type),
      holders: this.holders([full.queue.config.path], tenants, type),
      ...ceilingRemedy(partition, full, this.request, type),
    };
  }

  private noRoom(nodes: readonly Node[]): Cause | undefined {
    const { scheduler, partition, want, account } = this;
    const { rules } = scheduler;
    const reservedNode = this.request.demands.find((demand) => demand.partition === partition)?.reservedNode;
    // A change of calculator can over-commit some nodes, and then the partition has less free than others of them do.
    const left = minus(partition.total, partition.root.used);
    for (const { request } of partition.reserving) addTo(left, request.want.size);
    const unreserved = (node: Node) =>
      combine(plus(node.free, node.reservation?.request.want.size ?? NOTHING), left, Math.min);
    const anyNode = (question: string, test: (node: Node) => boolean) =>
      this.nodeScans.once([question], () => nodes.some(test));
    if (partition.dirty && anyNode('fits', (node) => rules.calculator.fitsNode(want.size, node.free))) return undefined;

    const hasHope =
      anyNode('fits beside masters', (node) => fitsBesideMasters(rules, want.size, node)) &&
      rules.calculator.fitsLimit(want.size, roomBesideMasters(rules, account));
    if (!hasHope) {
      const crowding = this.crowding(partition, want.size);
      const isOwnFault = crowding.holders.every(({ name }) => name === this.tenant.id);
      return { code: 'CROWDED_BY_MASTERS', queue: this.where.queue, ...crowding, isOwnFault };
    }
    const roomy = this.nodeScans.once(['roomy'], () =>
      nodes.filter((node) => rules.calculator.fitsNode(want.size, unreserved(node))),
    );
    if (roomy.length > 0) return this.behind(roomy);

    const roomiest = this.nodeScans.once(['roomiest'], () =>
      nodes.map(unreserved).reduce((a, b) => (b.memoryMb > a.memoryMb ? b : a)),
    );
    const type = this.shortType(want.size, roomiest, true);
    const hasSurplus = (node: Node) => [...node.allocations].some((allocation) => isSurplus(rules, allocation));
    const isShared = type === MEMORY || rules.config.calculator === 'dominant';
    const isOwed = isShared && rules.calculator.fitsLimit(plus(account.used, want.size), account.guarantee);
    return {
      code: 'PARTITION_FULL',
      ...this.where,
      type,
      asked: amountOf(want.size, type),
      free: Math.max(amountOf(roomiest, type), 0),
      total: amountOf(partition.total, type),
      holders: this.holders([], () => scheduler.tenants, type),
      reservedNode: reservedNode?.name,
      owed: isOwed ? amountOf(minus(account.guarantee, account.used), type) : 0,
      preempts: rules.config.preemption.enabled,
      reclaims: !rules.config.preemption.observeOnly && anyNode('has surplus', hasSurplus),
      isShared,
      isGuaranteed: account.guarantee.memoryMb > 0,
    };
  }

  /** It would fit, so the room is either reserved, or saved under a ceiling for the largest ask in line. */
  private behind(roomy: readonly Node[]): Cause {
    const { partition } = this;
    const largestFirst = () =>
      [...partition.accounts.values()]
        .flatMap(({ own }) => own.lanes.flatMap(({ demands }) => demands.items))
        .concat([...partition.reserving])
        .sort((a, b) => b.request.want.size.memoryMb - a.request.want.size.memoryMb);
    const ahead =
      roomy.find(({ reservation }) => reservation)?.reservation ??
      this.scans.once(['line', partition.label], largestFirst).find(({ request }) => request !== this.request);
    const { tenant, want } = ahead?.request ?? this.request;
    return {
      code: 'BEHIND_LARGER_ASK',
      label: partition.label,
      application: tenant.id,
      size: formatResource(want.size),
      node: ahead?.reservedNode?.name,
    };
  }

  /** The type in which `amount` is over `limit`. Named types count on a node under either calculator. */
  private shortType(amount: Resource, limit: Resource, onNode = false): string {
    const { calculator } = this.scheduler.rules.config;
    const counts = (place: number) => calculator === 'dominant' || place === 0 || (onNode && place > 1);
    return (
      amountsOf(amount).find(([type, asked], place) => counts(place) && asked > amountOf(limit, type))?.[0] ?? MEMORY
    );
  }
}
