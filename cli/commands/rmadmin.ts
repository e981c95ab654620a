import type { HeddleClient } from '../../client/client.ts';
import { integer, list, type ValueType } from '../../lib/config/key.ts';
import { labelAssignments, labelList } from '../../lib/labels.ts';
import type { NodeLabel } from '../../lib/protocol/messages.ts';
import { explain, HeddleError, reasonOf } from '../../lib/reasons/reasons.ts';
import { flagOfActions, showWarnings, withStrictnessLast } from '../admin/flags.ts';
import { showGroups } from '../admin/groups.ts';
import { resetNode, resizeNode, resizeOf } from '../admin/node-resource.ts';
import { type RefreshNodesFlags, refreshNodes } from '../admin/refresh-nodes.ts';
import { checkHealth, showAllServiceStates, showServiceState } from '../admin/service-state.ts';
import { chosenAction, parse, refuseLacking, typed } from '../arguments.ts';
import { REFUSED } from '../failure.ts';
import { keyWarnings } from '../local/key-warnings.ts';
import { say } from '../output.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const ACTIONS = [
  'refreshQueues',
  'refreshNodes',
  'refreshAdminAcls',
  'refreshClusterMaxPriority',
  'updateNodeResource',
  'resetNodeResource',
  'addToClusterNodeLabels',
  'removeFromClusterNodeLabels',
  'replaceLabelsOnNode',
  'getServiceState',
  'getAllServiceState',
  'checkHealth',
  'getGroups',
] as const;

const LACKING = {
  'dynamic-resources.xml (-updateNodeResource sets a size that lasts)': ['refreshNodesResources'],
  'lists of who may call each protocol (a token carries its role)': ['refreshServiceAcl'],
  'mapping of users to groups (a token carries its own)': ['refreshUserToGroupsMappings'],
  "proxy users (an admin's token may submit as anyone)": ['refreshSuperUserGroupsConfiguration'],
  'manual failover (etcd elects the active ResourceManager; stop that one and a standby takes over)': [
    'transitionToActive',
    'transitionToStandby',
    'failover',
    'forcemanual',
    'forceactive',
    'forcefence',
  ],
  "label store apart from the ResourceManager's (heddle.node-labels declares labels while it is down)": [
    'directlyAccessNodeLabelStore',
  ],
  federation: ['subClusterId'],
};

interface Flags extends SessionFlags, RefreshNodesFlags {
  refreshNodes?: boolean;
  server?: boolean;
  addToClusterNodeLabels?: NodeLabel[];
  removeFromClusterNodeLabels?: string[];
  replaceLabelsOnNode?: Record<string, string>;
  failOnUnknownNodes?: boolean;
  getServiceState?: string;
  getAllServiceState?: boolean;
  checkHealth?: string;
  getGroups?: string[] | true;
  refreshAdminAcls?: boolean;
  refreshClusterMaxPriority?: boolean;
  updateNodeResource?: string[];
  resetNodeResource?: string;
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

export async function run(args: string[]): Promise<number | undefined> {
  const example = 'heddle rmadmin -addToClusterNodeLabels "X,Y(exclusive=false)"';
  const strictness = flagOfActions(
    '--failOnUnknownNodes',
    'refuse to label a node that has never registered',
    ['replaceLabelsOnNode'],
    ACTIONS,
  );
  const ofRefresh = (flag: string, about: string) => flagOfActions(flag, about, ['refreshNodes'], ACTIONS);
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
    .option('--refreshAdminAcls', 'have it read yarn.admin.acl again')
    .option('--refreshClusterMaxPriority', 'have it read yarn.cluster.max-application-priority again')
    .option(
      '--updateNodeResource <words...>',
      'NODE MB VCORES [MS], or NODE memory-mb=4Gi,gpu=1 [MS]; after MS, what does not fit is preempted',
    )
    .option('--resetNodeResource <node>', 'go back to the size that the node offers')
    .option('--addToClusterNodeLabels <labels>', 'such as "X,Y(exclusive=false)"', someOf(labelList))
    .option('--removeFromClusterNodeLabels <a,b>', 'their nodes join the default partition', someOf(list))
    .option('--replaceLabelsOnNode <entries>', 'such as "n1=X n2=Y n3="', someOf(labelAssignments))
    .addOption(strictness)
    .option('--getServiceState <id>', 'say whether this ResourceManager is active or a standby')
    .option('--getAllServiceState', 'say so of each')
    .option('--checkHealth <id>', 'succeed if this ResourceManager answers, as active or standby')
    .option('--getGroups [user...]', 'print the groups in your token');
  refuseLacking(command, LACKING);
  const { flags } = parse<Flags>(command, withStrictnessLast(args));
  const action = chosenAction(command, ACTIONS);
  if (!action) return;
  if ((flags.client || flags.server) && flags.graceful === undefined)
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail: '-client and -server need -g' });
  try {
    return await perform(flags);
  } catch (error) {
    // Scripts know a failure of `yarn rmadmin` by this prefix.
    say(`${action}: ${reasonOf(error).message}`);
    return REFUSED;
  }
}

async function perform(flags: Flags): Promise<undefined> {
  if (flags.getServiceState !== undefined) return showServiceState(flags, flags.getServiceState);
  if (flags.checkHealth !== undefined) return checkHealth(flags, flags.checkHealth);
  if (flags.getAllServiceState) return showAllServiceStates(flags);
  if (flags.getGroups) return showGroups(flags, flags.getGroups === true ? [] : flags.getGroups);
  return showWarnings(flags, await withClient(flags, (client) => apply(client, flags)));
}

/** Resolves to the warnings. */
async function apply(client: HeddleClient, flags: Flags): Promise<string[]> {
  const { addToClusterNodeLabels: added, removeFromClusterNodeLabels: removed, replaceLabelsOnNode: labels } = flags;
  if (flags.refreshNodes) return refreshNodes(client, flags);
  if (labels) return relabel(client, labels, flags.failOnUnknownNodes ?? false);
  if (flags.updateNodeResource) return resizeNode(client, resizeOf(flags.updateNodeResource));
  if (flags.resetNodeResource !== undefined) return resetNode(client, flags.resetNodeResource);
  if (flags.refreshClusterMaxPriority) await client.admin.refreshMaximumPriority();
  else if (flags.refreshAdminAcls) await client.admin.refreshAdminAcls();
  else if (added) await client.admin.addLabels({ labels: added });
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
