import { Option } from 'commander';
import { withoutPort } from '../../lib/ids.ts';
import {
  NodeDescription,
  type NodeDirectory,
  type NodeReport,
  NodeState,
  type Utilization,
} from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { counted, listed, printable } from '../../lib/reasons/wording.ts';
import { formatResource, NOTHING } from '../../lib/resources.ts';
import { directoryState } from '../../lib/storage/storage.ts';
import { chosenAction, parse, stateList, typed } from '../arguments.ts';
import { speaksAsYarn } from '../failure.ts';
import {
  type Column,
  type HadoopColumn,
  hadoopTable,
  onTerminal,
  print,
  printJson,
  printLines,
  report,
  say,
  table,
} from '../output.ts';
import { namedUse, USE_COLUMNS } from '../reports/amounts.ts';
import { healthDate } from '../reports/dates.ts';
import { faultWords } from '../reports/faults.ts';
import { describeDirectory } from '../reports/storage.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  list?: boolean;
  all?: boolean;
  states?: NodeState[];
  showDetails?: boolean;
  status?: string;
}

/** A node as `--json` shows it. */
function flattened({ description = NodeDescription.create(), used = NOTHING, ...rest }: NodeReport) {
  const { label: requestedLabel, resource = NOTHING, ...described } = description;
  return { id: description.name, ...described, requestedLabel, resource, used, ...rest };
}

type Node = ReturnType<typeof flattened>;

const HADOOP_COLUMNS: HadoopColumn<Node>[] = [
  { title: 'Node-Id', width: 16, cell: ({ id }) => id },
  { title: 'Node-State', width: 15, cell: ({ state }) => state },
  { title: 'Node-Http-Address', width: 17, cell: ({ httpAddress }) => httpAddress || 'N/A' },
  { title: 'Number-of-Running-Containers', width: 28, cell: ({ containers }) => containers },
];

const TERMINAL_COLUMNS: Column<Node>[] = [
  { title: 'NODE', cell: ({ id }) => id },
  { title: 'STATE', cell: ({ state, setAside }) => (setAside ? `${state} (set aside)` : state) },
  { title: 'LABEL', cell: ({ partition }) => partition || '-' },
  { title: 'CONTAINERS', cell: ({ containers }) => containers },
  { title: 'DISKS', cell: ({ localDirectories }) => localDirectories.map(diskCell).join(',') },
  ...USE_COLUMNS,
  { title: 'ATTRIBUTES', cell: attributesOf },
];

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
  const nodes = reports.nodes.map(flattened).sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
  if (flags.status === undefined) showList(nodes, flags);
  else showStatus(nodes, flags.status, flags);
}

function showList(known: readonly Node[], { all, states, showDetails, json }: Flags): void {
  const nodes = known.filter(({ state }) => all || (states ?? ['RUNNING']).includes(state));
  if (json) {
    printJson(nodes);
    return;
  }
  if (!onTerminal()) print(`Total Nodes:${nodes.length}`);
  const [titles = '', ...rows] = onTerminal() ? table(TERMINAL_COLUMNS, nodes) : hadoopTable(HADOOP_COLUMNS, nodes);
  printLines([titles, ...nodes.flatMap((node, at) => [rows[at] ?? '', ...(showDetails ? details(node) : [])])]);
  // An unhealthy node drops out of the usual list just when one wants to know why.
  for (const node of states ? nodes : known) {
    for (const trouble of [...node.reasons.map(({ message }) => message), ...standingOf(node)])
      say(trouble.startsWith(`${node.id} `) ? trouble : `${node.id}: ${trouble}`);
  }
  const hidden = known.length - nodes.length;
  if (hidden > 0 && !states) say(`Not running, and so not listed: ${hidden}. \`-all\` lists every node.`);
}

/** The checkers' own words come first, as in Hadoop. */
function healthReportOf({ healthReport, reasons }: Node): string {
  const others = reasons.filter(({ code }) => code !== 'NODE_UNHEALTHY').map(({ message }) => message);
  return [healthReport, ...others].filter(Boolean).join('\n');
}

/** What Hadoop's reports have no field for. */
function standingOf({ faults, blamedBy }: Node): string[] {
  const lines: string[] = [];
  if (faults.length > 0) lines.push(`Injected faults: ${faults.map(faultWords).join(', ')}.`);
  if (blamedBy.length > 0) lines.push(`Blamed by ${counted(blamedBy.length, 'job')}: ${listed(blamedBy)}.`);
  return lines;
}

function details(node: Node): string[] {
  const [, ...fields] = report('', {
    'Configured Resources': formatResource(node.resource),
    'Allocated Resources': formatResource(node.used),
    ...utilizationFields(node),
    'Node-Labels': node.partition,
    ...(onTerminal() && directories(node)),
  });
  return ['Detailed Node Information :', ...fields];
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

function nodeReport(node: Node): string[] {
  return report('Node Report', {
    'Node-Id': node.id,
    Rack: node.rack,
    'Node-State': node.state,
    'Node-Http-Address': node.httpAddress || 'N/A',
    'Last-Health-Update': healthDate(node.lastHeardMs),
    'Health-Report': healthReportOf(node),
    Containers: node.containers,
    'Memory-Used': `${node.used.memoryMb}MB`,
    'Memory-Capacity': `${node.resource.memoryMb}MB`,
    'CPU-Used': `${node.used.vcores} vcores`,
    'CPU-Capacity': `${node.resource.vcores} vcores`,
    'Node-Labels': node.partition,
    'Node Attributes': attributesOf(node),
    ...utilizationFields(node),
    ...(onTerminal() && { 'Other Resources': namedUse(node.used, node.resource), ...directories(node) }),
  });
}

function utilizationFields({ utilization }: Node): Record<string, string> {
  const shown = (use: Utilization | undefined) =>
    use ? `PMem:${use.physicalMemoryMb} MB, VMem:${use.virtualMemoryMb} MB, VCores:${use.vcores.toFixed(2)}` : '';
  return {
    'Resource Utilization by Node': shown(utilization?.machine),
    'Resource Utilization by Containers': shown(utilization?.containers),
  };
}

function directories({ localDirectories, logDirectories }: Node): Record<string, string> {
  const shown = (list: NodeDirectory[]) => list.map(describeDirectory).join(', ');
  return { 'Local Directories': shown(localDirectories), 'Log Directories': shown(logDirectories) };
}

function diskCell(directory: NodeDirectory): string {
  return directory.problem ? `${directory.type}(${directoryState(directory)})` : directory.type;
}

function attributesOf({ attributes }: Node): string {
  return Object.entries(attributes)
    .map(([name, value]) => `${name}=${value}`)
    .join(',');
}
