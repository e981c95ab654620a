import type { Policy } from '../policy.ts';
import { placeName } from '../reasons/configuration.ts';
import { type Cause, explain, HeddleError } from '../reasons/reasons.ts';

/** `file` may be a source such as `-D`, or "" when nothing was written. `line` is 0 outside a file. */
export interface Place {
  file: string;
  line: number;
}

export interface Problem extends Place {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  key: string;
  hadoopRefuses: boolean;
}

/** An `oldForm` does no harm, but Hadoop refuses it. A `heddleError` is in something that Hadoop does not read. */
export type Gravity = 'error' | 'heddleError' | 'oldForm' | 'warning';

export function problem(gravity: Gravity, cause: Cause | HeddleError, { file, line }: Place): Problem {
  const { code, message, key } = cause instanceof HeddleError ? cause.reason : explain(cause);
  const severity = gravity === 'error' || gravity === 'heddleError' ? 'error' : 'warning';
  return { severity, code, message, key, file, line, hadoopRefuses: gravity === 'error' || gravity === 'oldForm' };
}

export const isError = (found: Problem): boolean => found.severity === 'error';

/** Makes errors of the old forms, if the policy refuses them. */
export function judged(problems: readonly Problem[], policy: Policy): Problem[] {
  return problems.map((found) =>
    found.hadoopRefuses && policy.refusesOldForms ? { ...found, severity: 'error' } : found,
  );
}

export const formatProblem = (found: Problem): string =>
  found.file ? `${placeName(found)}: ${found.message}` : found.message;

/** One error that lists every error among `problems`. */
export class Refusal extends HeddleError {
  constructor(readonly problems: readonly Problem[]) {
    const errors = problems.filter(isError);
    super({ code: 'BAD_CONFIGURATION', errors: errors.map(formatProblem), key: errors[0]?.key ?? '' });
  }
}

export const refusal = (problems: readonly Problem[]): HeddleError => new Refusal(problems);
