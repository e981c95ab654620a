import type { Node } from './model.ts';

/**
 * A partition's open nodes, as a heap: most free memory first, then the longest since a grant, which is what spreads
 * containers. A search that the roomiest node satisfies visits only that node.
 */
export class NodeIndex {
  // By slot. The heap holds only numbers, because on a large cluster each node touched is a miss in the processor's cache.
  private readonly nodes: (Node | undefined)[] = [];
  private readonly positions: number[] = [];
  private readonly spareSlots: number[] = [];
  // By position.
  private readonly heap: number[] = [];
  private readonly freeMb: number[] = [];
  private readonly lastGrant: number[] = [];
  /** Nodes looked at by all searches so far. Tests bound it instead of timing anything. */
  visits = 0;

  add(node: Node): void {
    node.indexSlot = this.spareSlots.pop() ?? this.nodes.length;
    this.nodes[node.indexSlot] = node;
    this.place(node.indexSlot, this.heap.length, node.free.memoryMb, node.lastGrant);
    this.update(node);
  }

  delete(node: Node): void {
    const slot = node.indexSlot;
    if (slot < 0) return;
    const last = this.heap.pop() as number;
    this.freeMb.pop();
    this.lastGrant.pop();
    if (last !== slot) {
      this.positions[last] = this.positions[slot] as number;
      this.update(this.nodes[last] as Node);
    }
    this.nodes[slot] = undefined;
    this.spareSlots.push(slot);
    node.indexSlot = -1;
  }

  /** Call after the node's free memory has changed. */
  update(node: Node): void {
    const { indexSlot, lastGrant } = node;
    if (indexSlot < 0) return;
    let position = this.positions[indexSlot] as number;
    const freeMb = node.free.memoryMb;
    while (position > 0 && !this.precedes((position - 1) >> 1, freeMb, lastGrant)) {
      position = this.pull((position - 1) >> 1, position);
    }
    for (let left = position * 2 + 1; left < this.heap.length; left = position * 2 + 1) {
      const child = left + 1 < this.heap.length && this.isAhead(left + 1, left) ? left + 1 : left;
      if (!this.precedes(child, freeMb, lastGrant)) break;
      position = this.pull(child, position);
    }
    this.place(indexSlot, position, freeMb, lastGrant);
  }

  /** The roomiest node that has `leastFreeMb` and that `accepts` takes. */
  best(leastFreeMb: number, accepts: (node: Node) => boolean): Node | undefined {
    const position = this.search(0, leastFreeMb, accepts, -1);
    return position < 0 ? undefined : this.nodeAt(position);
  }

  /** `best`, like the result, is a position or -1. */
  private search(position: number, leastFreeMb: number, accepts: (node: Node) => boolean, best: number): number {
    if (position >= this.heap.length || (this.freeMb[position] as number) < leastFreeMb) return best;
    if (best >= 0 && !this.isAhead(position, best)) return best;
    this.visits++;
    if (accepts(this.nodeAt(position))) return position;
    const bestSoFar = this.search(position * 2 + 1, leastFreeMb, accepts, best);
    return this.search(position * 2 + 2, leastFreeMb, accepts, bestSoFar);
  }

  private nodeAt(position: number): Node {
    return this.nodes[this.heap[position] as number] as Node;
  }

  private precedes(position: number, freeMb: number, lastGrant: number): boolean {
    const ownMb = this.freeMb[position] as number;
    return ownMb === freeMb ? (this.lastGrant[position] as number) < lastGrant : ownMb > freeMb;
  }

  private isAhead(position: number, other: number): boolean {
    return this.precedes(position, this.freeMb[other] as number, this.lastGrant[other] as number);
  }

  /** Fills the gap at `to`, and returns the new gap. */
  private pull(from: number, to: number): number {
    this.place(this.heap[from] as number, to, this.freeMb[from] as number, this.lastGrant[from] as number);
    return from;
  }

  private place(slot: number, position: number, freeMb: number, lastGrant: number): void {
    this.heap[position] = slot;
    this.freeMb[position] = freeMb;
    this.lastGrant[position] = lastGrant;
    this.positions[slot] = position;
  }
}
