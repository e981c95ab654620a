import type { HeddleClient } from '../../client/client.ts';
import { hadoopDate } from '../../lib/hadoop-date.ts';
import { parseContainerId, parseTaskAttemptId } from '../../lib/ids.ts';
import type { ContainerReport } from '../../lib/protocol/messages.ts';
import { chosenAction, parse } from '../arguments.ts';
import { containersIn, type Scope, scopeOf } from '../containers.ts';
import {
  type Column,
  type HadoopColumn,
  hadoopTable,
  onTerminal,
  printJson,
  printLines,
  report,
  table,
} from '../output.ts';
import { describeChoice } from '../reports/storage.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  list?: string;
  status?: string;
}

const HADOOP_COLUMNS: HadoopColumn<ContainerReport>[] = [
  { title: 'Container-Id', width: 30, cell: ({ id }) => id },
  { title: 'Start Time', width: 20, cell: ({ startedMs }) => hadoopDate(startedMs) },
  { title: 'Finish Time', width: 20, cell: ({ finishedMs }) => hadoopDate(finishedMs) },
  { title: 'State', width: 20, cell: ({ state }) => state },
  { title: 'Host', width: 20, cell: ({ node }) => node },
  { title: 'Node Http Address', width: 20, cell: () => 'N/A' },
  { title: 'LOG-URL', width: 35, cell: () => 'N/A' },
];

const TERMINAL_COLUMNS: Column<ContainerReport>[] = [
  { title: 'ID', cell: ({ id }) => id },
  { title: 'RUNS', cell: purposeOf },
  { title: 'NODE', cell: ({ node }) => node },
  { title: 'LABEL', cell: ({ partition }) => partition || '-' },
  { title: 'MB', cell: ({ resource }) => resource?.memoryMb ?? 0 },
  { title: 'STATE', cell: ({ state }) => state },
  { title: 'EXIT', cell: exitOf },
  {
    title: 'TIME',
    cell: ({ startedMs, finishedMs }) => (startedMs ? seconds((finishedMs || Date.now()) - startedMs) : '-'),
  },
];

export async function run(args: string[]): Promise<undefined> {
  const command = clientCommand(
    'container',
    'Lists or inspects containers.',
    'heddle container -list application_1700000000000_0001',
  )
    .option('--list <id>', "list an application's or an attempt's containers, finished ones included")
    .option('--status <container>', 'report on one');
  const { flags } = parse<Flags>(command, args);
  chosenAction(command, ['list', 'status']);
  const { list, status } = flags;
  if (list !== undefined) {
    const scope = scopeOf(list);
    await withClient(flags, (client) => showList(client, scope, flags));
  } else if (status !== undefined) {
    parseContainerId(status);
    await withClient(flags, (client) => showStatus(client, status, flags));
  }
}

async function showList(client: HeddleClient, scope: Scope, flags: Flags): Promise<void> {
  const containers = await containersIn(client, scope);
  if (flags.json) printJson(containers.map(containerJson));
  else if (onTerminal()) printLines(table(TERMINAL_COLUMNS, containers));
  else printLines([`Total number of containers :${containers.length}`, ...hadoopTable(HADOOP_COLUMNS, containers)]);
}

async function showStatus(client: HeddleClient, containerId: string, flags: Flags): Promise<void> {
  const container = await client.applications.getContainer({ containerId });
  if (flags.json) return printJson(containerJson(container));
  const fields = {
    'Container-Id': container.id,
    'Start-Time': container.startedMs,
    'Finish-Time': container.finishedMs,
    State: container.state,
    'Execution-Type': 'GUARANTEED',
    'LOG-URL': 'N/A',
    Host: container.node,
    NodeHttpAddress: 'N/A',
    ExposedPorts: 'N/A',
    Diagnostics: container.diagnostics,
  };
  const more = {
    Runs: purposeOf(container),
    'Exit-Status': exitOf(container),
    'Work-Directory': container.workDirectory,
    'Log-Directory': container.logDirectory,
  };
  const { localStorage, logStorage } = container;
  const storage = { 'Local-Storage': describeChoice(localStorage), 'Log-Storage': describeChoice(logStorage) };
  // Piped, the report is Hadoop's, unless the container asked for what Hadoop does not have.
  const showsStorage = onTerminal() || localStorage?.asked || logStorage?.asked;
  printLines(report('Container Report', { ...fields, ...(onTerminal() && more), ...(showsStorage && storage) }));
}

function containerJson(container: ContainerReport) {
  const { task = null, attempt = null } = parseTaskAttemptId(container.tag) ?? {};
  return { ...container, task, taskAttempt: attempt };
}

function purposeOf({ isAppMaster, tag }: ContainerReport): string {
  if (isAppMaster) return 'AppMaster';
  const parts = parseTaskAttemptId(tag);
  if (!parts) return tag || '-';
  return parts.attempt > 0 ? `task ${parts.task}, attempt ${parts.attempt + 1}` : `task ${parts.task}`;
}

function exitOf({ state, exitStatus }: ContainerReport): number | string {
  return state === 'COMPLETE' ? exitStatus : '-';
}

const seconds = (durationMs: number): string => `${(Math.max(0, durationMs) / 1000).toFixed(1)} s`;
