// Hadoop's access control lists: `user1,user2 group1,group2`.
import type { Principal } from './tokens.ts';

export interface Acl {
  everyone: boolean;
  users: readonly string[];
  groups: readonly string[];
}

export const NOBODY: Acl = { everyone: false, users: [], groups: [] };

/** Any text is a list. The first space ends the users, so one that begins with a space has only groups. */
export function parseAcl(text: string): Acl {
  const space = text.indexOf(' ');
  const parts = space < 0 ? [text] : [text.slice(0, space), text.slice(space + 1)];
  if (parts.some((part) => part.trim() === '*')) return { ...NOBODY, everyone: true };
  const [users = [], groups = []] = parts.map((part) => part.split(',').flatMap((name) => name.trim() || []));
  return { everyone: false, users, groups };
}

// In a list `*` is only a name. Without its comma it would read as everyone.
const joined = (names: readonly string[]): string => names.join(',').replace(/^\*$/, '*,');

export const formatAcl = ({ everyone, users, groups }: Acl): string =>
  everyone ? '*' : `${joined(users)} ${joined(groups)}`;

const isNamed = ({ users, groups }: Acl, caller: Principal): boolean =>
  users.includes(caller.user) || caller.groups.some((group) => groups.includes(group));

/** Lists are about people, so a monitor, a node or a job gains nothing from one. */
export const admits = (acl: Acl, caller: Principal): boolean =>
  caller.role === 'user' && (acl.everyone || isNamed(acl, caller));

/** Anyone can claim a name, so `*` does not put such a caller in charge of others' work. */
export const appoints = (acl: Acl, caller: Principal): boolean =>
  admits(acl, caller) && !(acl.everyone && caller.claimed);

export const isAdmin = (caller: Principal, admins: Acl): boolean => caller.role === 'admin' || appoints(admins, caller);
