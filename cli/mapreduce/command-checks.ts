// Slips in a streaming job's commands that would otherwise show only in its output, or once its tasks have failed.
import { statSync } from 'node:fs';
import { isAbsolute, normalize } from 'node:path';
import type { PreparedJob } from '../../client/mapreduce/plan.ts';
import type { Cause } from '../../lib/reasons/reasons.ts';

export const ROLES = ['mapper', 'combiner', 'reducer'] as const;
export type Role = (typeof ROLES)[number];

export function commandWarnings({ plan: { program, job }, files }: PreparedJob): Cause[] {
  if (program?.$case !== 'streaming') return [];
  const sent = new Set(files.map(({ file }) => file.name));
  const isUnsent = (word: string) => !sent.has(normalize(word).split('/')[0] ?? '') && namesFileHere(word);
  return ROLES.flatMap((role): Cause[] => {
    const [flag, words] = [`-${role}`, program.value[role]];
    const isGiven = words.length > 0 || (role === 'reducer' && program.value.aggregates);
    if (isGiven && role !== 'mapper' && job.reduceCount === 0) {
      return [{ code: 'FLAG_IDLE', flag, why: 'the job has no reducers' }];
    }
    return words.filter(isUnsent).map((word) => ({ code: 'COMMAND_FILE_UNSENT', flag, word }));
  });
}

/** A bare word such as `sort` more likely means a program on the PATH. */
function namesFileHere(word: string): boolean {
  try {
    return !isAbsolute(word) && /[./]/.test(word) && statSync(word).isFile();
  } catch {
    return false;
  }
}
