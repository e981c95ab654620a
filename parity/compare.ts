import { isDeepStrictEqual } from 'node:util';
import type { Answer, Outcome, Standing } from './scenario.ts';

/** In the order in which they are looked at. A scenario is filed under the first on which the two differ. */
const DISAGREEMENTS = ['verdict', 'shares', 'admission', 'containers'] as const;

/**
 * `refused`: both refuse the file. `same`: every order of heartbeats gives Heddle's outcome. `one order`: some do.
 * `in range`: none does, but each count, and each partition's total, lies between the least and the most that the orders give.
 */
export const AGREEMENTS = ['refused', 'same', 'one order', 'in range'] as const;

export const KINDS = [...AGREEMENTS, ...DISAGREEMENTS];

export interface Judgement {
  kind: (typeof KINDS)[number];
  /** Empty if they agree. */
  differences: string[];
}

export function judge(heddle: Answer, hadoop: Answer): Judgement {
  if (heddle.refusal !== undefined && hadoop.refusal !== undefined) return { kind: 'refused', differences: [] };
  const [outcome] = heddle.outcomes;
  if (!outcome || hadoop.refusal !== undefined)
    return { kind: 'verdict', differences: [contrast('file', heddle.refusal ?? 'valid', hadoop.refusal ?? 'valid')] };

  const shares = Object.keys({ ...heddle.shares, ...hadoop.shares })
    .filter((key) => !isDeepStrictEqual(heddle.shares[key], hadoop.shares[key]))
    .map((key) => contrast(key, heddle.shares[key], hadoop.shares[key]));
  if (shares.length > 0) return { kind: 'shares', differences: shares };

  if (hadoop.outcomes.some((other) => isDeepStrictEqual(outcome, other)))
    return { kind: hadoop.outcomes.length === 1 ? 'same' : 'one order', differences: [] };
  // Counts are only comparable among orders that admitted the same applications.
  const alike = hadoop.outcomes.filter((other) => isDeepStrictEqual(outcome.map(admissionOf), other.map(admissionOf)));
  if (alike.length === 0) return { kind: 'admission', differences: admissionDifferences(outcome, hadoop.outcomes) };
  const differences = countsOutOfRange(outcome, alike);
  return { kind: differences.length > 0 ? 'containers' : 'in range', differences };
}

const contrast = (subject: string, heddle: unknown, hadoop: unknown) =>
  `${subject}: Heddle ${heddle}, Hadoop ${hadoop}`;

const admissionOf = ({ state, refusedAsks }: Standing) =>
  refusedAsks.length > 0 ? `${state} without ask ${refusedAsks}` : state;

function admissionDifferences(outcome: Outcome, others: readonly Outcome[]): string[] {
  return outcome.flatMap((standing, application) => {
    const seen = [...new Set(others.flatMap((other) => other.slice(application, application + 1).map(admissionOf)))];
    if (isDeepStrictEqual(seen, [admissionOf(standing)])) return [];
    return contrast(`application ${application}`, admissionOf(standing), seen.join(' or '));
  });
}

function countsOutOfRange(outcome: Outcome, others: readonly Outcome[]): string[] {
  const check = (subject: string, countOf: (outcome: Outcome) => number) => {
    const [count, counts] = [countOf(outcome), others.map(countOf)];
    const [least, most] = [Math.min(...counts), Math.max(...counts)];
    if (least <= count && count <= most) return [];
    return contrast(subject, count, least === most ? least : `${least} to ${most}`);
  };
  const partitions = [...(outcome[0]?.containers.keys() ?? [])];
  const ofApplications = outcome.flatMap((_, application) =>
    partitions.flatMap((partition) =>
      check(
        `application ${application} in partition ${partition}`,
        (each) => each[application]?.containers[partition] ?? 0,
      ),
    ),
  );
  if (ofApplications.length > 0) return ofApplications;
  // Every count may be at the low end of its range, though no order leaves so much unplaced.
  return partitions.flatMap((partition) =>
    check(`all in partition ${partition}`, (each) =>
      each.reduce((sum, { containers }) => sum + (containers[partition] ?? 0), 0),
    ),
  );
}
