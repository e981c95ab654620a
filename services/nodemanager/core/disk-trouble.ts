// What befell a container's disks while it ran, which may explain its ending.
import type { NodeDirectory, Reason } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { isFull } from '../../../lib/storage/storage.ts';
import type { Effect } from './effects.ts';
import type { ContainerRecord } from './records.ts';

/** Marks the running containers with what a check has found. */
export function markTrouble(
  running: Map<string, ContainerRecord>,
  lostRoots: readonly string[],
  directories: readonly NodeDirectory[],
): Effect[] {
  const effects: Effect[] = [];
  for (const lostRoot of lostRoots) {
    for (const known of running.values()) {
      if (!known.roots?.includes(lostRoot)) continue;
      const record = { ...known, lostRoot };
      running.set(record.id, record);
      effects.push({ kind: 'save', record });
    }
  }
  for (const { path, problem } of directories) {
    if (!problem || !isFull(problem)) continue;
    for (const known of running.values())
      if (known.notes && known.roots?.includes(path)) running.set(known.id, { ...known, fullness: problem });
  }
  return effects;
}

export function troubleOf(
  { roots, fullness, lostRoot }: ContainerRecord,
  directories: readonly NodeDirectory[],
): Reason[] {
  const problems: Reason[] = [];
  for (const { path, problem } of directories) if (problem && roots?.includes(path)) problems.push(problem);
  if (fullness && problems.length === 0) problems.push(fullness);
  if (lostRoot) problems.unshift(explain({ code: 'DISK_REPLACED', path: lostRoot }));
  return problems;
}
