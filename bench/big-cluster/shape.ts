// What a big cluster is made of.

export const SHAPE = {
  nodes: 5000,
  heartbeatMs: 1000,
  /** Applications that have run to their end. */
  finished: 1000,
  /** Those that were killed before they ran, which is the quickest way to a long history. */
  killed: 7000,
  /** Those in a queue that admits one at a time. */
  waiting: 1750,
  /** Those whose tasks never end. */
  holding: 225,
  /** Those that ask for a new task as each one ends. */
  churning: 25,
  tasksEach: 80,
  /** On average. */
  taskMs: 100,
};

export type Shape = typeof SHAPE;

/** Each is on a tenth of the nodes. */
export const LABELS = ['gpu', 'highmem', 'ssd'];
export const QUEUES = Array.from({ length: 19 }, (_, index) => `team${index + 1}`);
export const BACKLOG_QUEUE = 'backlog';

export interface Plan {
  address: string;
  adminToken: string;
  nodeToken: string;
  shape: Shape;
}

/** What the crowd has just added. The churning applications come last. */
export type Stage = 'first nodes' | 'history' | 'all nodes' | 'holding';

/** One node, and one churning application, to look at. */
export interface Samples {
  node: string;
  application: string;
}

/** The same cluster, with fewer nodes and applications. */
export function shrunk(shape: Shape, scale: number): Shape {
  const smaller = { ...shape };
  for (const part of ['nodes', 'finished', 'killed', 'waiting', 'holding', 'churning'] as const)
    smaller[part] = Math.ceil(shape[part] * scale);
  return smaller;
}

export function settingsFor({ finished, killed, heartbeatMs }: Shape): Record<string, string | number> {
  const root = 'yarn.scheduler.capacity.root';
  const queues = [...QUEUES, BACKLOG_QUEUE];
  const share = 100 / queues.length;
  return {
    'heddle.node-labels': LABELS.join(),
    'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': heartbeatMs,
    'yarn.resourcemanager.max-completed-applications': Math.max(finished + killed, 1),
    'yarn.scheduler.capacity.maximum-applications': 1_000_000,
    // One user stands for them all.
    'heddle.limits.applications-per-user': 1_000_000,
    [`${root}.queues`]: queues.join(),
    [`${root}.${BACKLOG_QUEUE}.max-parallel-apps`]: 1,
    ...Object.fromEntries([
      ...LABELS.map((label) => [`${root}.accessible-node-labels.${label}.capacity`, 100]),
      ...queues.flatMap((queue) => [
        [`${root}.${queue}.capacity`, share],
        [`${root}.${queue}.user-limit-factor`, queues.length],
        ...LABELS.map((label) => [`${root}.${queue}.accessible-node-labels.${label}.capacity`, share]),
      ]),
    ]),
  };
}
