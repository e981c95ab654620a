import { Option } from 'commander';
import type { HeddleClient } from '../../client/client.ts';
import { isLoopback, parseAddress } from '../../lib/address.ts';
import { list } from '../../lib/config/key.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { splitTarget } from '../../lib/tls/target.ts';
import { givenSettings, parse, typed } from '../arguments.ts';
import { print, printJson, say } from '../output.ts';
import { clientCommand, configurationOf, type SessionFlags, withClient } from '../session.ts';
import { printExports, webInHome } from '../shell-exports.ts';

interface Flags extends SessionFlags {
  node?: string;
  label?: string;
  user?: string;
  groups?: string[];
}

export function run(args: string[]): Promise<undefined> {
  const definition = clientCommand(
    'join',
    'Issue a token, and print what to paste on another machine: to make it a node, or to reach the cluster as a user.',
    'heddle join --node worker1 --label gpu',
  )
    .option('--node <name>', 'the only name that may join with it (default: any)')
    .option('--label <label>', "the node's partition")
    .addOption(new Option('--user <name>', "print a user's exports instead").conflicts(['node', 'label']))
    .addOption(new Option('--groups <names>', "the user's groups, with commas between").argParser(typed(list)));
  const { flags } = parse<Flags>(definition, args);
  if (flags.groups && flags.user === undefined)
    throw new HeddleError({ code: 'BAD_USAGE', command: definition.name(), detail: '--groups goes with --user.' });
  return withClient(flags, async (client) => {
    const { address, pin } = splitTarget(client.address.split(',')[0] ?? '');
    const isLocal = isLoopback(parseAddress(address)?.host ?? '');
    if (flags.user === undefined) await admitNode(client, flags, !pin && !isLocal);
    else await admitUser(client, flags.user, flags);
    if (isLocal) say(explain({ code: 'JOIN_IS_LOCAL', address }).message);
    return undefined;
  });
}

async function admitNode(client: HeddleClient, { node, label, json }: Flags, isPlaintext: boolean): Promise<void> {
  const { token, record } = await client.tokens.issue({
    role: 'node',
    name: node ?? '*',
    labels: label ? [label] : [],
  });
  const settings = givenSettings({
    [nodeManagerKeys.name.name]: node,
    [nodeManagerKeys.label.name]: label,
    [tlsKeys.allowsPlaintext.name]: isPlaintext || undefined,
  });
  const definitions = Object.entries(settings).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
  const words = ['heddle', 'nodemanager', '--join', client.address, ...definitions];
  const command = `HEDDLE_TOKEN=${shellWord(token)} ${words.map(shellWord).join(' ')}`;
  if (json) return printJson({ command, address: client.address, token, tokenId: record?.id });
  say(`Run this on ${node ?? 'each machine'}. It holds the token ${record?.id}, so keep it private.`);
  print(command);
}

async function admitUser(client: HeddleClient, name: string, flags: Flags): Promise<void> {
  const { address } = client;
  const { token, record } = await client.tokens.issue({ role: 'user', name, groups: flags.groups ?? [] });
  if (!flags.json) say(`Give these to ${name}. They hold the token ${record?.id}, so keep them private.`);
  printExports({ address, token }, { sites: webInHome(address, configurationOf(flags))?.sites ?? [] }, flags.json);
}
