import { nearest } from '../../lib/reasons/wording.ts';

const wordsOf = (name: string): string[] => name.toLowerCase().split(/[._-]/);

/** Whether `shorter` is `longer` with up to two of its words left out, and perhaps others cut short. */
function abridges(shorter: readonly string[], longer: readonly string[]): boolean {
  if (longer.length - shorter.length > Math.min(2, shorter.length - 1)) return false;
  let matched = 0;
  for (const word of longer) {
    const next = shorter[matched];
    if (next !== undefined && (word === next || (next.length > 2 && word.startsWith(next)))) matched++;
  }
  return matched === shorter.length;
}

/** Keys share long prefixes, so only a few edits count as a slip, however long the name. */
export const slipOf = (name: string, candidates: readonly string[]): string | undefined =>
  nearest(name, candidates, Math.min(2, name.length / 3));

/** The key that `name` most likely stands for: by a slip, or by words left out or added. */
export function intendedKey(name: string, candidates: readonly string[]): string | undefined {
  const words = wordsOf(name);
  const related = candidates.filter((candidate) => {
    const others = wordsOf(candidate);
    return abridges(words, others) || (others.at(-1) === words.at(-1) && abridges(others, words));
  });
  return (
    slipOf(name, candidates) ??
    nearest(name, related, name.length) ??
    nearest(name, candidates, Math.min(4, name.length / 4))
  );
}
