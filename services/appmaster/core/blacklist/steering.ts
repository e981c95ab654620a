// Where the adaptive policy sends a retry, among the nodes that are open.
import type { Attempt } from '../task.ts';
import type { Evidence } from './evidence.ts';
import type { Steering } from './policy.ts';

// Enough to find room on, without making each ask as long as the cluster.
const MOST_PREFERRED = 64;

export interface Choice {
  steering: Steering;
  /** For when it has waited too long: the same nodes, as a mere preference. */
  relaxed: Steering;
  /** The nodes that it may go to. */
  candidates: readonly string[];
  /** None of them is proven, but other tasks could yet prove one that this task has not tried. */
  couldGainByWaiting: boolean;
}

export interface Nodes {
  /** Not empty. */
  open: readonly string[];
  onProbation: readonly string[];
}

export function chooseFor(
  failedOn: readonly string[],
  isLast: boolean,
  { open, onProbation }: Nodes,
  evidence: Evidence,
): Choice {
  const failuresOn = (node: string) => failedOn.filter((failed) => failed === node).length;
  const leastTried = (nodes: readonly string[]) => {
    const fewest = nodes.reduce((least, node) => Math.min(least, failuresOn(node)), Number.POSITIVE_INFINITY);
    return nodes.filter((node) => failuresOn(node) === fewest);
  };
  const unsuspected = (nodes: readonly string[]) => nodes.filter((node) => !evidence.isSuspect(node));
  // An attempt can be spared to find out about a suspect node. The last one would rather go back to a node that works.
  const tiers = [unsuspected(leastTried(open)), isLast ? leastTried(unsuspected(open)) : [], leastTried(open)];
  const candidates = tiers.find((tier) => tier.length > 0) ?? open;

  const proven = candidates.filter((node) => evidence.isProven(node));
  const spotless = proven.filter((node) => evidence.of(node).failures === 0);
  const preferred = (spotless.length > 0 ? spotless : proven).slice(0, MOST_PREFERRED);
  const onlyPreferred = isLast && preferred.length > 0;
  const allowed = new Set(candidates);
  const avoided = onlyPreferred
    ? []
    : [...new Set([...onProbation, ...open, ...failedOn])].filter((node) => !allowed.has(node));
  const fallback = preferred.length > 0 ? preferred : candidates.slice(0, MOST_PREFERRED);
  return {
    steering: { avoided, preferred, onlyPreferred, isPrecious: isLast },
    relaxed: { avoided: onProbation, preferred: fallback, onlyPreferred: false, isPrecious: isLast },
    candidates,
    couldGainByWaiting:
      isLast && preferred.length === 0 && open.length > 1 && open.some((node) => failuresOn(node) === 0),
  };
}

/** With no node proven, the next best is where an attempt has run longest without failing. */
export function nearSurvivor({ steering, candidates }: Choice, running: Iterable<Attempt>): Steering {
  for (const { node } of running) if (candidates.includes(node)) return { ...steering, preferred: [node] };
  return steering;
}
