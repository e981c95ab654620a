// A ResourceManager notes how it is reached, so that commands on its machine need no settings, and send the tokens
// that lie beside the note to nobody else.
import { join } from 'node:path';
import { HeddleError, messageOf } from '../reasons/reasons.ts';
import { writePrivately } from '../system/credentials.ts';
import { ANY_SIGNED, splitTarget } from './target.ts';

export interface Published {
  /** As HEDDLE_RM has it, with pins. */
  rpc: string;
  /** A URL for each ResourceManager. */
  sites: string[];
  /** Set if it serves TLS. */
  certificateFile?: string | undefined;
}

export const publishedFile = (stateDirectory: string): string => join(stateDirectory, 'address.json');

export function publish(stateDirectory: string, published: Published): void {
  try {
    writePrivately(publishedFile(stateDirectory), `${JSON.stringify(published)}\n`);
  } catch (error) {
    throw new HeddleError({ code: 'STATE_DIRECTORY_UNUSABLE', path: stateDirectory, detail: messageOf(error) });
  }
}

/** Whether each of these targets is that ResourceManager: at its address, or under any name but held to its key. */
export function leadsTo(published: Published | undefined, targets: string): boolean {
  const own = published?.rpc.split(',').map(splitTarget) ?? [];
  return targets.split(',').every((target) => {
    const { address, pin } = splitTarget(target);
    return own.some((known) => known.address === address || (known.pin === pin && pin !== '' && pin !== ANY_SIGNED));
  });
}
