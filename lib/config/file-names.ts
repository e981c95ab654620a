// Files in a configuration folder that are passed over because of their names.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { nearest } from '../reasons/wording.ts';
import { type Problem, problem } from './problems.ts';

export function namingProblems(folder: string, present: readonly string[], expected: string[]): Problem[] {
  const absent = expected.filter((name) => !present.includes(name));
  const misnamed = present.flatMap((name) => {
    const guess = expected.includes(name) ? undefined : nearest(name.replace(/\.txt$/i, ''), absent, 2);
    return guess ? problem('warning', { code: 'MISNAMED_FILE', guess }, { file: join(folder, name), line: 0 }) : [];
  });
  if (absent.length < expected.length) return misnamed;
  return [
    problem('warning', { code: 'NO_CONFIGURATION_FILES', names: expected }, { file: folder, line: 0 }),
    ...misnamed,
  ];
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // Loading has already said why.
    return [];
  }
}
