import { print } from '../../cli/output.ts';
import { startHadoop } from './hadoop-cluster.ts';
import { startHeddle } from './heddle-cluster.ts';
import { allDifferences, knownDifferences, recordShapes } from './recording.ts';
import { formatDifference } from './shapes.ts';
import { survey } from './survey.ts';

export async function compareRest(records: boolean): Promise<void> {
  const hadoop = await survey(startHadoop);
  if (records) recordShapes(hadoop);
  const differences = allDifferences(hadoop, await survey(startHeddle));
  const lines = differences.map(formatDifference);
  const routes = Object.keys(hadoop).length;
  const fields = Object.values(hadoop).flatMap(Object.keys).length;
  const unmatched = differences.filter((field) => field.hadoop !== undefined).length;
  print(...lines, '');
  print(`${routes - new Set(differences.map(({ route }) => route)).size} of ${routes} requests agree in full.`);
  print(`${fields - unmatched} of Hadoop's ${fields} fields agree. Heddle adds ${differences.length - unmatched}.`);
  const known = knownDifferences();
  const news = lines.filter((line) => !known.includes(line));
  if (news.length > 0) throw new Error(`test/parity/rest-differences.txt does not list ${news.length} of these.`);
}
