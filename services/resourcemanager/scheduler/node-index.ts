import type { Node } from './model.ts';

/** Most free memory first, then the longest since a grant, which is what spreads containers. */
const precedes = (a: Node, b: Node) =>
  a.free.memoryMb === b.free.memoryMb ? a.lastGrant < b.lastGrant : a.free.memoryMb > b.free.memoryMb;

/** A partition's open nodes, as a heap. A search that the roomiest node satisfies visits only that node. */
export class NodeIndex {
  private readonly heap: Node[] = [];
  /** Nodes looked at by all searches so far. Tests bound it instead of timing anything. */
  visits = 0;

  add(node: Node): void {
    node.heapPosition = this.heap.push(node) - 1;
    this.update(node);
  }

  delete(node: Node): void {
    if (node.heapPosition < 0) return;
    const last = this.heap.pop() as Node;
    if (last !== node) {
      this.place(last, node.heapPosition);
      this.update(last);
    }
    node.heapPosition = -1;
  }

  /** Call after the node's free memory has changed. */
  update(node: Node): void {
    if (node.heapPosition < 0) return;
    while (node.heapPosition > 0) {
      const parent = this.heap[(node.heapPosition - 1) >> 1] as Node;
      if (!precedes(node, parent)) break;
      this.swap(node, parent);
    }
    for (;;) {
      const left = this.heap[node.heapPosition * 2 + 1];
      const right = this.heap[node.heapPosition * 2 + 2];
      const child = left && right && precedes(right, left) ? right : left;
      if (!child || !precedes(child, node)) return;
      this.swap(node, child);
    }
  }

  /** The roomiest node that has `leastFreeMb` and that `accepts` takes. */
  best(leastFreeMb: number, accepts: (node: Node) => boolean): Node | undefined {
    return this.search(0, leastFreeMb, accepts, undefined);
  }

  private search(
    position: number,
    leastFreeMb: number,
    accepts: (node: Node) => boolean,
    best?: Node,
  ): Node | undefined {
    const node = this.heap[position];
    if (!node || node.free.memoryMb < leastFreeMb || (best && !precedes(node, best))) return best;
    this.visits++;
    if (accepts(node)) return node;
    const bestSoFar = this.search(position * 2 + 1, leastFreeMb, accepts, best);
    return this.search(position * 2 + 2, leastFreeMb, accepts, bestSoFar);
  }

  private swap(a: Node, b: Node): void {
    const position = a.heapPosition;
    this.place(a, b.heapPosition);
    this.place(b, position);
  }

  private place(node: Node, position: number): void {
    this.heap[position] = node;
    node.heapPosition = position;
  }
}
