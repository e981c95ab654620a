// The well-known example of node labels: queues A, B and C on six nodes of ten containers.
import { schedulerSettings } from './generate/scenarios.ts';
import type { Scenario } from './scenario.ts';

const settings = schedulerSettings({
  'root.queues': 'A,B,C',
  'root.accessible-node-labels.X.capacity': '100',
  'root.accessible-node-labels.Y.capacity': '100',
  'root.A.capacity': '40',
  'root.A.accessible-node-labels': 'X,Y',
  'root.A.default-node-label-expression': 'X',
  'root.A.accessible-node-labels.X.capacity': '100',
  'root.A.accessible-node-labels.Y.capacity': '50',
  'root.B.capacity': '30',
  'root.B.accessible-node-labels': 'Y',
  'root.B.accessible-node-labels.Y.capacity': '50',
  'root.C.capacity': '30',
});

const CONTAINER = { memoryMb: 1024, vcores: 1 };

/** One application, alone on the cluster, asks for more than there is. */
const alone = (queue: string, label: string): Scenario => ({
  name: `${queue} on ${label || 'the default partition'}`,
  settings,
  labels: ['X', 'Y'].map((name) => ({ name, exclusive: true })),
  nodes: ['X', 'X', 'Y', 'Y', '', ''].map((label) => ({ label, memoryMb: 10240, vcores: 10 })),
  waves: [[{ user: 'u0', queue, label, master: CONTAINER, asks: [{ ...CONTAINER, count: 100 }] }]],
});

export const EXAMPLE = [
  alone('A', 'X'),
  alone('A', 'Y'),
  alone('A', ''),
  alone('B', 'Y'),
  alone('B', ''),
  alone('C', ''),
];
