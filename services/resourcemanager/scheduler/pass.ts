// One step of a scheduling pass: walk down from the root, and serve the first demand that can be served.
import { combine, minus, NOTHING, plus, type Resource } from '../../../lib/resources.ts';
import { type Cluster, visitingBar } from './admission.ts';
import { reserve, unreserve } from './books.ts';
import { noteOffer } from './hadoop/last-offer.ts';
import { Offer } from './hadoop/missed-offers.ts';
import { kindOf, testOf } from './kinds.ts';
import { binds, isSpent, roomBesideMasters, roomOf, usedBy, userJudge } from './limits.ts';
import { enqueue, isEmpty, lineOf, park, parkForSpace } from './line.ts';
import type { Account, Demand, Node, Partition, Rules, Stall } from './model.ts';
import { compareDemands, compareLeaves } from './ordering.ts';
import { accountOf, chainOf } from './partitions.ts';
import { chooseNode, findNode, fitsBesideMasters, hasScrap, isScrap } from './placement.ts';

export type Step =
  | { kind: 'place'; demand: Demand; node: Node }
  /** A demand was parked or given a reservation, so the walk must start again. */
  | { kind: 'parked' }
  /** Nothing can be served. `held` is the room that is being saved up under a ceiling, for demands that are first in line. */
  | { kind: 'settled'; held: Resource };

const PARKED: Step = { kind: 'parked' };
const IDLE: Step = { kind: 'settled', held: NOTHING };

const without = (room: Resource, held: Resource) => combine(room, held, (free, kept) => Math.max(free - kept, 0));

export class Pass {
  private readonly rules: Rules;
  private offer: Offer | undefined;
  /** The kinds for which no node has room or can be reserved, and where they are parked. It holds until room is freed. */
  private homeless: Map<string, Set<Demand>> | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly partition: Partition,
  ) {
    this.rules = cluster.rules;
  }

  step(): Step {
    const { root, total } = this.partition;
    if (this.rules.policy.borrowsAfterMisses) this.offer = new Offer(this.cluster.nodes.size);
    // With no room to protect, a reservation would only fix the order in which demands are served too early.
    const step =
      this.seatSuccessor() ??
      this.useFreedNodes() ??
      (hasScrap(this.rules, this.partition) ? this.walk(root, total, false) : IDLE);
    if (step.kind !== 'settled' || isEmpty(root.borrowing) || !hasScrap(this.rules, this.partition)) return step;
    // Borrowers get only what labelled demands leave, but no queue's ceiling applies to them.
    const room = binds(this.rules, this.partition, total) ? roomOf(this.rules, root) : total;
    const lent = this.walk(root, room, true);
    return lent.kind === 'settled' && this.offer?.skipAhead() ? PARKED : lent;
  }

  /**
   * Saving room for a large container counts on tasks ending, but those that have lost their AppMaster may be waiting
   * for it. So its successor goes ahead of the line, and may take reserved room.
   */
  private seatSuccessor(): Step | undefined {
    const { fitsNode } = this.rules.calculator;
    for (const demand of this.partition.successors) {
      const { size } = demand.request.want;
      if (demand.reservedNode || !this.isWithinCeilings(demand, size)) continue;
      const node =
        chooseNode(this.rules, demand) ??
        findNode(demand, ({ free, reservation }) =>
          fitsNode(size, plus(free, reservation?.request.want.size ?? NOTHING)),
        );
      if (!node) continue;
      if (node.reservation && !fitsNode(size, node.free)) unreserve(this.rules, node.reservation);
      return { kind: 'place', demand, node };
    }
    return undefined;
  }

  /** A reservation is already charged, so it takes the first node with room, ahead of the line. */
  private useFreedNodes(): Step | undefined {
    const { freed, reserving, lackingSpace } = this.partition;
    for (const node of freed) {
      this.homeless = undefined;
      const step = reserving.size > 0 ? this.redeemReservation(node) : undefined;
      if (step) return step;
      freed.delete(node);
      if (node.open && lackingSpace.size > 0) this.wakeFor(node);
    }
    return undefined;
  }

  private redeemReservation(freed: Node): Step | undefined {
    const { calculator, policy } = this.rules;
    let best: { demand: Demand; node: Node } | undefined;
    const suitsFreed = testOf(freed);
    for (const demand of this.partition.reserving) {
      this.partition.visits.demands++;
      // By age alone, queues would share freed room by how many jobs each has waiting, whatever their guarantees.
      if (best && (policy.savesRoomAnywhere || compareLeaves(demand.account, best.demand.account) >= 0)) continue;
      const { size } = demand.request.want;
      const own = demand.reservedNode as Node;
      const fitsOwn = own.free.memoryMb >= 0 && calculator.fitsNode(size, plus(own.free, size));
      const fits = fitsOwn || (freed.open && calculator.fitsNode(size, freed.free) && suitsFreed(demand));
      if (fits && this.isWithinCeilings(demand)) best = { demand, node: fitsOwn ? own : freed };
    }
    if (!best) return undefined;
    unreserve(this.rules, best.demand);
    return { kind: 'place', ...best };
  }

  /**
   * Leaves others' reservations out. For a demand that has reserved, it is false only for room that preemption has
   * handed over, while the losers are still running.
   */
  private isWithinCeilings(demand: Demand, uncharged = NOTHING): boolean {
    const { fitsLimit } = this.rules.calculator;
    return chainOf(demand.account).every((account) => {
      const charged = plus(account.used, uncharged);
      if (!binds(this.rules, this.partition, account.ceiling) || fitsLimit(charged, account.ceiling)) return true;
      const others = [...this.partition.reserving].filter(
        (other) => other !== demand && chainOf(other.account).includes(account),
      );
      return fitsLimit(
        others.reduce((used, { request }) => minus(used, request.want.size), charged),
        account.ceiling,
      );
    });
  }

  private wakeFor(node: Node): void {
    for (const [key, group] of this.partition.lackingSpace) {
      const [first] = group;
      if (!first) {
        this.partition.lackingSpace.delete(key);
        continue;
      }
      const { size } = first.request.want;
      const hasRoom = this.rules.calculator.fitsNode(size, node.free);
      if (!hasRoom && (node.reservation || !fitsBesideMasters(this.rules, size, node))) continue;
      const { alike } = kindOf(first);
      for (const demand of group) {
        this.partition.visits.demands++;
        if ((hasRoom || !demand.borrowing) && demand.accepts(node)) enqueue(demand);
        else if (alike) break;
      }
    }
  }

  private walk(account: Account, outer: Resource, borrowing: boolean): Step {
    const { calculator } = this.rules;
    const { stall } = account;
    if (!borrowing && stall?.epoch === this.partition.epoch && calculator.fitsLimit(stall.room, outer)) return stall;
    this.partition.visits.queues++;
    const isCapped = !borrowing && binds(this.rules, this.partition, account.ceiling);
    let room = isCapped ? calculator.room(outer, account.ceiling, account.used) : outer;
    if (account.children.length === 0) return this.serveLeaf(account, room, borrowing);
    let held: Resource = NOTHING;
    for (const child of lineOf(account, borrowing).children.items) {
      if (isSpent(this.rules, this.partition, account, room)) break;
      const step = this.walk(child, room, borrowing);
      if (step.kind !== 'settled') return step;
      // A child that is short of room only under its own ceiling has no claim on its siblings' room.
      if (!this.rules.policy.savesRoomAnywhere && calculator.fitsLimit(step.held, room)) continue;
      held = plus(held, step.held);
      room = without(room, step.held);
    }
    return { kind: 'settled', held };
  }

  private serveLeaf(account: Account, given: Resource, borrowing: boolean): Step {
    if (isSpent(this.rules, this.partition, account, given))
      return this.stallUnderCeiling(account, given, borrowing, NOTHING);
    noteOffer(this.cluster, this.partition, account);
    const { cursors, overLimit } = this.lanesToServe(account, borrowing);
    if (cursors.length === 0) return this.stall(account, borrowing, NOTHING, NOTHING);
    let room = given;
    let held: Resource = NOTHING;
    let hasMetMaster = false;
    for (
      let demand = takeFirst(cursors);
      demand && !isSpent(this.rules, this.partition, account, room);
      demand = takeFirst(cursors)
    ) {
      this.partition.visits.demands++;
      const { size, isMaster } = demand.request.want;
      hasMetMaster ||= isMaster;
      if (this.offer?.isDeclinedBy(demand) || this.barsVisitor(demand)) continue;
      if (this.rules.calculator.fitsLimit(size, room)) {
        if (overLimit.includes(demand.request.tenant.user) || this.offer?.isTakenBy(demand) === false) continue;
        return this.place(demand);
      }
      if (this.savesAnywhere(account)) {
        if (this.rules.calculator.fitsLimit(size, plus(room, reservedBy(demand)))) continue;
        return { kind: 'settled', held: without(room, NOTHING) };
      }
      if (borrowing || held !== NOTHING) continue;
      if (!this.rules.calculator.fitsLimit(size, roomBesideMasters(this.rules, account))) continue;
      if (!findNode(demand, (node) => fitsBesideMasters(this.rules, size, node))) return this.parkHomeless(demand);
      // Smaller demands behind it would take the room bit by bit, and it would never run.
      held = size;
      room = without(room, size);
    }
    // An AppMaster from another partition is judged by more than this queue's own figures.
    return hasMetMaster ? { kind: 'settled', held } : this.stallUnderCeiling(account, given, borrowing, held);
  }

  private barsVisitor({ request }: Demand): boolean {
    if (!visitingBar(this.cluster, this.partition, request)) return false;
    this.partition.hasBarredVisitor = true;
    return true;
  }

  /** The answer lasts only if it was the leaf's own ceiling that left it `given`, and not an ancestor's. */
  private stallUnderCeiling(account: Account, given: Resource, borrowing: boolean, held: Resource): Step {
    const isOwn =
      !borrowing &&
      binds(this.rules, this.partition, account.ceiling) &&
      this.rules.calculator.fitsLimit(minus(account.ceiling, account.used), given);
    return isOwn ? this.stall(account, borrowing, given, held) : { kind: 'settled', held };
  }

  private stall(account: Account, borrowing: boolean, room: Resource, held: Resource): Step {
    const stall: Stall = { kind: 'settled', held, room, epoch: this.partition.epoch };
    const { savesRoomAnywhere, admitsByLastOffer, borrowsAfterMisses } = this.rules.policy;
    // In Hadoop's ways, an offer that a queue cannot use still leaves its mark.
    if (!borrowing && !savesRoomAnywhere && !admitsByLastOffer && !borrowsAfterMisses) account.stall = stall;
    return stall;
  }

  /** The users in `overLimit` get nothing, but a container of theirs that does not fit still stops the queue. */
  private lanesToServe(account: Account, borrowing: boolean) {
    const judge = userJudge(this.rules, this.partition, account, borrowing);
    const cursors: Cursor[] = [];
    const overLimit: string[] = [];
    for (const { user, demands } of lineOf(account, borrowing).lanes) {
      const verdict = judge(user);
      if (verdict === 'at-limit') {
        if (!this.savesAnywhere(account) || judge(user, defaultHoldingOf(this.cluster, account, user)) === 'at-limit')
          continue;
        overLimit.push(user);
      }
      cursors.push({ demands: demands.items, next: 0, tasksOnly: verdict === 'one-task' });
    }
    return { cursors, overLimit };
  }

  private place(demand: Demand): Step {
    const withItsKind = this.homeless?.get(kindOf(demand).name);
    if (withItsKind) {
      park(demand, withItsKind);
      return PARKED;
    }
    const node = chooseNode(this.rules, demand);
    if (node) return { kind: 'place', demand, node };
    if (this.savesAnywhere(demand.account)) return this.reserveOneMore(demand);
    const { want, demands } = demand.request;
    const mayReserve = !demand.borrowing && !demands.some((other) => other.reservedNode);
    const worthWaitingFor = (node: Node) => !node.reservation && fitsBesideMasters(this.rules, want.size, node);
    const target = mayReserve ? findNode(demand, worthWaitingFor) : undefined;
    if (target) {
      reserve(this.rules, demand, target);
      return PARKED;
    }
    this.parkHomeless(demand);
    const { name, alike } = kindOf(demand);
    if (alike && (mayReserve || demand.borrowing) && !this.rules.policy.savesRoomAnywhere) {
      this.homeless = (this.homeless ?? new Map<string, Set<Demand>>()).set(name, demand.parkedIn as Set<Demand>);
    }
    return PARKED;
  }

  /** The built-in queue is Heddle's own in both modes, and must not deadlock. */
  private savesAnywhere({ queue }: Account): boolean {
    return this.rules.policy.savesRoomAnywhere && !queue.config.hasEveryPartition;
  }

  /** Hadoop reserves as many nodes as there are containers to come, so a copy of the demand stays in line. */
  private reserveOneMore(demand: Demand): Step {
    const { want, demands, count } = demand.request;
    const suits = (node: Node) =>
      isScrap(this.rules, node) && !node.reservation && this.rules.calculator.fitsNode(want.size, node.total);
    const target = demands.filter(({ reservedNode }) => reservedNode).length < count && findNode(demand, suits);
    if (!target) return this.parkHomeless(demand);
    const isLast = !demands.some(
      (other) => other !== demand && other.partition === this.partition && !other.reservedNode,
    );
    if (isLast) {
      const copy = { ...demand };
      demands.push(copy);
      enqueue(copy);
    }
    reserve(this.rules, demand, target);
    return PARKED;
  }

  private parkHomeless(demand: Demand): Step {
    const { size } = demand.request.want;
    if (findNode(demand, (node) => this.rules.calculator.fitsNode(size, node.total))) parkForSpace(demand);
    else park(demand, this.partition.unmatched);
    return PARKED;
  }
}

/** Hadoop gives a user who is over a label's limit a second look, by what the user holds in the default partition. */
function defaultHoldingOf(cluster: Cluster, { queue }: Account, user: string) {
  return { used: usedBy(accountOf(cluster.partition(''), queue), user), tasks: 0 };
}

/** Room that its application could give up, and so has no need to save a second time. */
function reservedBy({ partition, request }: Demand): Resource {
  return [...partition.reserving]
    .filter((other) => other.request.tenant === request.tenant)
    .reduce((sum, other) => plus(sum, other.request.want.size), NOTHING);
}

interface Cursor {
  demands: readonly Demand[];
  next: number;
  tasksOnly: boolean;
}

/** Merges users' lanes into the queue's own order. */
function takeFirst(cursors: readonly Cursor[]): Demand | undefined {
  let first: Demand | undefined;
  let from: Cursor | undefined;
  for (const cursor of cursors) {
    while (cursor.tasksOnly && cursor.demands[cursor.next]?.request.want.isMaster) cursor.next++;
    const head = cursor.demands[cursor.next];
    if (!head || (first && compareDemands(head, first) >= 0)) continue;
    first = head;
    from = cursor;
  }
  if (from) from.next++;
  return first;
}
