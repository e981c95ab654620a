// Where the adaptive policy sends a retry, among the nodes that are not listed.
import type { Attempt } from '../task.ts';
import type { Evidence } from './evidence.ts';
import type { Steering } from './policy.ts';

// Enough to find room on, without making each ask as long as the cluster.
const MOST_PREFERRED = 64;

export interface Choice {
  steering: Steering;
  /** The nodes that it may go to. */
  candidates: readonly string[];
  /** None of them is proven, but other tasks could yet prove one that this task has not tried. */
  couldGainByWaiting: boolean;
}

/** `open` is not empty. `shunned` are usable nodes that are neither open nor on the ResourceManager's list. */
export function chooseFor(
  failedOn: readonly string[],
  isLast: boolean,
  open: readonly string[],
  shunned: readonly string[],
  evidence: Evidence,
): Choice {
  const failuresOn = (node: string) => failedOn.filter((failed) => failed === node).length;
  const fewest = open.reduce((least, node) => Math.min(least, failuresOn(node)), Number.POSITIVE_INFINITY);
  const leastTried = open.filter((node) => failuresOn(node) === fewest);
  const unsuspected = leastTried.filter((node) => !evidence.isSuspect(node));
  const candidates = unsuspected.length > 0 ? unsuspected : leastTried;

  const proven = candidates.filter((node) => evidence.isProven(node));
  const spotless = proven.filter((node) => evidence.of(node).failures === 0);
  const preferred = (spotless.length > 0 ? spotless : proven).slice(0, MOST_PREFERRED);
  const onlyPreferred = isLast && preferred.length > 0;
  const allowed = new Set(candidates);
  const avoided = onlyPreferred
    ? []
    : [...new Set([...shunned, ...open, ...failedOn])].filter((node) => !allowed.has(node));
  const couldGainByWaiting = isLast && preferred.length === 0 && fewest === 0 && open.length > 1;
  return { steering: { avoided, preferred, onlyPreferred }, candidates, couldGainByWaiting };
}

/** With no node proven, the next best is where an attempt has run longest without failing. */
export function nearSurvivor({ steering, candidates }: Choice, running: Iterable<Attempt>): Steering {
  for (const { node } of running) if (candidates.includes(node)) return { ...steering, preferred: [node] };
  return steering;
}
