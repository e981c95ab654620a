// Refusals by an access control list, and mistakes in writing one.
import { quoted } from './wording.ts';

const ASK_WITH_GROUPS = ' To submit with groups, set HEDDLE_TOKEN from `heddle token issue NAME --groups a,b`.';

export const accessReasons = {
  QUEUE_DENIED: (f: { user: string; groups: string[]; queue: string; key: string; hasToken: boolean }) => {
    const groups = f.groups.length > 0 ? `groups: ${f.groups.map(quoted).join(', ')}` : 'no groups';
    const who = `${quoted(f.user)} (${f.hasToken ? groups : "no groups: only a user's own token has them"})`;
    return {
      message: `${who} may not submit to ${f.queue}. Choose another queue, or have an admin add the user or a group to ${f.key}.${f.hasToken ? '' : ASK_WITH_GROUPS}`,
      key: f.key,
    };
  },
  DETAILS_WITHHELD: (f: { user: string; key: string }) => ({
    message: `Hidden from ${quoted(f.user)}, whom the application's ${f.key} does not name.`,
    key: f.key,
  }),
  ACL_WITHOUT_EFFECT: (f: { key: string; opener: string }) => ({
    message: `${f.key} keeps nobody out, because ${f.opener} lets everyone submit. Set that to ${f.opener.endsWith('.enable') ? 'true' : 'one space'}.`,
    key: f.key,
  }),
  EVERYONE_ADMINISTERS: (f: { key: string }) => ({
    message: `${f.key} is *, so every user with a token may kill others' applications and read their logs. Name who should, or remove it.`,
    key: f.key,
  }),
  USERS_READ_AS_GROUPS: (f: { key: string; groups: string[] }) => ({
    message: `${f.key} has ${f.groups.map(quoted).join(', ')} as groups, because its first space ends the users. Write it on one line, as "user1,user2 group1,group2".`,
    key: f.key,
  }),
  ACL_NAME_IS_LITERAL: (f: { key: string; name: string }) => ({
    message: `${f.key} takes ${quoted(f.name)} as one exact name. Put commas between names; only a * on its own stands for others.`,
    key: f.key,
  }),
  HADOOP_NEEDS_TRUST: () => ({
    message:
      "heddle.hadoop.enabled needs heddle.security.trust-user-name=true, because Hadoop's clients only claim a user name. Set it only if all who can reach the ResourceManager may run commands as any user.",
    key: 'heddle.security.trust-user-name',
  }),
};
