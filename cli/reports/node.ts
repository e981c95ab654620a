// A node as JSON, as a row of a list, and as Hadoop's report.
import { NodeDescription, type NodeDirectory, type NodeReport, type Utilization } from '../../lib/protocol/messages.ts';
import { counted, listed } from '../../lib/reasons/wording.ts';
import { formatResource, NOTHING } from '../../lib/resources.ts';
import { directoryState } from '../../lib/storage/storage.ts';
import { onTerminal, report } from '../output.ts';
import { namedUse, USE_COLUMNS } from './amounts.ts';
import { healthDate } from './dates.ts';
import { faultWords } from './faults.ts';
import type { Listing } from './listing.ts';
import { describeDirectory } from './storage.ts';

export function nodeJson({ description = NodeDescription.create(), used = NOTHING, ...rest }: NodeReport) {
  const { label: requestedLabel, resource = NOTHING, ...described } = description;
  return { id: description.name, ...described, requestedLabel, resource, used, ...rest };
}

export type Node = ReturnType<typeof nodeJson>;

export const NODES: Listing<Node> = {
  total: 'Total Nodes',
  hadoopColumns: [
    { title: 'Node-Id', width: 16, cell: ({ id }) => id },
    { title: 'Node-State', width: 15, cell: ({ state }) => state },
    { title: 'Node-Http-Address', width: 17, cell: ({ httpAddress }) => httpAddress || 'N/A' },
    { title: 'Number-of-Running-Containers', width: 28, cell: ({ containers }) => containers },
  ],
  terminalColumns: [
    { title: 'NODE', cell: ({ id }) => id },
    { title: 'STATE', cell: ({ state, setAside }) => (setAside ? `${state} (set aside)` : state) },
    { title: 'LABEL', cell: ({ partition }) => partition || '-' },
    { title: 'CONTAINERS', cell: ({ containers }) => containers },
    { title: 'DISKS', cell: ({ localDirectories }) => localDirectories.map(diskCell).join(',') },
    ...USE_COLUMNS,
    { title: 'ATTRIBUTES', cell: attributesOf },
  ],
};

/** The checkers' own words come first, as in Hadoop. */
function healthReportOf({ healthReport, reasons }: Node): string {
  const others = reasons.filter(({ code }) => code !== 'NODE_UNHEALTHY').map(({ message }) => message);
  return [healthReport, ...others].filter(Boolean).join('\n');
}

/** What Hadoop's reports have no field for. */
export function standingOf({ faults, blamedBy }: Node): string[] {
  const lines: string[] = [];
  if (faults.length > 0) lines.push(`Injected faults: ${faults.map(faultWords).join(', ')}.`);
  if (blamedBy.length > 0) lines.push(`Blamed by ${counted(blamedBy.length, 'job')}: ${listed(blamedBy)}.`);
  return lines;
}

export function nodeDetails(node: Node): string[] {
  const [, ...fields] = report('', {
    'Configured Resources': formatResource(node.resource),
    'Allocated Resources': formatResource(node.used),
    ...utilizationFields(node),
    'Node-Labels': node.partition,
    ...(onTerminal() && directories(node)),
  });
  return ['Detailed Node Information :', ...fields];
}

export function nodeReport(node: Node): string[] {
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

export function directories({ localDirectories, logDirectories }: Node): Record<string, string> {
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
