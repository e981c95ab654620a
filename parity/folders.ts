// A scenario around someone's own queue file.
import { SCHEDULER } from '../lib/config/keys/scheduler.ts';
import { readConfiguration } from '../lib/config/load.ts';
import { isError } from '../lib/config/problems.ts';
import { HEDDLE_POLICY } from '../lib/policy.ts';
import { allQueues, isLeaf, labelsNamedBy } from '../lib/queues/placement.ts';
import { readSchedulerConfig } from '../lib/queues/scheduler-config.ts';
import { Random } from '../sim/random.ts';
import { LARGEST_CONTAINER } from './generate/scenarios.ts';
import { randomHardware, randomWaves } from './generate/workload.ts';
import type { Scenario } from './scenario.ts';

/** These would have Hadoop open a file or start threads. */
const WITHHELD = /\.(mapping-rule-json-file|schedule-asynchronously\..*|multi-node-.*)$/;

/** Only the queue keys are kept, so neither scheduler sees an address or a path. Gives a reason if there are none. */
export function scenarioIn(folder: string): Scenario | string {
  const { configuration, problems } = readConfiguration({ folder, environment: {} });
  const fault = problems.find(isError);
  if (fault) return fault.message;
  const names = configuration.names().filter((name) => name.startsWith(SCHEDULER) && !WITHHELD.test(name));
  if (!names.some((name) => name.startsWith(`${SCHEDULER}root.`))) return 'It has no keys of queues.';
  const keys = Object.fromEntries(names.map((name) => [name, configuration.text(name) ?? '']));

  const { config } = readSchedulerConfig(configuration, HEDDLE_POLICY);
  const random = new Random(1);
  const labels = (config ? labelsNamedBy(config) : []).map((name) => ({ name, exclusive: true }));
  const hardware = randomHardware(random, labels);
  const leaves = (config ? allQueues(config) : [])
    .filter(isLeaf)
    .map(({ path, partitions }) => ({ path, labels: [...partitions.keys()].filter((label) => label !== '') }));
  const waves = leaves.length > 0 ? randomWaves(random, hardware, leaves) : [];
  return { name: folder, settings: { ...LARGEST_CONTAINER, ...keys }, ...hardware, waves };
}
