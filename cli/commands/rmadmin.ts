import { Option } from 'commander';
import type { HeddleClient } from '../../client/client.ts';
import { integer, list, type ValueType } from '../../lib/config/key.ts';
import { labelAssignments, labelList } from '../../lib/labels.ts';
import type { NodeLabel } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { type RefreshNodesFlags, refreshNodes } from '../admin/refresh-nodes.ts';
import { showAllServiceStates, showServiceState } from '../admin/service-state.ts';
import { chosenAction, parse, typed } from '../arguments.ts';
import { keyWarnings } from '../local/key-warnings.ts';
import { printJson, say } from '../output.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const ACTIONS = [
  'refreshQueues',
  'refreshNodes',
  'addToClusterNodeLabels',
  'removeFromClusterNodeLabels',
  'replaceLabelsOnNode',
  'getServiceState',
  'getAllServiceState',
] as const;

interface Flags extends SessionFlags, RefreshNodesFlags {
  refreshNodes?: boolean;
  server?: boolean;
  addToClusterNodeLabels?: NodeLabel[];
  removeFromClusterNodeLabels?: string[];
  replaceLabelsOnNode?: Record<string, string>;
  failOnUnknownNodes?: boolean;
  getServiceState?: string;
  getAllServiceState?: boolean;
}

/** An empty value is more likely an unset shell variable than a wish to change nothing. */
function someOf<T extends object>(type: ValueType<T>): (text: string) => T {
  return typed({
    expected: type.expected,
    parse(text) {
      const value = type.parse(text);
      return value && Object.keys(value).length > 0 ? value : undefined;
    },
  });
}

export async function run(args: string[]): Promise<undefined> {
  const example = 'heddle rmadmin -addToClusterNodeLabels "X,Y(exclusive=false)"';
  const strictness = new Option('--failOnUnknownNodes', 'refuse to label a node that has never registered');
  const ofRefresh = (flag: string, about: string) =>
    new Option(flag, about).conflicts(ACTIONS.filter((action) => action !== 'refreshNodes'));
  const command = clientCommand('rmadmin', 'Changes queues, nodes and labels, whole or not at all.', example)
    .option('--refreshQueues', "have the ResourceManager read its queues' configuration again")
    .option(
      '--refreshNodes',
      'have it read the include and exclude files again, and decommission the nodes that they bar',
    )
    .addOption(
      ofRefresh('-g, --graceful [seconds]', 'let their work finish first; -1 waits for ever').argParser(
        typed(integer(-1)),
      ),
    )
    .addOption(ofRefresh('--client', 'with -g: wait until they have left').conflicts('server'))
    .addOption(ofRefresh('--server', 'with -g: return at once, which is the default'))
    .option('--addToClusterNodeLabels <labels>', 'such as "X,Y(exclusive=false)"', someOf(labelList))
    .option('--removeFromClusterNodeLabels <a,b>', 'their nodes join the default partition', someOf(list))
    .option('--replaceLabelsOnNode <entries>', 'such as "n1=X n2=Y n3="', someOf(labelAssignments))
    .option('--getServiceState <id>', 'say whether this ResourceManager is active or a standby')
    .option('--getAllServiceState', 'say so of each')
    .addOption(strictness.conflicts(ACTIONS.filter((action) => action !== 'replaceLabelsOnNode')));
  const { flags } = parse<Flags>(command, withStrictnessLast(args));
  if (!chosenAction(command, ACTIONS)) return;
  if ((flags.client || flags.server) && flags.graceful === undefined)
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail: '-client and -server need -g' });
  if (flags.getServiceState !== undefined) return showServiceState(flags, flags.getServiceState);
  if (flags.getAllServiceState) return showAllServiceStates(flags);
  const warnings = await withClient(flags, (client) => apply(client, flags));
  if (flags.json) printJson({ warnings });
  else for (const warning of warnings) say(`warning: ${warning}`);
}

/** `yarn` takes this flag between -replaceLabelsOnNode and its value, too. */
function withStrictnessLast(args: readonly string[]): string[] {
  const isStrictness = (arg: string) => /^--?failOnUnknownNodes$/.test(arg);
  return [...args.filter((arg) => !isStrictness(arg)), ...args.filter(isStrictness)];
}

/** Resolves to the warnings. */
async function apply(client: HeddleClient, flags: Flags): Promise<string[]> {
  const { addToClusterNodeLabels: added, removeFromClusterNodeLabels: removed, replaceLabelsOnNode: labels } = flags;
  if (flags.refreshNodes) return refreshNodes(client, flags);
  if (labels) return relabel(client, labels, flags.failOnUnknownNodes ?? false);
  if (added) await client.admin.addLabels({ labels: added });
  else if (removed) await client.admin.removeLabels({ names: removed });
  else return refresh(client);
  return [];
}

async function relabel(client: HeddleClient, labels: Record<string, string>, failOnUnknownNodes: boolean) {
  const { nodes } = await client.cluster.listNodes();
  await client.admin.replaceLabelsOnNodes({ labels, failOnUnknownNodes });
  const known = nodes.flatMap(({ description }) => description?.name ?? []);
  return Object.keys(labels)
    .filter((node) => !known.includes(node))
    .map((node) => explain({ code: 'LABEL_AWAITS_NODE', node, known }).message);
}

async function refresh(client: HeddleClient): Promise<string[]> {
  const { warnings } = await client.admin.refreshQueues().catch((error) => {
    // If the call was cut off, the refresh may have applied.
    if (!(error instanceof HeddleError) || error.reason.retryable) throw error;
    throw new HeddleError({ code: 'QUEUES_UNCHANGED', detail: error.message });
  });
  return [...new Set([...warnings, ...keyWarnings(client.address), ...(await labelWarnings(client))])];
}

/** `up` adds the labels that queues list, but a refresh does not. */
async function labelWarnings({ cluster }: HeddleClient): Promise<string[]> {
  const [{ labels }, { queues }] = await Promise.all([cluster.getCluster(), cluster.listQueues()]);
  const known = ['*', ...labels.map(({ name }) => name)];
  return queues
    .flatMap(({ accessibleLabels }) => accessibleLabels.filter((label) => !known.includes(label)))
    .map((label) => explain({ code: 'LISTED_LABEL_MISSING', label }).message);
}
