import { Configuration } from '../../../lib/config/configuration.ts';
import { schedulerConfigOf } from '../../../lib/queues/scheduler-config.ts';
import { schedulerValues } from '../config/files.ts';

/** The keys that give `parent` these children and capacities. */
export function children(parent, capacities) {
  const own = Object.entries(capacities).map(([name, capacity]) => [`${parent}.${name}.capacity`, capacity]);
  return { [`${parent}.queues`]: Object.keys(capacities).join(','), ...Object.fromEntries(own) };
}

export const HALVES = children('root', { a: 50, b: 50 });

export const configurationOf = (...parts) => Configuration.of(schedulerValues(Object.assign({}, ...parts)));

export const configOf = (...parts) => schedulerConfigOf(configurationOf(...parts)).config;
