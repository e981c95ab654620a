import { Option } from 'commander';
import { withoutPort } from '../../lib/ids.ts';
import { NodeState } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { chosenAction, parse, stateList, typed } from '../arguments.ts';
import { speaksAsYarn } from '../failure.ts';
import { onTerminal, print, printJson, printLines, say } from '../output.ts';
import { printListing } from '../reports/listing.ts';
import { directories, NODES, type Node, nodeDetails, nodeJson, nodeReport, standingOf } from '../reports/node.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  list?: boolean;
  all?: boolean;
  states?: NodeState[];
  showDetails?: boolean;
  status?: string;
}

export async function run(args: string[]): Promise<undefined> {
  const filter = (flag: string, about: string) => new Option(flag, about).conflicts('status');
  const states = typed(stateList(Object.values(NodeState)));
  const command = clientCommand('node', 'Lists or inspects nodes.', 'heddle node -list -all')
    .option('--list', 'list the running nodes')
    .addOption(filter('--all', 'list nodes in any state').conflicts('states'))
    .addOption(filter('--states <a,b>', 'list those in these states').argParser(states))
    .addOption(filter('--showDetails', 'say more of each'))
    .option('--status <node>', 'report on one, by its name or its host:port');
  const { flags } = parse<Flags>(command, args);
  if (!chosenAction(command, ['list', 'status'])) return;
  const reports = await withClient(flags, (client) => client.cluster.listNodes());
  const nodes = reports.nodes.map(nodeJson).sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
  if (flags.status === undefined) showList(nodes, flags);
  else showStatus(nodes, flags.status, flags);
}

function showList(known: readonly Node[], { all, states, showDetails, json }: Flags): void {
  const nodes = known.filter(({ state }) => all || (states ?? ['RUNNING']).includes(state));
  printListing({ ...NODES, ...(showDetails && { details: nodeDetails }) }, nodes, { json });
  if (json) return;
  // An unhealthy node drops out of the usual list just when one wants to know why.
  for (const node of states ? nodes : known) {
    for (const trouble of [...node.reasons.map(({ message }) => message), ...standingOf(node)])
      say(trouble.startsWith(`${node.id} `) ? trouble : `${node.id}: ${trouble}`);
  }
  const hidden = known.length - nodes.length;
  if (hidden > 0 && !states) say(`Not running, and so not listed: ${hidden}. \`-all\` lists every node.`);
}

function showStatus(nodes: readonly Node[], name: string, { json }: Flags): void {
  const node = nodes.find(({ address }) => address === name) ?? nodes.find(({ id }) => id === withoutPort(name));
  if (!node) {
    const error = new HeddleError({ code: 'NO_SUCH_NODE', node: name, known: nodes.map(({ id }) => id) });
    if (!speaksAsYarn({ json })) throw error;
    // `yarn` ends with 0 here, and scripts look for this line.
    print(`Could not find the node report for node id : ${printable(name)}`);
    say(`heddle: ${error.message}`);
    return;
  }
  if (json) printJson(node);
  else printLines(nodeReport(node));
  if (json) return;
  // Piped, the report has only Hadoop's fields.
  for (const [title, list] of onTerminal() ? [] : Object.entries(directories(node))) say(`${title}: ${list}`);
  for (const line of standingOf(node)) say(`${node.id}: ${line}`);
}
