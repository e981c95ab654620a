// Cuts input files into splits, by the formulas of Hadoop's two APIs.

import type { Configuration } from '../../lib/config/configuration.ts';
import { jobClientKeys } from '../../lib/config/keys/job-client.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import type { InputSplit } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type { InputFile } from './input.ts';

/** A file's last split may be this many times the size, which saves a tiny one. */
const SLACK = 1.1;

/** Wordcount is written to the new API, and streaming to the old. */
export type Api = 'new' | 'old';

/** Largest first, so that the longest maps start first. */
export function splitsOf(files: readonly InputFile[], api: Api, configuration: Configuration): InputSplit[] {
  const size = splitBytes(files, api, configuration);
  const splits: InputSplit[] = [];
  const add = (split: InputSplit) => {
    if (splits.push(split) > MOST_TASKS) throw new HeddleError({ code: 'TOO_MANY_SPLITS', most: MOST_TASKS });
  };
  for (const [file, { bytes, isGzip }] of files.entries()) {
    let start = 0;
    for (; !isGzip && (bytes - start) / size > SLACK; start += size) add({ file, start, bytes: size, isGzip });
    add({ file, start, bytes: bytes - start, isGzip });
  }
  return splits.sort((a, b) => b.bytes - a.bytes);
}

function splitBytes(files: readonly InputFile[], api: Api, configuration: Configuration): number {
  const totalBytes = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const goal =
    api === 'old'
      ? Math.floor(totalBytes / (configuration.get(jobClientKeys.maps) || 1))
      : (configuration.get(jobClientKeys.mostSplitBytes) ?? Number.POSITIVE_INFINITY);
  const blockBytes = configuration.get(jobClientKeys.blockBytes);
  return Math.max(1, configuration.get(jobClientKeys.leastSplitBytes), Math.min(goal, blockBytes));
}
