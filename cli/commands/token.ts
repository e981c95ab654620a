import type { HeddleClient } from '../../client/client.ts';
import { ANY, claimsOf } from '../../lib/auth/tokens.ts';
import { list, oneOf } from '../../lib/config/key.ts';
import type { KeyChange, TokenRecord } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { counted, listed, quoted, suggestion } from '../../lib/reasons/wording.ts';
import { expiresOption } from '../admin/lifetime.ts';
import { parse, typed } from '../arguments.ts';
import { followRotation } from '../local/token-rotation.ts';
import { type Column, print, printJson, printLines, say, table } from '../output.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  role?: string;
  groups?: string[];
  labels?: string[];
  expires?: number;
  force?: boolean;
}

interface Action {
  about: string;
  operand?: string;
  flags?: (keyof Flags)[];
  run(client: HeddleClient, flags: Flags, operand: string): Promise<void>;
}

const ACTIONS: Record<string, Action> = {
  issue: {
    about: 'print a new token, which is never shown again',
    operand: 'NAME',
    flags: ['role', 'groups', 'labels', 'expires'],
    run: issue,
  },
  list: { about: 'list the tokens that were issued', run: listTokens },
  revoke: { about: 'void a token, given its id or the token itself', operand: 'ID', run: revoke },
  rotate: { about: 'sign with a new key from now on; nothing stops', run: rotate },
  retire: { about: 'void all that the older keys signed', flags: ['force'], run: retire },
};

export async function run(args: string[]): Promise<undefined> {
  const lines = Object.entries(ACTIONS).map(
    ([name, { operand = '', about }]) => `  ${`${name} ${operand}`.padEnd(12)}${about}`,
  );
  const about = ['Issues and revokes tokens, and rotates the key that signs them. For admins.', '', ...lines];
  const names = (text: string, earlier: string[] = []) => [...earlier, ...typed(list)(text)];
  const command = clientCommand('token', about.join('\n'), 'heddle token issue ada --groups research --expires 90d')
    .argument('[action]', Object.keys(ACTIONS).join(', '))
    .argument('[name]', "a user's or node's name, or a token's id")
    .option(
      '--role <role>',
      'user (the default), admin, monitor or node',
      typed(oneOf('user', 'admin', 'monitor', 'node')),
    )
    .option('--groups <list>', "the user's groups", names)
    .option('--labels <list>', `the labels that the node may claim, or ${ANY} (default: none)`, names)
    .addOption(expiresOption())
    .option('--force', 'end the applications and nodes that depend on an older key');
  const { flags, operands } = parse<Flags>(command, args);
  const [name, operand] = operands;
  if (name === undefined) return void command.outputHelp();
  const misuse = (detail: string) => new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
  const known = Object.keys(ACTIONS);
  const action = known.includes(name) ? ACTIONS[name] : undefined;
  if (!action)
    throw misuse(`${quoted(name)} is not an action.${suggestion(name, known)} Give one of ${known.join(', ')}`);
  if ((operand === undefined) !== (action.operand === undefined))
    throw misuse(`Write it as \`heddle token ${[name, action.operand ?? []].flat().join(' ')}\``);
  const stray = Object.values(ACTIONS)
    .flatMap((other) => (other === action ? [] : (other.flags ?? [])))
    .find((flag) => flags[flag] !== undefined);
  if (stray) throw misuse(`--${stray} does not go with ${name}`);
  await withClient(flags, (client) => action.run(client, flags, operand?.trim() ?? ''));
}

async function issue({ tokens }: HeddleClient, { role, groups, labels, expires, json }: Flags, name: string) {
  const { token, record } = await tokens.issue({ role, name, groups, labels, lifetimeMs: expires });
  if (json) return printJson({ ...record, token });
  print(token);
  if (record) say(`Issued ${described(record)}. Expires: ${expiryOf(record)}.`);
}

const timeOf = (ms: number) => `${new Date(ms).toISOString().slice(0, 19)}Z`;
const expiryOf = ({ expiresMs }: TokenRecord) => (expiresMs === undefined ? 'never' : timeOf(expiresMs));
const described = ({ id, role, name }: TokenRecord) => `the ${role} token ${id} for ${name}`;

function stateOf({ revokedMs, expiresMs = Number.POSITIVE_INFINITY }: TokenRecord): string {
  if (revokedMs !== undefined) return 'revoked';
  return expiresMs <= Date.now() ? 'expired' : 'good';
}

const COLUMNS: Column<TokenRecord>[] = [
  { title: 'ID', cell: ({ id }) => id },
  { title: 'STATE', cell: stateOf },
  { title: 'ROLE', cell: ({ role }) => role },
  { title: 'NAME', cell: ({ name }) => name },
  { title: 'GROUPS/LABELS', cell: ({ groups, labels }) => [...groups, ...labels].join() || '-' },
  { title: 'KEY', cell: ({ keyId }) => keyId },
  { title: 'ISSUED', cell: ({ issuedMs }) => timeOf(issuedMs) },
  { title: 'BY', cell: ({ issuer }) => issuer },
  { title: 'EXPIRES', cell: expiryOf },
];

async function listTokens(client: HeddleClient, { json }: Flags) {
  const { tokens, keyIds } = await client.tokens.list();
  if (json) return printJson({ tokens: tokens.map((record) => ({ ...record, state: stateOf(record) })), keyIds });
  printLines(tokens.length > 0 ? table(COLUMNS, tokens) : ['No token has been issued.']);
  const older = keyIds.slice(0, -1);
  print(`Key ${keyIds.at(-1)} signs.${older.length > 0 ? ` Not yet retired: key ${older.join(', ')}.` : ''}`);
}

async function revoke({ tokens }: HeddleClient, { json }: Flags, given: string) {
  const record = await tokens.revoke({ id: given.includes('.') ? idIn(given) : given.toLowerCase() });
  if (json) printJson(record);
  else print(`Revoked ${described(record)}.`);
}

function idIn(token: string): string {
  let id: unknown;
  try {
    id = claimsOf(token).id;
  } catch {
    throw new HeddleError({ code: 'UNKNOWN_TOKEN', id: token.slice(0, 16) });
  }
  if (typeof id !== 'string') throw new HeddleError({ code: 'TOKEN_NOT_REVOCABLE' });
  return id;
}

async function rotate(client: HeddleClient, { json }: Flags) {
  const change = await client.tokens.rotateKey();
  followRotation(process.env, client.address);
  if (json) return printJson(change);
  print(
    `Key ${change.keyId} signs from now on. Connected nodes, admin.token and node.token have it.`,
    ...affected('Still under an older key', change),
    'All that the older keys signed stays good until `heddle token retire`.',
  );
  if (change.token) print('Your own token, under the new key:', change.token);
  else if (process.env.HEDDLE_TOKEN)
    print('HEDDLE_TOKEN has an older key. Set it again, from admin.token or `heddle env`.');
}

async function retire({ tokens }: HeddleClient, { force, json }: Flags) {
  const change = await tokens.retireKeys({ force });
  if (json) printJson(change);
  else
    print(
      `Retired key ${change.retiredKeyIds.join(', ')}. Only key ${change.keyId} is good.`,
      ...affected('Ended', change),
    );
}

function affected(heading: string, { applicationIds, nodes, tokens }: KeyChange): string[] {
  const kinds = { application: applicationIds, node: nodes, token: tokens.map(({ id, name }) => `${id} for ${name}`) };
  return Object.entries(kinds).flatMap(([noun, names]) =>
    names.length > 0 ? `${heading}: ${counted(names.length, noun)} (${listed(names)}).` : [],
  );
}
