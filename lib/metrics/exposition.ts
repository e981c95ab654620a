import { Registry } from 'prom-client';
import type { Metric } from '../protocol/messages.ts';

/** Prometheus' text format. Each scrape has a registry of its own, so no series outlives its queue or label. */
export function expose(metrics: readonly Metric[]): Promise<string> {
  const registry = new Registry();
  for (const { name, help, type, samples } of metrics) {
    const values = samples.map(({ suffix, labels, value }) => ({ metricName: name + suffix, labels, value }));
    const reading = { name, help, type: type.toLowerCase(), values };
    // A registry asks a metric only for `get`, though its types admit only the library's own classes.
    registry.registerMetric({ name, get: () => reading } as never);
  }
  return registry.metrics();
}
