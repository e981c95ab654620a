// `rmadmin -getGroups`. Groups are in tokens, so only the caller's own are known.
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { callerOf } from '../lookup/caller.ts';
import { print, printJson } from '../output.ts';
import { type SessionFlags, withClient } from '../session.ts';

export async function showGroups(flags: SessionFlags, users: readonly string[]): Promise<undefined> {
  const caller = await withClient(flags, callerOf);
  if (!caller) throw new HeddleError({ code: 'NO_TOKEN' });
  const { user, groups } = caller;
  const other = users.find((name) => name !== user);
  if (other !== undefined) throw new HeddleError({ code: 'GROUPS_UNKNOWN', user: other, caller: user });
  if (flags.json) printJson({ user, groups });
  else print([user, ':', ...groups].join(' '));
}
