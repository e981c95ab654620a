// What a cluster folder holds beside its XML.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIGURATION_FILES } from '../../lib/config/load.ts';
import { type Problem, problem, Refusal } from '../../lib/config/problems.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { nearest } from '../../lib/reasons/wording.ts';
import { readClusterYaml } from '../local/cluster-yaml.ts';

/** `labels` are those that cluster.yaml gives the cluster. `knownLabels` are those that the XML names. */
export function examineFolder(
  folder: string | undefined,
  knownLabels: readonly string[],
): { problems: Problem[]; labels: string[] } {
  if (folder === undefined || !statSync(folder).isDirectory()) return { problems: [], labels: [] };
  const present = namesIn(folder);
  const yaml = present.find((name) => /^cluster\.ya?ml$/i.test(name));
  const problems = namingProblems(folder, present, [...CONFIGURATION_FILES, yaml ?? 'cluster.yaml']);
  if (!yaml) return { problems, labels: [] };
  try {
    const { labels, nodes = [] } = readClusterYaml(join(folder, yaml), knownLabels);
    return { problems, labels: [...labels.map(({ name }) => name), ...nodes.flatMap(({ label }) => label || [])] };
  } catch (error) {
    if (!(error instanceof HeddleError)) throw error;
    const faults = error instanceof Refusal ? error.problems : [problem('heddleError', error, { file: '', line: 0 })];
    return { problems: [...problems, ...faults], labels: [] };
  }
}

function namingProblems(folder: string, present: readonly string[], expected: string[]): Problem[] {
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

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // Loading has already said why.
    return [];
  }
}
