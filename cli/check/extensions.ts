import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { isLabelName } from '../../lib/ids.ts';
import type { Examination } from './examine.ts';

const DIRECTORY_KEYS = [nodeManagerKeys.localDirectories.name, nodeManagerKeys.logDirectories.name];

/** Hadoop loads these, but takes a storage tag for part of a path, and an expression for the name of one label. */
export function keysThatHadoopMisreads({ usedKeys }: Examination): string[] {
  const isMisread = (key: string, value: string) =>
    DIRECTORY_KEYS.includes(key)
      ? /(^|,)\s*\[/.test(value)
      : key.endsWith('node-label-expression') && value !== '' && !isLabelName(value);
  return usedKeys.filter(({ key, value }) => isMisread(key, value.trim())).map(({ key }) => key);
}
