// What may stand for an application on the command line.
import type { HeddleClient } from '../client/client.ts';
import { applicationIdIn, parseApplicationId } from '../lib/ids.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';

/** The id of the application that `name` means: an application's or a job's id, `last`, or a sequence number. */
export async function applicationNamed(client: HeddleClient, name: string): Promise<string> {
  const word = name.trim();
  const sequence = /^\d{1,9}$/.test(word) ? Number(word) : undefined;
  if (sequence === undefined && word.toLowerCase() !== 'last') return applicationIdIn(word);
  // Numbering starts again with each ResourceManager, so a number means the newest that has it.
  const text = sequence === undefined ? '' : `_${String(sequence).padStart(4, '0')}`;
  for (let offset = 0; ; ) {
    const { applications, matches } = await client.overview.searchApplications({ text, offset, limit: text ? 0 : 1 });
    const found = applications.find(({ id }) => [undefined, parseApplicationId(id).sequence].includes(sequence));
    if (found) return found.id;
    offset += applications.length;
    if (applications.length === 0 || offset >= matches) throw new HeddleError({ code: 'NONE_NUMBERED', sequence });
  }
}
