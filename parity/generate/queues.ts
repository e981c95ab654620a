// A random queue tree, as the keys of a capacity-scheduler.xml without their common prefix.
import type { Random } from '../../sim/random.ts';
import type { Hardware, Size } from '../scenario.ts';

export const USERS = ['u0', 'u1', 'u2', 'u3'];

export interface Leaf {
  path: string;
  /** The labels on which it has a capacity. */
  labels: string[];
}

export interface Tree {
  keys: Record<string, string>;
  leaves: Leaf[];
}

interface Branch extends Leaf {
  /** By partition: its guarantee, if the tree is written in amounts. */
  amounts: Map<string, Size>;
}

export const labelKey = (path: string, label: string, name: string): string =>
  label === '' ? `${path}.${name}` : `${path}.accessible-node-labels.${label}.${name}`;

const formatAmounts = ({ memoryMb, vcores }: Size) => `[memory=${memoryMb},vcores=${vcores}]`;

/** Mostly round figures, as people write them. */
function percentages(random: Random, count: number): number[] {
  if (count === 3 && random.chance(0.1)) return [33.33, 33.33, 33.34];
  const step = random.pick([10, 10, 5, 5, 1, 0.5]);
  const weights = Array.from({ length: count - 1 }, () => random.integer(1, 6));
  const sum = weights.reduce((total, weight) => total + weight, random.integer(1, 6));
  const parts = weights.map((weight) => Math.floor((100 * weight) / sum / step) * step);
  return [...parts, parts.reduce((rest, part) => rest - part, 100)];
}

export function randomTree(random: Random, hardware: Hardware): Tree {
  return new TreeWriter(random, hardware);
}

class TreeWriter implements Tree {
  readonly keys: Record<string, string> = {};
  readonly leaves: Leaf[] = [];
  private readonly form: 'percent' | 'weight' | 'absolute';

  constructor(
    private readonly random: Random,
    { labels, nodes }: Hardware,
  ) {
    this.form = random.pick(['percent', 'percent', 'weight', 'absolute'] as const);
    const names = labels.map(({ name }) => name);
    // Amounts are often written for a cluster that has since grown or shrunk.
    const scale = random.pick([1, 1, 0.75, 1.5]);
    const totalOf = (label: string, type: keyof Size) =>
      nodes.reduce((sum, node) => sum + (node.label === label ? node[type] * scale : 0), 0);
    const amounts = new Map(
      ['', ...names].map((label) => [
        label,
        { memoryMb: totalOf(label, 'memoryMb'), vcores: totalOf(label, 'vcores') },
      ]),
    );
    if (this.form !== 'absolute' && random.chance(0.5)) {
      for (const label of names) this.keys[labelKey('root', label, 'capacity')] = '100';
    }
    this.writeParent({ path: 'root', labels: names, amounts }, random.pick([1, 2, 2, 3, 3, 4]));
  }

  private maybe(probability: number, key: string, choices: readonly (string | number)[]): void {
    if (this.random.chance(probability)) this.keys[key] = String(this.random.pick(choices));
  }

  private writeParent(parent: Branch, count: number): void {
    const { random, keys } = this;
    const depth = parent.path.split('.').length;
    const stem = depth === 1 ? '' : parent.path.split('.').at(-1);
    const names = [...'abcd'.slice(0, count)].map((letter) => stem + letter);
    keys[`${parent.path}.queues`] = names.join(',');
    const children = names.map((name): Branch => ({ path: `${parent.path}.${name}`, labels: [], amounts: new Map() }));
    const isWeighted = this.form !== 'absolute' && (this.form === 'weight') !== random.chance(0.1);
    this.divide(parent, '', children, isWeighted);
    for (const label of parent.labels) {
      const owner = random.pick(children);
      const sharers = children.filter((child) => child === owner || random.chance(0.5));
      for (const child of sharers) child.labels.push(label);
      this.divide(parent, label, sharers, isWeighted);
    }
    const hasPriorities = random.chance(0.1);
    if (hasPriorities) keys[`${parent.path}.ordering-policy`] = 'priority-utilization';
    for (const child of children) {
      if (hasPriorities) this.maybe(0.7, `${child.path}.priority`, [1, 2, 3]);
      if (random.chance(0.8)) keys[`${child.path}.accessible-node-labels`] = child.labels.join(',') || ' ';
      if (depth < 3 && random.chance(0.3 / depth)) this.writeParent(child, random.integer(2, 3));
      else this.writeLeaf(child);
    }
  }

  private divide(parent: Branch, label: string, children: Branch[], isWeighted: boolean): void {
    const { random, keys } = this;
    const percents = percentages(random, children.length);
    const whole = parent.amounts.get(label) ?? { memoryMb: 0, vcores: 0 };
    for (const [place, { path, amounts }] of children.entries()) {
      const percent = percents[place] ?? 0;
      const [capacity, maximum] = [labelKey(path, label, 'capacity'), labelKey(path, label, 'maximum-capacity')];
      if (this.form !== 'absolute') {
        keys[capacity] = isWeighted ? `${random.pick([1, 1, 2, 3, 5, 0.5])}w` : String(percent);
        const ceilings = [30, 40, 50, 60, 70, 75, 80, 90, 100].filter((ceiling) => isWeighted || ceiling >= percent);
        this.maybe(0.4, maximum, ceilings);
        continue;
      }
      const own = {
        memoryMb: Math.floor((whole.memoryMb * percent) / 100 / 1024) * 1024,
        vcores: Math.floor((whole.vcores * percent) / 100),
      };
      amounts.set(label, own);
      keys[capacity] = formatAmounts(own);
      const halfway = (type: keyof Size) => Math.floor((own[type] + whole[type]) / 2);
      this.maybe(0.4, maximum, [own, { memoryMb: halfway('memoryMb'), vcores: halfway('vcores') }].map(formatAmounts));
    }
  }

  private writeLeaf({ path, labels }: Leaf): void {
    this.leaves.push({ path, labels });
    this.maybe(0.55, `${path}.user-limit-factor`, [0.5, 1.5, 2, 2, 3, 4, 10, -1]);
    this.maybe(0.35, `${path}.minimum-user-limit-percent`, [10, 20, 25, 33, 50]);
    if (this.keys[`${path}.minimum-user-limit-percent`]) {
      this.maybe(0.25, `${path}.user-settings.${this.random.pick(USERS)}.weight`, [0.5, 1.5, 2]);
    }
    this.maybe(0.3, `${path}.maximum-am-resource-percent`, [0.1, 0.2, 0.3, 0.5, 1]);
    this.maybe(0.25, `${path}.ordering-policy`, ['fair']);
    this.maybe(0.05, `${path}.maximum-applications`, [1, 2, 3]);
    this.maybe(0.05, `${path}.max-parallel-apps`, [1, 2]);
    this.maybe(0.05, `${path}.maximum-allocation-mb`, [2048, 4096]);
    this.maybe(0.02, `${path}.state`, ['STOPPED']);
    if (labels.length > 0) this.maybe(0.25, `${path}.default-node-label-expression`, labels);
    for (const label of labels) this.maybe(0.15, labelKey(path, label, 'maximum-am-resource-percent'), [0.2, 0.5]);
  }
}
