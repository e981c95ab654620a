// The cluster that a seed draws. Its times are short, so that a few simulated seconds hold several expiries.
import { Configuration } from '../../lib/config/configuration.ts';
import type { Random } from '../random.ts';

export const EXPIRY_MS = 5000;
export const LABEL = 'X';
export const USERS = ['ann', 'bob'];
/** A changed queue file may drop it, or move it under a parent. It has no access to the label. */
export const SPARE_QUEUE = 'spare';
export const QUEUES = ['default', 'main', SPARE_QUEUE];

const SCHEDULER = 'yarn.scheduler.capacity.';
const PREEMPTION = 'yarn.resourcemanager.monitor.capacity.preemption.';

export interface Layout {
  /** The first has no label and the second has one. Any job can run on those two alone. */
  nodes: { name: string; label: string; memoryMb: number }[];
  settings: Record<string, string>;
}

export function drawLayout(random: Random): Layout {
  const labels = ['', LABEL, ...Array.from({ length: random.integer(0, 2) }, () => random.pick(['', '', LABEL]))];
  return {
    nodes: labels.map((label, place) => ({ name: `n${place + 1}`, label, memoryMb: random.pick([8192, 10240]) })),
    settings: {
      'heddle.compat': random.chance(0.15) ? 'hadoop' : 'heddle',
      'heddle.node-labels': `${LABEL}(exclusive=${random.chance(0.5)})`,
      'heddle.blacklist.cluster.jobs': '2',
      'heddle.blacklist.cluster.probe-interval-ms': '2000',
      'yarn.nm.liveness-monitor.expiry-interval-ms': String(EXPIRY_MS),
      'yarn.am.liveness-monitor.expiry-interval-ms': String(random.pick([EXPIRY_MS, 2 * EXPIRY_MS])),
      'yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms': String(random.pick([2000, 2 * EXPIRY_MS])),
      'yarn.resourcemanager.am.max-attempts': '1000',
      'yarn.resourcemanager.scheduler.monitor.enable': String(random.chance(0.5)),
      [`${PREEMPTION}monitoring_interval`]: '1000',
      [`${PREEMPTION}max_wait_before_kill`]: String(random.pick([0, 1000])),
    },
  };
}

/** The layout's settings, with a queue file drawn afresh. */
export function drawConfiguration(random: Random, { settings }: Layout): Configuration {
  const spare = random.pick(['spare', 'spare', 'team.spare', undefined]);
  const [top] = spare?.split('.') ?? [];
  const [main, labelled] = [random.pick([20, 40, 60]), random.pick([30, 50, 70])];
  const file: Record<string, string | number> = {
    'maximum-am-resource-percent': random.pick([0.1, 0.3]),
    'root.queues': ['default', 'main', ...(top ? [top] : [])].join(),
    'root.default.capacity': 100 - main - (top ? 20 : 0),
    'root.main.capacity': main,
    [`root.default.accessible-node-labels.${LABEL}.capacity`]: 100 - labelled,
    [`root.main.accessible-node-labels.${LABEL}.capacity`]: labelled,
    [`root.accessible-node-labels.${LABEL}.capacity`]: 100,
    ...(top && { [`root.${top}.capacity`]: 20, [`root.${top}.accessible-node-labels`]: ' ' }),
    ...(top === 'team' && { 'root.team.queues': 'spare', 'root.team.spare.capacity': 100 }),
  };
  for (const leaf of ['default', 'main', ...(spare ? [spare] : [])]) {
    file[`root.${leaf}.user-limit-factor`] = random.pick([1, 5, 5]);
    file[`root.${leaf}.minimum-user-limit-percent`] = random.pick([50, 100]);
    file[`root.${leaf}.ordering-policy`] = random.pick(['fifo', 'fair']);
  }
  const queues = Object.entries(file).map(([key, value]) => [SCHEDULER + key, String(value)]);
  return Configuration.of({ ...settings, ...Object.fromEntries(queues) });
}
