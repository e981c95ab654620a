// Heddle's planner. It takes a container only if a waiting request would then fit, and goes on until guarantees are met.
import { addTo, amountOf, amountsOf, minus, plus, type Resource, resource } from '../../../../lib/resources.ts';
import { isCounted } from '../books.ts';
import { userLimits } from '../limits.ts';
import type { Account, Allocation, Demand, Node, Partition, Rules } from '../model.ts';
import { compareAccounts, compareDemands } from '../ordering.ts';
import { accountOf, chainOf } from '../partitions.ts';
import { compareVictims, countsIn, stayingIn } from './victims.ts';

export interface Plan {
  victims: Allocation[];
  /** Reservations that would take the room that is being made. */
  reservations: Demand[];
}

/** `warned` go first, so that a warning is kept to. */
export function planFitting(rules: Rules, partition: Partition, warned: (allocation: Allocation) => boolean): Plan {
  const waiting = [...partition.accounts.values()].flatMap((account) => {
    const demands = [...account.queue.tenants]
      .flatMap(({ requests }) => [...requests.values()].filter((request) => countsIn(request, partition)))
      .flatMap(({ demands: all }) => all.filter((demand) => demand.partition === partition && !demand.borrowing))
      .filter((demand) => demand.parkedIn !== partition.unmatched);
    return demands.length > 0 ? [{ account, demands: demands.sort(compareDemands) }] : [];
  });
  if (waiting.length === 0) return { victims: [], reservations: [] };

  const draft = new Draft(rules, partition, warned);
  for (const { demands } of waiting.sort((a, b) => compareAccounts(a.account, b.account))) {
    // A pass saves room up for the first demand that lacks it, so making room for those behind would be in vain.
    for (const demand of demands) if (draft.serve(demand) === 'no-room') break;
  }
  return draft.plan();
}

/** The partition as it would be once the chosen containers had gone, and the waiting ones had taken their place. */
class Draft {
  private readonly used = new Map<Account | Node | string, Resource>();
  private readonly candidates: Allocation[];
  private readonly chosen = new Set<Allocation>();
  private readonly served = new Set<Account>();

  constructor(
    private readonly rules: Rules,
    private readonly partition: Partition,
    warned: (allocation: Allocation) => boolean,
  ) {
    const staying = stayingIn(partition);
    for (const allocation of staying) this.post(allocation, 1);
    this.candidates = staying
      .filter(({ tenant }) => !tenant.queue.config.preemptionDisabled)
      .filter(
        (allocation) => allocation.borrowed || this.isOverGuarantee(accountOf(partition, allocation.tenant.queue)),
      )
      .sort((a, b) => Number(warned(b)) - Number(warned(a)) || compareVictims(a, b));
  }

  plan(): Plan {
    const isInTheWay = ({ account }: Demand) =>
      !this.served.has(account) && !this.rules.calculator.fitsLimit(account.used, account.guarantee);
    return {
      victims: [...this.chosen],
      reservations: this.served.size > 0 ? [...this.partition.reserving].filter(isInTheWay) : [],
    };
  }

  serve(demand: Demand): 'done' | 'no-room' {
    const { size } = demand.request.want;
    let wanted = demand.request.count;
    const fill = (node: Node, victims: Allocation[]) => {
      let pile = victims;
      while (wanted > 0 && this.isUnderUserLimit(demand) && this.claim(demand, node, pile))
        [wanted, pile] = [wanted - 1, []];
      return pile;
    };
    for (const node of this.partition.nodes.values()) if (node.open && demand.accepts(node)) fill(node, []);

    const piles = new Map<Node, Allocation[]>();
    for (const victim of this.candidates) {
      if (wanted === 0 || !this.isUnderUserLimit(demand)) return 'done';
      const { node } = victim;
      const pile = piles.get(node) ?? [];
      if (!node.open || !this.mayTake(demand, victim) || !demand.accepts(node)) continue;
      if (this.helps(victim, size, this.freeOn(node, pile))) piles.set(node, fill(node, [...pile, victim]));
    }
    return wanted === 0 || !this.isUnderUserLimit(demand) ? 'done' : 'no-room';
  }

  /** Takes `pile` and places one container on `node`, or changes nothing. */
  private claim(demand: Demand, node: Node, pile: readonly Allocation[]): boolean {
    const { calculator } = this.rules;
    const { tenant, want } = demand.request;
    if (!calculator.fitsNode(want.size, this.freeOn(node, pile))) return false;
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
      this.candidates.some((victim) => this.accountsOf(victim).includes(account) && take(victim) && hasRoom(account));
    if (pile.every(take) && chainOf(demand.account).every(makeRoom)) {
      this.post({ tenant, node, size: want.size, borrowed: false }, 1);
      this.served.add(demand.account);
      return true;
    }
    for (const victim of taken) this.choose(victim, false);
    return false;
  }

  /** A borrower yields to any labelled ask. Others yield only what is over their guarantee, to a queue within its own. */
  private mayTake(demand: Demand, victim: Allocation): boolean {
    if (this.chosen.has(victim)) return false;
    if (victim.borrowed) return true;
    const ours = chainOf(demand.account);
    const theirs = this.accountsOf(victim).filter((account) => !ours.includes(account));
    return this.isOwed(demand) && theirs.length > 0 && theirs.every((account) => this.isOverGuarantee(account));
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

  private isUnderUserLimit({ account, request: { tenant } }: Demand): boolean {
    const { rules, partition } = this;
    const isShared = account.queue.config.minimumUserLimitPercent < 100 || account.queue.config.userWeights.size > 0;
    const limit = isShared ? userLimits(rules, partition, account)(tenant.user) : account.userCap;
    return rules.calculator.compare(this.usedBy(userKey(tenant)), limit, partition.total) < 0;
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

  private post(holding: Pick<Allocation, 'tenant' | 'node' | 'size' | 'borrowed'>, sign: 1 | -1): void {
    const user = isCounted(this.rules, holding.borrowed) ? [userKey(holding.tenant)] : [];
    for (const holder of [holding.node, ...user, ...this.accountsOf(holding)])
      addTo(this.usedBy(holder), holding.size, sign);
  }

  private usedBy(holder: Account | Node | string): Resource {
    const used = this.used.get(holder) ?? resource();
    this.used.set(holder, used);
    return used;
  }
}

const userKey = ({ queue, user }: Allocation['tenant']) => `${queue.config.path} ${user}`;
