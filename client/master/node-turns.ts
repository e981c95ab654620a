/** Lets work go on for only so many nodes at once. A large job's first grants would otherwise open a link to every node. */
export class NodeTurns {
  /** How much work each node that has its turn has under way. */
  private readonly busy = new Map<string, number>();
  /** The node that has waited longest comes first. */
  private readonly waiting = new Map<string, (() => void)[]>();

  constructor(private readonly mostNodes: number) {}

  async run<Result>(node: string, work: () => Promise<Result>): Promise<Result> {
    const underWay = this.busy.get(node) ?? 0;
    if (underWay > 0 || this.busy.size < this.mostNodes) this.busy.set(node, underWay + 1);
    else await this.turnOf(node);
    try {
      return await work();
    } finally {
      this.end(node);
    }
  }

  private turnOf(node: string): Promise<void> {
    const line = this.waiting.get(node) ?? [];
    this.waiting.set(node, line);
    return new Promise((resolve) => line.push(resolve));
  }

  private end(node: string): void {
    const left = (this.busy.get(node) ?? 1) - 1;
    if (left > 0) {
      this.busy.set(node, left);
      return;
    }
    this.busy.delete(node);
    const [first] = this.waiting;
    if (!first) return;
    const [next, line] = first;
    this.waiting.delete(next);
    this.busy.set(next, line.length);
    for (const resume of line) resume();
  }
}
