// What the core counts as it goes. All else in its metrics is read from the books when someone asks.
import { Endings } from '../../../lib/metrics/endings.ts';
import { Histogram } from '../../../lib/metrics/histogram.ts';

const WAIT_BOUNDS_MS = [1, 5, 25, 100, 500, 2500, 10_000, 60_000, 300_000, 1_800_000, 7_200_000];

/** Of one leaf queue in one partition. */
export class ShareMeters {
  readonly masterWait = new Histogram(WAIT_BOUNDS_MS);
  readonly taskWait = new Histogram(WAIT_BOUNDS_MS);
  readonly endings = new Endings();
  allocated = 0;
  preempted = 0;
}

export class Meters {
  /** By queue path, then by partition. */
  readonly shares = new Map<string, Map<string, ShareMeters>>();
  listings = 0;
  settingsAside = 0;

  of(queue: string, partition: string): ShareMeters {
    const partitions = this.shares.get(queue) ?? new Map<string, ShareMeters>();
    let meters = partitions.get(partition);
    if (!meters) {
      meters = new ShareMeters();
      this.shares.set(queue, partitions.set(partition, meters));
    }
    return meters;
  }

  /** Forgets the queues and labels that are gone. */
  keepOnly(queues: ReadonlyMap<string, unknown>, labels: ReadonlyMap<string, unknown>): void {
    for (const [queue, partitions] of this.shares) {
      if (!queues.has(queue)) this.shares.delete(queue);
      for (const label of partitions.keys()) if (label !== '' && !labels.has(label)) partitions.delete(label);
    }
  }
}

// An ask that grows for ever and is never served must not grow this with it.
const MOST_BATCHES = 1000;

/** Since when each of an ask's containers has been wanted. A grant serves the oldest, and a cut takes the newest. */
export class AskAges {
  private readonly batches: { sinceMs: number; count: number }[] = [];
  private total = 0;

  recount(count: number, nowMs: number): void {
    const { batches } = this;
    let change = count - this.total;
    this.total = count;
    if (change > 0 && batches.length < MOST_BATCHES) batches.push({ sinceMs: nowMs, count: 0 });
    for (let newest = batches.at(-1); newest && change !== 0; newest = batches.at(-1)) {
      newest.count += change;
      change = Math.min(newest.count, 0);
      if (newest.count <= 0) batches.pop();
    }
  }

  /** Returns how long the container was waited for. */
  grant(nowMs: number): number {
    const [oldest] = this.batches;
    if (!oldest) return 0;
    this.total--;
    if (--oldest.count === 0) this.batches.shift();
    return nowMs - oldest.sinceMs;
  }
}
