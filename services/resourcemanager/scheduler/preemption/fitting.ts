// Heddle's planner. It takes a container only if a waiting request would then fit, and goes on until guarantees are met.
import { addTo, amountOf, amountsOf, minus, plus, type Resource, resource } from '../../../../lib/resources.ts';
import { type Cluster, visitingBar } from '../admission.ts';
import { type Holding, isCounted, reserve, unreserve } from '../books.ts';
import { userJudge } from '../limits.ts';
import type { Account, Allocation, Demand, Node, Partition, Rules, Tenant } from '../model.ts';
import { compareAccounts, compareDemands } from '../ordering.ts';
import { accountOf, chainOf } from '../partitions.ts';
import { findNode, fitsBesideMasters } from '../placement.ts';
import { compareVictims, countsIn, isSurplus, stayingByTenant } from './victims.ts';

/** One waiting container, where it will go, and what must end first. */
export interface Claim {
  demand: Demand;
  node: Node;
  victims: Allocation[];
}

export interface Plan {
  claims: Claim[];
  /** Reservations that would take the room that is being made. */
  reservations: Demand[];
}

/** Reserves the room for those that it is made for. Else the loser, who now holds less, could be served first again. */
export function handOver(rules: Rules, claims: readonly Claim[]): void {
  // A node and a request have one reservation each, so the first claim is made last.
  for (const { demand, node } of [...claims].reverse()) {
    for (const other of [node.reservation, ...demand.request.demands]) if (other) unreserve(rules, other);
    reserve(rules, demand, node);
  }
}

/** `warned` go first, so that a warning is kept to. */
export function planFitting(cluster: Cluster, partition: Partition, warned: (allocation: Allocation) => boolean): Plan {
  const { rules } = cluster;
  const waiting = [...partition.accounts.values()].flatMap((account) => {
    const demands = [...account.queue.tenants]
      .flatMap(({ requests }) => [...requests.values()].filter((request) => countsIn(rules, request, partition)))
      .flatMap(({ demands: all }) => all.filter((demand) => demand.partition === partition && !demand.borrowing))
      .filter((demand) => demand.parkedIn !== partition.unmatched && !visitingBar(cluster, partition, demand.request));
    return demands.length > 0 ? [{ account, demands: demands.sort(compareDemands) }] : [];
  });
  // A busy partition in which nobody is owed anything is the usual case, and must not cost a look at every container.
  const mayBeOwed = ({ account, request, reservedNode }: Demand) =>
    partition.lends ||
    reservedNode ||
    rules.calculator.fitsLimit(plus(account.used, request.want.size), account.guarantee);
  if (!waiting.some(({ demands }) => demands.some(mayBeOwed))) return { claims: [], reservations: [] };
  const staying = stayingByTenant(partition);
  const candidates = candidatesAmong(rules, staying, warned);
  if (candidates.length === 0) return { claims: [], reservations: [] };

  const draft = new Draft(rules, partition, staying, candidates);
  const savesRoom = (demand: Demand) =>
    findNode(demand, (node) => fitsBesideMasters(rules, demand.request.want.size, node));
  for (const { demands } of waiting.sort((a, b) => compareAccounts(a.account, b.account))) {
    // A pass saves room up for the first demand that lacks it, so making room for those behind would be in vain.
    for (const demand of demands) if (draft.serve(demand) === 'no-room' && savesRoom(demand)) break;
  }
  return draft.plan();
}

type Staying = ReadonlyMap<Tenant, readonly Allocation[]>;

function candidatesAmong(rules: Rules, staying: Staying, warned: (allocation: Allocation) => boolean): Allocation[] {
  const [first, rest]: [Allocation[], Allocation[]] = [[], []];
  for (const allocations of staying.values()) {
    // What holds for one of an application's own containers here holds for all, and likewise for the borrowed.
    const verdicts: (boolean | undefined)[] = [undefined, undefined];
    for (const allocation of allocations) {
      const kind = Number(allocation.borrowed);
      verdicts[kind] ??= isSurplus(rules, allocation);
      if (verdicts[kind]) (warned(allocation) ? first : rest).push(allocation);
    }
  }
  return first.sort(compareVictims).concat(rest.sort(compareVictims));
}

/** The partition as it would be once the chosen containers had gone, and the waiting ones had taken their place. */
class Draft {
  private readonly used = new Map<Account | Node | string, Resource>();
  /** By user, as in `used`. */
  private readonly tasks = new Map<string, number>();
  private readonly claims: Claim[] = [];
  private readonly chosen = new Set<Allocation>();
  private readonly served = new Set<Account>();
  private readonly hasBorrowers: boolean;

  constructor(
    private readonly rules: Rules,
    private readonly partition: Partition,
    staying: Staying,
    private readonly candidates: readonly Allocation[],
  ) {
    this.hasBorrowers = candidates.some(({ borrowed }) => borrowed);
    for (const [tenant, allocations] of staying) {
      const own = { tenant, borrowed: false, size: resource(), tasks: 0 };
      const borrowed = { tenant, borrowed: true, size: resource(), tasks: 0 };
      for (const allocation of allocations) {
        const sum = allocation.borrowed ? borrowed : own;
        addTo(sum.size, allocation.size);
        if (!allocation.isMaster) sum.tasks++;
        addTo(this.usedBy(allocation.node), allocation.size);
      }
      for (const sum of [own, borrowed]) this.charge(sum, sum.tasks, 1);
    }
  }

  plan(): Plan {
    const isInTheWay = ({ account }: Demand) =>
      !this.served.has(account) && !this.rules.calculator.fitsLimit(account.used, account.guarantee);
    return {
      claims: this.claims,
      reservations: this.served.size > 0 ? [...this.partition.reserving].filter(isInTheWay) : [],
    };
  }

  serve(demand: Demand): 'done' | 'no-room' {
    let wanted = demand.request.count;
    const isDone = () => wanted === 0 || !this.isUnderUserLimit(demand);
    if (isDone()) return 'done';
    const piles = new Map<Node, Allocation[]>();
    for (const node of this.offers(demand, piles)) {
      let outcome = this.claim(demand, node, piles.get(node) ?? []);
      for (; outcome === 'placed'; outcome = this.claim(demand, node, [])) {
        piles.delete(node);
        wanted--;
        if (isDone()) return 'done';
      }
      // No other node would help.
      if (outcome === 'at-ceiling') break;
    }
    return 'no-room';
  }

  /** Each node as it is, and then again whenever one more victim has been put on its pile. */
  private *offers(demand: Demand, piles: Map<Node, Allocation[]>): Iterable<Node> {
    for (const node of this.partition.nodes.values()) if (node.open && demand.accepts(node)) yield node;
    // One that is not owed the room can take it only from borrowers.
    for (const victim of this.isOwed(demand) || this.hasBorrowers ? this.candidates : []) {
      const { node } = victim;
      if (!this.mayTake(demand, victim) || !node.open || !demand.accepts(node)) continue;
      const pile = piles.get(node) ?? [];
      if (!this.helps(victim, demand.request.want.size, this.freeOn(node, pile))) continue;
      piles.set(node, [...pile, victim]);
      yield node;
    }
  }

  /** Takes `pile` and places one container on `node`, or changes nothing. */
  private claim(demand: Demand, node: Node, pile: readonly Allocation[]): 'placed' | 'node-full' | 'at-ceiling' {
    const { calculator } = this.rules;
    const { tenant, want } = demand.request;
    if (!calculator.fitsNode(want.size, this.freeOn(node, pile))) return 'node-full';
    const taken: Allocation[] = [];
    const take = (victim: Allocation) => {
      if (!this.mayTake(demand, victim)) return false;
      this.choose(victim, true);
      return taken.push(victim) > 0;
    };
    const hasRoom = (account: Account) => calculator.fitsLimit(plus(this.usedBy(account), want.size), account.ceiling);
    // An ancestor at its ceiling needs room made beneath it, on whichever node.
    const makeRoom = (account: Account) =>
      hasRoom(account) ||
      this.candidates.some(
        (victim) =>
          !this.chosen.has(victim) && this.accountsOf(victim).includes(account) && take(victim) && hasRoom(account),
      );
    const isTaken = pile.every(take);
    if (isTaken && chainOf(demand.account).every(makeRoom)) {
      this.post({ tenant, node, size: want.size, isMaster: want.isMaster, borrowed: false }, 1);
      this.served.add(demand.account);
      if (taken.length > 0) this.claims.push({ demand, node, victims: taken });
      return 'placed';
    }
    for (const victim of taken) this.choose(victim, false);
    return isTaken ? 'at-ceiling' : 'node-full';
  }

  /** A borrower yields to any labelled ask. Others yield only what is over their guarantee, to a queue within its own. */
  private mayTake(demand: Demand, victim: Allocation): boolean {
    if (this.chosen.has(victim)) return false;
    if (victim.borrowed) return true;
    if (!this.isOwed(demand)) return false;
    const ours = chainOf(demand.account);
    const theirs = this.accountsOf(victim).filter((account) => !ours.includes(account));
    return theirs.length > 0 && theirs.every((account) => this.isOverGuarantee(account));
  }

  private helps(victim: Allocation, size: Resource, free: Resource): boolean {
    const short = amountsOf(size).filter(([type, amount]) => amount > amountOf(free, type));
    const counts = (type: string) => type !== 'vcores' || this.rules.config.calculator === 'dominant';
    return short.some(([type]) => counts(type) && amountOf(victim.size, type) > 0);
  }

  private isOwed({ account, request }: Demand): boolean {
    return this.rules.calculator.fitsLimit(plus(this.usedBy(account), request.want.size), account.guarantee);
  }

  private isOverGuarantee(account: Account): boolean {
    return !this.rules.calculator.fitsLimit(this.usedBy(account), account.guarantee);
  }

  private isUnderUserLimit({ account, request: { tenant, want } }: Demand): boolean {
    const held = { used: this.usedBy(userKey(tenant)), tasks: this.tasks.get(userKey(tenant)) ?? 0 };
    const verdict = userJudge(this.rules, this.partition, account)(tenant.user, held);
    return verdict === 'under' || (verdict === 'one-task' && !want.isMaster);
  }

  private freeOn(node: Node, pile: readonly Allocation[]): Resource {
    const free = minus(node.total, this.usedBy(node));
    for (const { size } of pile) addTo(free, size);
    return free;
  }

  private choose(victim: Allocation, isChosen: boolean): void {
    this.chosen[isChosen ? 'add' : 'delete'](victim);
    this.post(victim, isChosen ? -1 : 1);
  }

  private accountsOf({ tenant, borrowed }: Pick<Allocation, 'tenant' | 'borrowed'>): Account[] {
    return isCounted(this.rules, borrowed) ? chainOf(accountOf(this.partition, tenant.queue)) : [this.partition.root];
  }

  private post(holding: Holding, sign: 1 | -1): void {
    addTo(this.usedBy(holding.node), holding.size, sign);
    this.charge(holding, holding.isMaster ? 0 : 1, sign);
  }

  /** To its user and its queues. */
  private charge(holding: Pick<Holding, 'tenant' | 'borrowed' | 'size'>, tasks: number, sign: 1 | -1): void {
    const user = isCounted(this.rules, holding.borrowed) ? [userKey(holding.tenant)] : [];
    for (const key of user) this.tasks.set(key, (this.tasks.get(key) ?? 0) + sign * tasks);
    for (const holder of [...user, ...this.accountsOf(holding)]) addTo(this.usedBy(holder), holding.size, sign);
  }

  private usedBy(holder: Account | Node | string): Resource {
    const known = this.used.get(holder);
    if (known) return known;
    const used = resource();
    this.used.set(holder, used);
    return used;
  }
}

const userKey = ({ queue, user }: Allocation['tenant']) => `${queue.config.path} ${user}`;
