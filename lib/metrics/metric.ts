// How both daemons word their metrics.
import type { Metric, MetricSample, NodeDescription } from '../protocol/messages.ts';
import { amountsOf, MEMORY, NOTHING, type Resource } from '../resources.ts';
import { directoryState } from '../storage/storage.ts';

export type Labels = MetricSample['labels'];

const ofType =
  (type: Metric['type']) =>
  (name: string, help: string, samples: MetricSample[]): Metric => ({ name: `heddle_${name}`, help, type, samples });

export const gauge = ofType('GAUGE');
export const counter = ofType('COUNTER');
export const histogram = ofType('HISTOGRAM');

export const sample = (value: number | boolean, labels: Labels = {}): MetricSample => ({
  suffix: '',
  labels,
  value: Number(value),
});

/** One for each type of resource. Memory is in bytes, as Prometheus has it. */
export function resourceSamples(resource: Resource = NOTHING, labels: Labels = {}): MetricSample[] {
  return amountsOf(resource).map(([type, amount]) =>
    type === MEMORY
      ? sample(amount * 2 ** 20, { ...labels, resource: 'memory_bytes' })
      : sample(amount, { ...labels, resource: type }),
  );
}

/** Every combination is there, so that an alert can tell none from no data. */
export function directorySamples(nodes: readonly NodeDescription[]): MetricSample[] {
  return (['local', 'log'] as const).flatMap((use) => {
    const directories = nodes.flatMap((node) => node[`${use}Directories`]);
    return ['SSD', 'DISK'].flatMap((type) => {
      const states = directories.filter((directory) => directory.type === type).map(directoryState);
      return ['good', 'full', 'failed'].map((state) =>
        sample(states.filter((found) => found === state).length, { use, type, state }),
      );
    });
  });
}

export const activeGauge = (isActive: boolean): Metric =>
  gauge('resourcemanager_active', '1 on the active ResourceManager, 0 on a standby.', [sample(isActive)]);
