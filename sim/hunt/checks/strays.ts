import type { SimulatedResourceManager } from '../../cluster.ts';
import type { Faults } from '../faults.ts';
import { EXPIRY_MS } from '../layout.ts';
import type { Trial } from '../trial.ts';
import { broken, type Check } from './check.ts';

/** A container that runs on a connected node is on the books, or is stopped once no fault holds up the order. */
export class Strays implements Check {
  private sinceMs = new Map<string, number>();

  constructor(
    private readonly trial: Trial,
    private readonly faults: Faults,
  ) {}

  afterStep({ runtime: { state } }: SimulatedResourceManager): void {
    const { clock, nodes } = this.trial.cluster;
    const before = this.sinceMs;
    this.sinceMs = new Map();
    if (this.faults.areUnderWay) return;
    for (const [name, node] of nodes) {
      if (!state.nodes.get(name)?.connected) continue;
      for (const id of node.running) {
        if (state.containers.has(id)) continue;
        const sinceMs = before.get(id) ?? clock.now();
        if (clock.now() - sinceMs > EXPIRY_MS) broken(`${id} runs on ${name}, off the books, and nothing stops it`);
        this.sinceMs.set(id, sinceMs);
      }
    }
  }
}
