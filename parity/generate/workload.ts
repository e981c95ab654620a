// Random nodes, and applications that together want more than the nodes have.
import type { NodeLabel } from '../../lib/protocol/messages.ts';
import type { Random } from '../../sim/random.ts';
import type { Hardware, PlannedApplication, PlannedAsk, Size } from '../scenario.ts';
import { type Leaf, USERS } from './queues.ts';

const size = (memoryMb: number, vcores: number): Size => ({ memoryMb, vcores });
const several = <T>(count: number, make: () => T): T[] => Array.from({ length: count }, make);

const NODES = [size(8192, 8), size(10240, 8), size(16384, 8), size(16384, 16), size(24576, 12), size(32768, 16)];
const SMALL = size(1024, 1);
const MASTERS = [SMALL, SMALL, size(512, 1), size(2048, 1)];
const TASKS = [SMALL, SMALL, size(1536, 1), size(2048, 1), size(2048, 2), size(1024, 2), size(3072, 1), size(4096, 2)];

export function randomHardware(random: Random, labels: NodeLabel[]): Hardware {
  const partition = (label: string, count: number) => {
    const usual = random.pick(NODES);
    return several(count, () => ({ label, ...(random.chance(0.15) ? random.pick(NODES) : usual) }));
  };
  const labelled = labels.flatMap(({ name }) => partition(name, random.chance(0.05) ? 0 : random.integer(1, 3)));
  return { labels, nodes: [...partition('', random.integer(2, 5)), ...labelled] };
}

export function randomWaves(random: Random, hardware: Hardware, leaves: readonly Leaf[]): PlannedApplication[][] {
  const isMixed = random.chance(0.6);
  const users = USERS.slice(0, random.integer(1, USERS.length));
  const busy = several(random.integer(2, 5), () => random.pick(leaves));
  const count = random.integer(3, 10);
  const totalMb = hardware.nodes.reduce((sum, node) => sum + node.memoryMb, 0);
  const usualMb = (totalMb * random.pick([0.7, 1.2, 2, 3])) / count;
  const anyLabel = ['', ...hardware.labels.map(({ name }) => name)];

  const application = (): PlannedApplication => {
    const { path, labels } = random.pick(busy);
    // Now and then a label that the queue has no share of.
    const label = (probability: number) =>
      random.chance(probability) ? random.pick(random.chance(0.1) ? anyLabel : ['', ...labels, ...labels]) : undefined;
    const askCount = random.pick([1, 1, 2]);
    const ask = (): PlannedAsk => {
      const task = isMixed ? random.pick(TASKS) : SMALL;
      const most = Math.ceil((2 * usualMb) / askCount / task.memoryMb);
      return { ...task, count: random.integer(1, most), label: label(0.4) };
    };
    return {
      user: random.pick(users),
      queue: random.chance(0.5) ? path : path.slice(path.lastIndexOf('.') + 1),
      label: label(0.3),
      priority: random.chance(0.15) ? random.integer(1, 5) : undefined,
      master: { ...(isMixed ? random.pick(MASTERS) : SMALL), label: label(0.15) },
      asks: several(askCount, ask),
    };
  };

  // From all at once, which tests the order of service, to one by one, which tests what is left for latecomers.
  const breakChance = random.pick([0, 0.3, 1]);
  const waves: PlannedApplication[][] = [];
  for (const next of several(count, application)) {
    if (waves.length === 0 || random.chance(breakChance)) waves.push([]);
    waves.at(-1)?.push(next);
  }
  return waves;
}
