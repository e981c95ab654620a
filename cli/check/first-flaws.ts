import { explain } from '../../lib/reasons/reasons.ts';

const MOST_SHOWN = 3;

/** A production folder has many old flaws, which would bury what a command other than `check` has to say. */
export function firstFlaws(flaws: readonly string[], folder: string | undefined): readonly string[] {
  const count = flaws.length - MOST_SHOWN;
  if (folder === undefined || count < 2) return flaws;
  return [...flaws.slice(0, MOST_SHOWN), explain({ code: 'MORE_FLAWS', count, folder }).message];
}
