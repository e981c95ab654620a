import { Option } from 'commander';
import type { HeddleClient } from '../../client/client.ts';
import { isLoopback, parseAddress } from '../../lib/address.ts';
import { ANY } from '../../lib/auth/tokens.ts';
import { list } from '../../lib/config/key.ts';
import { nodeManagerKeys, resourceTypeKey } from '../../lib/config/keys/nodemanager.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { suggestion } from '../../lib/reasons/wording.ts';
import { MEMORY, VCORES } from '../../lib/resources.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { splitTarget } from '../../lib/tls/target.ts';
import { expiresOption } from '../admin/lifetime.ts';
import { givenSettings, parse, typed } from '../arguments.ts';
import { print, printJson, say } from '../output.ts';
import { clientCommand, configurationOf, type SessionFlags, withClient } from '../session.ts';
import { type Amounts, resourceList } from '../shell/resource-list.ts';
import { printExports, webInHome } from '../shell-exports.ts';

interface Flags extends SessionFlags {
  node?: string;
  label?: string;
  resources?: Amounts;
  expires?: number;
  user?: string;
  groups?: string[];
}

export function run(args: string[]): Promise<undefined> {
  const definition = clientCommand(
    'join',
    'Issue a token, and print what to paste on another machine: to make it a node, or to reach the cluster as a user.',
    'heddle join --node gpubox --label gpu --resources gpu=2',
  )
    .option('--node <name>', `the node's name; with '${ANY}', any number of machines may join, under their host names`)
    .option(
      '--label <label>',
      "the node's partition, which is added if the cluster lacks it",
      typed(nodeManagerKeys.label.type),
    )
    .option(
      '--resources <list>',
      'what it offers, such as memory-mb=32Gi,vcores=16,gpu=2 (default: 80% of its memory, and its cores)',
      typed(resourceList),
    )
    .addOption(new Option('--user <name>', "print a user's exports instead").conflicts(['node', 'label', 'resources']))
    .addOption(new Option('--groups <names>', "the user's groups, with commas between").argParser(typed(list)))
    .addOption(expiresOption());
  const { flags } = parse<Flags>(definition, args);
  const misuse = (detail: string) => new HeddleError({ code: 'BAD_USAGE', command: definition.name(), detail });
  if (flags.groups && flags.user === undefined) throw misuse('--groups goes with --user.');
  if ((flags.node ?? flags.user) === undefined)
    throw misuse('Give --node NAME to add a machine, or --user NAME to add a person.');
  return withClient(flags, async (client) => {
    const { address, pin } = splitTarget(client.address.split(',')[0] ?? '');
    const isLocal = isLoopback(parseAddress(address)?.host ?? '');
    if (flags.user === undefined) await admitNode(client, flags, !pin && !isLocal);
    else await admitUser(client, flags.user, flags);
    if (isLocal) say(explain({ code: 'JOIN_IS_LOCAL', address }).message);
    return undefined;
  });
}

async function admitNode(client: HeddleClient, flags: Flags, isPlaintext: boolean): Promise<void> {
  const { node: name, label, resources = new Map(), expires: lifetimeMs, json } = flags;
  const { token, record } = await client.tokens.issue({ role: 'node', name, labels: label ? [label] : [], lifetimeMs });
  if (label) await addIfMissing(client, label);
  const node = name === ANY ? undefined : name;
  const settings = givenSettings({
    [nodeManagerKeys.name.name]: node,
    [nodeManagerKeys.label.name]: label,
    ...Object.fromEntries([...resources].map(([type, amount]) => [keyOf(type), amount])),
    [tlsKeys.allowsPlaintext.name]: isPlaintext || undefined,
  });
  const definitions = Object.entries(settings).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
  const words = ['heddle', 'nodemanager', '--join', client.address, ...definitions];
  const command = `HEDDLE_TOKEN=${shellWord(token)} ${words.map(shellWord).join(' ')}`;
  if (json) return printJson({ command, address: client.address, token, tokenId: record?.id });
  say(`Run this on ${node ?? 'each machine'}. It holds the token ${record?.id}, so keep it private.`);
  print(command);
}

function keyOf(type: string): string {
  if (type === MEMORY) return nodeManagerKeys.memoryMb.name;
  return type === VCORES ? nodeManagerKeys.vcores.name : resourceTypeKey(type).name;
}

/** A node that asks for a label that does not exist would take the default partition's work. */
async function addIfMissing({ cluster, admin }: HeddleClient, name: string): Promise<void> {
  const known = (await cluster.getCluster()).labels.map((label) => label.name);
  if (known.includes(name)) return;
  await admin.addLabels({ labels: [{ name, exclusive: true }] });
  say(`Added the label ${name}. It is exclusive: only jobs that ask for it run there.${suggestion(name, known)}`);
}

async function admitUser(client: HeddleClient, name: string, flags: Flags): Promise<void> {
  const { address } = client;
  const { token, record } = await client.tokens.issue({
    role: 'user',
    name,
    groups: flags.groups ?? [],
    lifetimeMs: flags.expires,
  });
  if (!flags.json) say(`Give these to ${name}. They hold the token ${record?.id}, so keep them private.`);
  printExports({ address, token }, { sites: webInHome(address, configurationOf(flags))?.sites ?? [] }, flags.json);
}
