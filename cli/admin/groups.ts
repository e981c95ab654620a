// `rmadmin -getGroups`. Groups are in tokens, so only the caller's own are known.
import { claimsOf } from '../../lib/auth/tokens.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { print, printJson } from '../output.ts';
import { type SessionFlags, withClient } from '../session.ts';

export async function showGroups(flags: SessionFlags, users: readonly string[]): Promise<undefined> {
  const { user, groups } = await withClient(flags, async ({ cluster, token }) => {
    // Only the ResourceManager can tell whether the token is good.
    await cluster.getCluster();
    if (!token) throw new HeddleError({ code: 'NO_TOKEN' });
    return claimsOf(token);
  });
  const other = users.find((name) => name !== user);
  if (other !== undefined) throw new HeddleError({ code: 'GROUPS_UNKNOWN', user: other, caller: user });
  if (flags.json) printJson({ user, groups });
  else print([user, ':', ...groups].join(' '));
}
