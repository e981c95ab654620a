// The queue tree: what it allows, and changes to it.
import type { QueueConfig, SchedulerConfig } from '../../../lib/queues/queue-config.ts';
import { refreshedConfig } from '../../../lib/queues/refresh.ts';
import { combine, copyOf, MEMORY, NOTHING, type Resource, VCORES } from '../../../lib/resources.ts';
import type { State } from './state.ts';

/** In the order of the configuration. */
export const leavesOf = ({ scheduler }: State): QueueConfig[] =>
  [...scheduler.queues.values()].map(({ config }) => config).filter(({ children }) => children.length === 0);

/** Returns the paths of the queues that it removed. */
export function refreshQueues(state: State, next: SchedulerConfig): string[] {
  const { rules, queues } = state.scheduler;
  const hasApplications = (path: string) => (queues.get(path)?.tenants.size ?? 0) > 0;
  configureScheduler(state, refreshedConfig(rules.config, next, rules.policy, hasApplications));
  state.outbox.log('info', {}, 'refreshed the queues');
  return [...queues.keys()].filter((path) => !state.scheduler.queues.has(path));
}

/** Applications that are above a lower maximum keep their priority. */
export function refreshMaximumPriority(state: State, maximumApplicationPriority: number): void {
  configureScheduler(state, { ...state.scheduler.rules.config, maximumApplicationPriority });
}

export function configureScheduler(state: State, config: SchedulerConfig): void {
  const lending = [...state.labels].filter(([, exclusive]) => !exclusive).map(([name]) => name);
  state.scheduler.configure(config, lending);
  state.meters.keepOnly(state.scheduler.queues, state.labels);
  state.nodesChanged = true;
}

export function maximumAllocationOf({ maximumAllocation }: QueueConfig, largestNode: Resource): Resource {
  const most = copyOf(largestNode);
  for (const [type, { amount }] of maximumAllocation) {
    if (type === MEMORY) most.memoryMb = amount;
    else if (type === VCORES) most.vcores = amount;
    else most.named[type] = amount;
  }
  return most;
}

/** What the roomiest of these queues allows, but no more than the largest node has. */
export function maximumCapability({ largestNode }: State, queues: readonly QueueConfig[]): Resource {
  const allowed = queues
    .map((config) => maximumAllocationOf(config, largestNode))
    .reduce((most, size) => combine(most, size, Math.max), NOTHING);
  return combine(allowed, largestNode, (most, largest) => (largest > 0 ? Math.min(most, largest) : most));
}
