// What both planners share: who may lose a container, in what order, and who is owed one.
import { plus } from '../../../../lib/resources.ts';
import type { Allocation, Demand, Partition, Request, Rules, Tenant } from '../model.ts';
import { compareTenants } from '../ordering.ts';
import { accountOf } from '../partitions.ts';

/** The reverse of the order in which they were served. Across queues, the newest application goes first. */
function compareOwners(a: Tenant, b: Tenant): number {
  if (a === b) return 0;
  return a.queue === b.queue ? compareTenants(b, a) : b.arrival - a.arrival;
}

const rankOf = ({ borrowed, isMaster }: Allocation) => (borrowed ? 0 : isMaster ? 2 : 1);

/** Borrowed containers first and AppMasters last; within an application, the least urgent and newest first. */
export function compareVictims(a: Allocation, b: Allocation): number {
  return (
    rankOf(a) - rankOf(b) || compareOwners(a.tenant, b.tenant) || b.priority - a.priority || b.sequence - a.sequence
  );
}

/** Whether it is borrowed or its queue is over its guarantee, and the queue is not protected. */
export function isSurplus({ calculator }: Rules, { tenant, node, borrowed }: Allocation): boolean {
  if (tenant.queue.config.preemptionDisabled) return false;
  const { used, guarantee } = accountOf(node.partition, tenant.queue);
  return borrowed || !calculator.fitsLimit(used, guarantee);
}

/** Containers that are being stopped already are as good as gone. */
export function stayingIn(partition: Partition): Allocation[] {
  const staying: Allocation[] = [];
  for (const { allocations } of partition.nodes.values())
    for (const allocation of allocations) if (!allocation.isLeaving) staying.push(allocation);
  return staying;
}

/**
 * The containers that may be taken: the warned and then the rest, each in the order of `compareVictims`.
 * A plan seldom needs many, so they are found only as far as they are read.
 */
export class Candidates implements Iterable<Allocation> {
  readonly hasBorrowers: boolean;
  private readonly found: Allocation[];
  private readonly batches: Iterator<Allocation[], void>;

  constructor(rules: Rules, partition: Partition, warned: ReadonlySet<Allocation>) {
    const mayGo = (each: Allocation) => !each.isLeaving && each.node.partition === partition && isSurplus(rules, each);
    const borrowed = [...partition.borrowed].filter(mayGo);
    this.hasBorrowers = borrowed.length > 0;
    this.found = [
      ...[...warned].filter(mayGo).sort(compareVictims),
      ...borrowed.filter((each) => !warned.has(each)).sort(compareVictims),
    ];
    this.batches = byOwner(rules, partition, (each) => !each.borrowed && !warned.has(each) && mayGo(each));
  }

  get isEmpty(): boolean {
    return this.at(0) === undefined;
  }

  *[Symbol.iterator](): Iterator<Allocation> {
    for (let index = 0, next = this.at(0); next; next = this.at(++index)) yield next;
  }

  private at(index: number): Allocation | undefined {
    while (index >= this.found.length) {
      const batch = this.batches.next();
      if (batch.done) return undefined;
      for (const allocation of batch.value) this.found.push(allocation);
    }
    return this.found[index];
  }
}

/** The tasks of each application in a queue that is over its guarantee, and then all their AppMasters. */
function* byOwner({ calculator }: Rules, partition: Partition, isWanted: (allocation: Allocation) => boolean) {
  const tenants = [...partition.accounts.values()]
    .filter(({ used, guarantee }) => !calculator.fitsLimit(used, guarantee))
    .flatMap(({ queue }) => [...queue.tenants]);
  const masters: Allocation[] = [];
  for (const { allocations } of tenants.filter(({ allocations }) => allocations.size > 0).sort(compareOwners)) {
    const wanted = [...allocations].filter(isWanted).sort(compareVictims);
    masters.push(...wanted.filter(({ isMaster }) => isMaster));
    yield wanted.filter(({ isMaster }) => !isMaster);
  }
  yield masters;
}

/**
 * An ask that spans partitions counts once: in the first that it names where its queue is owed the room,
 * else in the first that lends, else in the first that has a node for it.
 */
export function countsIn({ calculator }: Rules, { demands, want }: Request, partition: Partition): boolean {
  if (demands.length === 1) return demands[0]?.partition === partition;
  const possible = demands.filter(
    (demand) =>
      !demand.borrowing &&
      demand.account.ceiling.memoryMb > 0 &&
      demand.parkedIn !== demand.partition.unmatched &&
      demand.partition.nodes.size > 0,
  );
  const isOwed = ({ account, reservedNode }: Demand) =>
    calculator.fitsLimit(reservedNode ? account.used : plus(account.used, want.size), account.guarantee);
  const home = possible.find(isOwed) ?? possible.find((demand) => demand.partition.lends) ?? possible[0];
  return (home ?? demands[0])?.partition === partition;
}
