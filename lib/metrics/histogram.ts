import type { MetricSample } from '../protocol/messages.ts';

/** Takes milliseconds and reports seconds. Unlike prom-client's, it needs no library loaded, and hashes no labels. */
export class Histogram {
  private readonly counts: number[];
  private sumMs = 0;

  constructor(private readonly boundsMs: readonly number[]) {
    this.counts = new Array(boundsMs.length + 1).fill(0);
  }

  observe(ms: number): void {
    const { boundsMs, counts } = this;
    let bucket = 0;
    while (ms > (boundsMs[bucket] ?? Number.POSITIVE_INFINITY)) bucket++;
    counts[bucket] = (counts[bucket] ?? 0) + 1;
    // The clock may have been set back.
    this.sumMs += Math.max(ms, 0);
  }

  samples(labels: MetricSample['labels'] = {}): MetricSample[] {
    let total = 0;
    const buckets = this.counts.map((count, bucket) => {
      const boundMs = this.boundsMs[bucket];
      total += count;
      const le = boundMs === undefined ? '+Inf' : String(boundMs / 1000);
      return { suffix: '_bucket', labels: { ...labels, le }, value: total };
    });
    return [
      ...buckets,
      { suffix: '_sum', labels, value: this.sumMs / 1000 },
      { suffix: '_count', labels, value: total },
    ];
  }
}
