// What may stand for an application on the command line.
import type { HeddleClient } from '../../client/client.ts';
import { applicationIdIn, parseApplicationId } from '../../lib/ids.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { callerOf } from './caller.ts';

/** The id of the application that `name` means: an application's or a job's id, `last`, or a sequence number. */
export async function applicationNamed(client: HeddleClient, name: string): Promise<string> {
  const word = name.trim();
  if (word.toLowerCase() === 'last') return lastApplication(client);
  return /^\d{1,9}$/.test(word) ? applicationNumbered(client, Number(word)) : applicationIdIn(word);
}

/** The caller's own, so that `-kill last` never ends a colleague's. Only those who can change nothing get anyone's. */
async function lastApplication(client: HeddleClient): Promise<string> {
  const caller = await callerOf(client);
  const user = caller?.role === 'monitor' ? undefined : caller?.user;
  const [newest] = (await client.overview.searchApplications({ user, limit: 1 })).applications;
  if (!newest) throw new HeddleError({ code: 'NO_LAST_APPLICATION', user });
  return newest.id;
}

/** Numbering starts again with each ResourceManager, so a number means the newest that has it. */
async function applicationNumbered(client: HeddleClient, sequence: number): Promise<string> {
  const text = `_${String(sequence).padStart(4, '0')}`;
  for (let offset = 0; ; ) {
    const { applications, matches } = await client.overview.searchApplications({ text, offset });
    const found = applications.find(({ id }) => parseApplicationId(id).sequence === sequence);
    if (found) return found.id;
    offset += applications.length;
    if (applications.length === 0 || offset >= matches) throw new HeddleError({ code: 'NONE_NUMBERED', sequence });
  }
}
