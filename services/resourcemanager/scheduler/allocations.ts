import type { Allocation } from './model.ts';

/**
 * An application's containers, in no order. Each knows its own slot, because looking one up in a `Set` was the largest
 * cost of an allocation on a large cluster.
 */
export class Allocations implements Iterable<Allocation> {
  private readonly items: Allocation[] = [];

  get size(): number {
    return this.items.length;
  }

  has(allocation: Allocation): boolean {
    return this.items[allocation.tenantSlot] === allocation;
  }

  add(allocation: Allocation): void {
    allocation.tenantSlot = this.items.push(allocation) - 1;
  }

  /** It must be there. The last one takes its slot. */
  delete({ tenantSlot }: Allocation): void {
    const last = this.items.pop() as Allocation;
    if (tenantSlot === this.items.length) return;
    last.tenantSlot = tenantSlot;
    this.items[tenantSlot] = last;
  }

  [Symbol.iterator](): Iterator<Allocation> {
    return this.items.values();
  }
}
