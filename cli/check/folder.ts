// What a cluster folder holds beside its XML.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, namingProblems } from '../../lib/config/file-names.ts';
import { CONFIGURATION_FILES } from '../../lib/config/load.ts';
import { type Problem, problem, Refusal } from '../../lib/config/problems.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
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
