// Judges one check of one directory.
import type { Reason } from '../../../lib/protocol/messages.ts';
import { explain } from '../../../lib/reasons/reasons.ts';

/** Tells a directory from another that has taken its path. */
interface Identity {
  inode: string;
  wasMissing: boolean;
}

export type Reading =
  | { kind: 'measured'; freeBytes: number; totalBytes: number; refusedWrite: boolean; identity?: Identity }
  | { kind: 'failed'; detail: string }
  | { kind: 'hung'; timeoutMs: number };

export interface DiskPolicy {
  /** Full above this, and good again at or below the second. */
  mostUsedPercent: number;
  returnUsedPercent: number;
  /** With this much free, no percentage makes a disk full. */
  ampleFreeMb: number;
  /** Full below this, and good again from the second. */
  leastFreeMb: number;
  returnFreeMb: number;
  leastHealthyShare: number;
  /** Every launch writes here, so it is checked too. Only a refused write counts against it. */
  stateDirectory?: string;
}

export const NEVER_FULL: DiskPolicy = {
  mostUsedPercent: 100,
  returnUsedPercent: 100,
  ampleFreeMb: 0,
  leastFreeMb: 0,
  returnFreeMb: 0,
  leastHealthyShare: 0.25,
};

/** Undefined for a directory that may be in service. */
export function problemOf(path: string, reading: Reading, wasFull: boolean, policy: DiskPolicy): Reason | undefined {
  if (reading.kind === 'failed') return explain({ code: 'DISK_FAILED', path, detail: reading.detail });
  if (reading.kind === 'hung') return explain({ code: 'DISK_HUNG', path, timeoutMs: reading.timeoutMs });
  const { freeBytes, totalBytes, refusedWrite } = reading;
  // Some network file systems give no size.
  if (totalBytes === 0 && !refusedWrite) return undefined;
  const usedPercent = 100 - (100 * freeBytes) / Math.max(totalBytes, 1);
  const freeMb = Math.floor(freeBytes / 2 ** 20);
  const usage = { path, usedPercent: Math.ceil(usedPercent), freeMb };
  const { mostUsedPercent, returnUsedPercent, leastFreeMb, returnFreeMb } = policy;
  if (usedPercent > (wasFull ? returnUsedPercent : mostUsedPercent) && freeMb < policy.ampleFreeMb) {
    return explain({ code: 'DISK_ABOVE_PERCENTAGE', ...usage, mostUsedPercent, returnUsedPercent });
  }
  if (freeMb < (wasFull ? returnFreeMb : leastFreeMb)) {
    return explain({ code: 'DISK_BELOW_FREE_SPACE', ...usage, leastFreeMb, returnFreeMb });
  }
  return refusedWrite ? explain({ code: 'DISK_OUT_OF_SPACE', ...usage }) : undefined;
}
