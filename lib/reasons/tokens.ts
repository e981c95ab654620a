import { type Catalog, counted, listed, quoted } from './wording.ts';

export const tokenReasons = {
  TOKEN_REVOKED: (f: { id: string }) => ({
    message: `The token ${quoted(f.id)} was revoked. Ask an admin for a new one.`,
  }),
  KEY_RETIRED: (f: { keyId: number }) => ({
    message: `The token names key ${f.keyId}, which was retired. Ask an admin for a new one.`,
  }),
  UNKNOWN_TOKEN: (f: { id: string }) => ({
    message: `No token has the id ${quoted(f.id)}. \`heddle token list\` shows the ids.`,
  }),
  TOKEN_NOT_REVOCABLE: () => ({
    message:
      'That token has no id, like admin.token and node.token. To void it, run `heddle token rotate`, then `heddle token retire`.',
  }),
  TOO_MANY_TOKENS: (f: { most: number }) => ({
    message: `The cluster has ${f.most} good tokens, which is the limit. Revoke some.`,
  }),
  TOO_MANY_KEYS: (f: { most: number }) => ({
    message: `The cluster has ${f.most} keys, which is the limit. Run \`heddle token retire\` first.`,
  }),
  NO_KEY_TO_RETIRE: () => ({ message: 'The cluster has only one key. Run `heddle token rotate` first.' }),
  KEY_ROTATED: (f: { keyId: number }) => ({
    message: `Your token has key ${f.keyId}, and only the newest key may change tokens or take a backup. Use the token that \`heddle token rotate\` gave, or the ResourceManager's admin.token (\`heddle env\` prints it).`,
  }),
  OLD_KEY_IN_USE: (f: { applicationIds: string[]; nodes: string[] }) => {
    const some = (names: string[], noun: string) =>
      names.length > 0 ? [`${counted(names.length, noun)} (${listed(names)})`] : [];
    const users = [...some(f.applicationIds, 'application'), ...some(f.nodes, 'node')].join(' and ');
    return {
      message: `An older key is still used by ${users}. Wait for applications to end, and rotate again while such nodes are connected; or end them all with --force.`,
    };
  },
  KILLED_WITH_KEY: (f: { user: string }) => ({
    message: `Killed because ${quoted(f.user)} retired the key that signed its tokens. Submit it again.`,
  }),
  NODE_LABEL_DENIED: (f: { node: string; label: string; labels: string[] }) => ({
    message: `The token of ${quoted(f.node)} lets it claim ${f.labels.length > 0 ? `only ${listed(f.labels)}` : 'no label'}, not ${quoted(f.label)}. Drop the label, or get a token from \`heddle token issue --role node --labels\`.`,
  }),
  FILE_NOT_FOR_NODE: (f: { name: string }) => ({
    message: `No application with a container on this node was submitted with ${quoted(f.name)}. A container can have only files that its submission names.`,
  }),
} satisfies Catalog;
