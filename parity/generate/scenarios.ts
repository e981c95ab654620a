import { SCHEDULER } from '../../lib/config/keys/scheduler.ts';
import { Random } from '../../sim/random.ts';
import type { Scenario } from '../scenario.ts';
import { withMistake } from './mistakes.ts';
import { randomTree } from './queues.ts';
import { randomHardware, randomWaves } from './workload.ts';

/** Hadoop's defaults, spelt out because Heddle's is the largest node. */
export const LARGEST_CONTAINER = {
  'yarn.scheduler.maximum-allocation-mb': '8192',
  'yarn.scheduler.maximum-allocation-vcores': '4',
};

export const schedulerSettings = (keys: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(keys).map(([key, value]) => [SCHEDULER + key, value]));

export function scenarioOf(seed: number): Scenario {
  const random = new Random(seed);
  const labels = ['gpu', 'ssd']
    .slice(0, random.pick([0, 1, 1, 2]))
    .map((name) => ({ name, exclusive: random.chance(0.5) }));
  const hardware = randomHardware(random, labels);
  const tree = randomTree(random, hardware);
  const keys = random.chance(0.15) ? withMistake(random, tree) : tree.keys;
  if (random.chance(0.4))
    keys['resource-calculator'] = 'org.apache.hadoop.yarn.util.resource.DominantResourceCalculator';
  if (random.chance(0.6)) keys['maximum-am-resource-percent'] = random.pick(['0.2', '0.3', '0.5']);
  const settings: Scenario['settings'] = { ...LARGEST_CONTAINER, ...schedulerSettings(keys) };
  if (random.chance(0.15)) settings['yarn.scheduler.minimum-allocation-mb'] = '512';
  if (random.chance(0.3)) settings['yarn.cluster.max-application-priority'] = '10';
  return { name: `seed ${seed}`, settings, ...hardware, waves: randomWaves(random, hardware, tree.leaves) };
}
