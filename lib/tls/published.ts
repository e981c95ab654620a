// A ResourceManager that serves TLS notes how it is reached, so that commands on its machine need no settings.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { HeddleError, messageOf } from '../reasons/reasons.ts';
import { writePrivately } from '../system/credentials.ts';

export interface Published {
  /** As HEDDLE_RM has it, with pins. */
  rpc: string;
  /** A URL for each ResourceManager. */
  sites: string[];
  certificateFile: string;
}

export const publishedFile = (stateDirectory: string): string => join(stateDirectory, 'tls.json');

/** Undefined withdraws what an earlier start noted. */
export function publish(stateDirectory: string, published: Published | undefined): void {
  try {
    if (published) writePrivately(publishedFile(stateDirectory), `${JSON.stringify(published)}\n`);
    else rmSync(publishedFile(stateDirectory), { force: true });
  } catch (error) {
    throw new HeddleError({ code: 'STATE_DIRECTORY_UNUSABLE', path: stateDirectory, detail: messageOf(error) });
  }
}
