// Hadoop lets a request borrow only once it has missed as many offers as there are nodes. Nothing waits for that here:
// the count decides only who borrows first.
import type { Demand, Request, Tenant } from '../model.ts';

const missed = new WeakMap<Request, number>();

/** One offer of room in one partition, as it goes down the line. */
export class Offer {
  /** An application that lets the offer go does so for its later requests too, and they do not count it. */
  private readonly declined = new Map<Tenant, Request>();

  constructor(private readonly nodeCount: number) {}

  isDeclinedBy({ request }: Demand): boolean {
    return this.declined.has(request.tenant);
  }

  /** For a demand that has passed every limit. False if it must let this offer go. */
  isTakenBy({ request, borrowing, partition }: Demand): boolean {
    if (partition.label === '') missed.delete(request);
    if (!borrowing) return true;
    const count = (missed.get(request) ?? 0) + 1;
    missed.set(request, count);
    if (count < this.nodeCount) this.declined.set(request.tenant, request);
    return count >= this.nodeCount;
  }

  /** Nobody took it, so counts all the offers that would go the same way. False if no later one would be taken. */
  skipAhead(): boolean {
    const counts = [...this.declined.values()].map((request) => [request, missed.get(request) ?? 0] as const);
    const most = counts.reduce((highest, [, count]) => Math.max(highest, count), 0);
    for (const [request, count] of counts) missed.set(request, count + this.nodeCount - 1 - most);
    return counts.length > 0;
  }
}
