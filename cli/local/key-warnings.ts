import { heddleHome, readClusterFile } from '../../client/connection.ts';
import { formatProblem } from '../../lib/config/problems.ts';
import { examine } from '../check/examine.ts';
import { readRecord } from './record.ts';

const CODES = new Set(['UNKNOWN_KEY', 'SETTINGS_FOR_NO_QUEUE']);

/**
 * The misspelt keys in the folder of the cluster at `address`, if `up` started it.
 * A ResourceManager only sees the keys that it reads.
 */
export function keyWarnings(address: string): string[] {
  const home = heddleHome(process.env);
  const record = readClusterFile(home)?.rpc === address ? readRecord(home) : undefined;
  if (!record?.folder) return [];
  const { problems } = examine(record.folder, record.settings);
  return problems.filter(({ code }) => CODES.has(code)).map(formatProblem);
}
