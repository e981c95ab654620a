// Heddle's planner. It takes a container only if a waiting request would then fit, and goes on until guarantees are met.
import { addTo, amountOf, amountsOf, copyOf, NOTHING, plus, type Resource } from '../../../../lib/resources.ts';
import { type Cluster, visitingBar } from '../admission.ts';
import { type Holding, isCounted, reservationOf, reserve, unreserve } from '../books.ts';
import { userJudge } from '../limits.ts';
import type { Account, Allocation, Demand, Node, Partition, Rules, Tenant, UserAccount } from '../model.ts';
import { compareDemands, compareLeaves } from '../ordering.ts';
import { accountOf, chainOf } from '../partitions.ts';
import { findNode, fitsBesideMasters } from '../placement.ts';
import { Candidates, countsIn } from './victims.ts';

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
export function planFitting(cluster: Cluster, partition: Partition, warned: ReadonlySet<Allocation>): Plan {
  const { rules } = cluster;
  const waiting = [...partition.accounts.values()].flatMap((account) => {
    const demands = demandsIn(cluster, partition, account);
    return demands.length > 0 ? [{ account, demands: demands.sort(compareDemands) }] : [];
  });
  // A busy partition in which nobody is owed anything is the usual case, and must not cost a look at every container.
  const mayBeOwed = ({ account, request, reservedNode }: Demand) =>
    partition.lends ||
    reservedNode ||
    rules.calculator.fitsLimit(plus(account.used, request.want.size), account.guarantee);
  if (!waiting.some(({ demands }) => demands.some(mayBeOwed))) return { claims: [], reservations: [] };
  const candidates = new Candidates(rules, partition, warned);
  if (candidates.isEmpty) return { claims: [], reservations: [] };

  const draft = new Draft(rules, partition, candidates);
  const savesRoom = (demand: Demand) =>
    findNode(demand, (node) => fitsBesideMasters(rules, demand.request.want.size, node));
  for (const { demands } of waiting.sort((a, b) => compareLeaves(a.account, b.account))) {
    // A pass saves room up for the first demand that lacks it, so making room for those behind would be in vain.
    for (const demand of demands) if (draft.serve(demand) === 'no-room' && savesRoom(demand)) break;
  }
  return draft.plan();
}

function demandsIn(cluster: Cluster, partition: Partition, { queue }: Account): Demand[] {
  const demands: Demand[] = [];
  for (const { outstanding, requests } of queue.tenants) {
    if (outstanding === 0) continue;
    for (const request of requests.values()) {
      if (!countsIn(cluster.rules, request, partition) || visitingBar(cluster, partition, request)) continue;
      for (const demand of request.demands) {
        if (demand.partition === partition && !demand.borrowing && demand.parkedIn !== partition.unmatched)
          demands.push(demand);
      }
    }
  }
  return demands;
}

/** The partition as it would be once the chosen containers had gone, and the waiting ones had taken their place. */
class Draft {
  /** Each of these three has a copy of what the books say, made when it is first needed. */
  private readonly used = new Map<Account, Resource>();
  private readonly free = new Map<Node, Resource>();
  private readonly users = new Map<string, Pick<UserAccount, 'used' | 'tasks'>>();
  private readonly claims: Claim[] = [];
  private readonly chosen = new Set<Allocation>();
  private readonly served = new Set<Account>();

  constructor(
    private readonly rules: Rules,
    private readonly partition: Partition,
    private readonly candidates: Candidates,
  ) {
    // Containers that are being stopped are as good as gone, and reservations are planned afresh.
    for (const allocation of partition.leaving) this.post(allocation, -1);
    for (const demand of partition.reserving) this.post(reservationOf(demand, demand.reservedNode as Node), -1);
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
    for (const victim of this.isOwed(demand) || this.candidates.hasBorrowers ? this.candidates : []) {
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
    const makeRoom = (account: Account) => {
      if (hasRoom(account)) return true;
      for (const victim of this.candidates) {
        if (!this.chosen.has(victim) && this.accountsOf(victim).includes(account) && take(victim) && hasRoom(account))
          return true;
      }
      return false;
    };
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
    const verdict = userJudge(this.rules, this.partition, account)(tenant.user, this.heldBy(tenant));
    return verdict === 'under' || (verdict === 'one-task' && !want.isMaster);
  }

  private freeOn(node: Node, pile: readonly Allocation[]): Resource {
    return pile.reduce((free, { size }) => plus(free, size), this.free.get(node) ?? node.free);
  }

  private choose(victim: Allocation, isChosen: boolean): void {
    this.chosen[isChosen ? 'add' : 'delete'](victim);
    this.post(victim, isChosen ? -1 : 1);
  }

  private accountsOf({ tenant, borrowed }: Pick<Allocation, 'tenant' | 'borrowed'>): Account[] {
    return isCounted(this.rules, borrowed) ? chainOf(accountOf(this.partition, tenant.queue)) : [this.partition.root];
  }

  private post(holding: Holding, sign: 1 | -1): void {
    const { node, size } = holding;
    addTo(
      entryOf(this.free, node, () => copyOf(node.free)),
      size,
      -sign,
    );
    for (const account of this.accountsOf(holding)) addTo(this.usedBy(account), size, sign);
    if (!isCounted(this.rules, holding.borrowed)) return;
    const held = this.heldBy(holding.tenant);
    addTo(held.used, size, sign);
    if (!holding.isMaster) held.tasks += sign;
  }

  private usedBy(account: Account): Resource {
    return entryOf(this.used, account, () => copyOf(account.used));
  }

  /** By its user, in its queue. */
  private heldBy({ queue, user }: Tenant) {
    return entryOf(this.users, `${queue.config.path} ${user}`, () => {
      const { used = NOTHING, tasks = 0 } = accountOf(this.partition, queue).users.get(user) ?? {};
      return { used: copyOf(used), tasks };
    });
  }
}

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const known = map.get(key);
  if (known) return known;
  const made = make();
  map.set(key, made);
  return made;
}
