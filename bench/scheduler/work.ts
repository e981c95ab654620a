// The cluster and applications that both schedulers are given.
import { Random } from '../../sim/random.ts';

export const LABELS = Array.from({ length: 10 }, (_, index) => `label${index}`);
const TASK_SIZES_MB = [1024, 2048, 4096];
const LEAVES_PER_PARENT = 10;
export const NODES_PER_PARENT = 500;

export interface Application {
  queue: string;
  user: string;
  label: string;
  taskMb: number;
}

export interface Work {
  settings: Record<string, string>;
  labels: string[];
  /** Dealt out among the labels in turn. */
  nodes: number;
  node: { memoryMb: number; vcores: number };
  masterMb: number;
  applications: Application[];
  /** How many containers end between two rounds of scheduling. */
  batch: number;
}

export const queueKey = (path: string, name: string): string => `yarn.scheduler.capacity.${path}.${name}`;

/** The same value in every partition. */
export const everywhere = (path: string, name: string, value: string): [string, string][] =>
  [name, ...LABELS.map((label) => `accessible-node-labels.${label}.${name}`)].map((key) => [
    queueKey(path, key),
    value,
  ]);

/** A leaf queue for every 50 nodes, each with one application in every label. `nodes` is a multiple of 500. */
export function workFor(nodes: number): Work {
  const settings = everywhere('root', 'capacity', '100');
  const addChildren = (parent: string, count: number) => {
    const names = Array.from({ length: count }, (_, index) => `q${index}`);
    const paths = names.map((name) => `${parent}.${name}`);
    settings.push([queueKey(parent, 'queues'), names.join()]);
    for (const path of paths) settings.push(...everywhere(path, 'capacity', '1w'));
    return paths;
  };
  const leaves = addChildren('root', nodes / NODES_PER_PARENT).flatMap((path) => addChildren(path, LEAVES_PER_PARENT));
  for (const leaf of leaves) settings.push([queueKey(leaf, 'user-limit-factor'), '-1']);
  const random = new Random(1);
  const applications = leaves
    .flatMap((queue) => LABELS.map((label) => ({ queue, label })))
    .map((place, index) => ({ ...place, user: `user${index % 7}`, taskMb: random.pick(TASK_SIZES_MB) }));
  return {
    settings: Object.fromEntries(settings),
    labels: LABELS,
    nodes,
    node: { memoryMb: 32 * 1024, vcores: 32 },
    masterMb: 1024,
    applications,
    batch: 50,
  };
}

/** How many tasks each application runs so that, with their AppMasters, they hold `fullness` of the memory. */
export function taskCounts({ nodes, node, masterMb, applications }: Work, fullness: number): number[] {
  const shareMb = (nodes * node.memoryMb * fullness) / applications.length - masterMb;
  return applications.map(({ taskMb }) => Math.round(shareMb / taskMb));
}
