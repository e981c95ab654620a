import type { HeddleClient } from '../../client/client.ts';
import { oneOf } from '../../lib/config/key.ts';
import { parseContainerId, parseTaskAttemptId } from '../../lib/ids.ts';
import type { ContainerReport } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { quoted, suggestion } from '../../lib/reasons/wording.ts';
import { hadoopDate } from '../../lib/text/hadoop-date.ts';
import { siteOf } from '../../lib/tls/target.ts';
import { chosenAction, parse, refuseLacking } from '../arguments.ts';
import { notInHistory, withYarnLine } from '../failure.ts';
import { containersIn, scopeOf } from '../lookup/containers.ts';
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
import { elapsed } from '../reports/dates.ts';
import { describeChoice } from '../reports/storage.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

interface Flags extends SessionFlags {
  list?: string;
  status?: string;
  signal?: string;
}

type LinkedContainer = ContainerReport & { nodeHttpAddress: string | null; logUrl: string | null };

const signalCommand = oneOf('OUTPUT_THREAD_DUMP', 'GRACEFUL_SHUTDOWN', 'FORCEFUL_SHUTDOWN');

const HADOOP_COLUMNS: HadoopColumn<LinkedContainer>[] = [
  { title: 'Container-Id', width: 30, cell: ({ id }) => id },
  { title: 'Start Time', width: 20, cell: ({ startedMs }) => hadoopDate(startedMs) },
  { title: 'Finish Time', width: 20, cell: ({ finishedMs }) => hadoopDate(finishedMs) },
  { title: 'State', width: 20, cell: ({ state }) => state },
  { title: 'Host', width: 20, cell: ({ node }) => node },
  { title: 'Node Http Address', width: 20, cell: ({ nodeHttpAddress }) => nodeHttpAddress ?? 'N/A' },
  { title: 'LOG-URL', width: 35, cell: ({ logUrl }) => logUrl ?? 'N/A' },
];

const TERMINAL_COLUMNS: Column<ContainerReport>[] = [
  { title: 'ID', cell: ({ id }) => id },
  { title: 'RUNS', cell: purposeOf },
  { title: 'NODE', cell: ({ node }) => node },
  { title: 'LABEL', cell: ({ partition }) => partition || '-' },
  { title: 'MB', cell: ({ resource }) => resource?.memoryMb ?? 0 },
  { title: 'STATE', cell: ({ state }) => state },
  { title: 'EXIT', cell: exitOf },
  { title: 'TIME', cell: elapsed },
];

export async function run(args: string[]): Promise<undefined> {
  const command = clientCommand('container', 'Lists, inspects or signals containers.', 'heddle container -list last')
    .option('--list <id>', "list an application's or an attempt's containers, finished ones included")
    .option('--status <container>', 'report on one')
    .option('--signal <container>', 'send it a command')
    .argument(
      '[command]',
      'for -signal: OUTPUT_THREAD_DUMP (SIGQUIT, the default), GRACEFUL_SHUTDOWN (SIGTERM) or FORCEFUL_SHUTDOWN (SIGKILL)',
    );
  refuseLacking(command, {
    'shell into a container (`heddle container -status ID --json` gives its folder)': ['shell'],
    'YARN Services': ['components', 'version', 'states', 'appTypes'],
  });
  const { flags, operands } = parse<Flags>(command, args);
  const order = signalCommand.parse(operands[0] ?? 'OUTPUT_THREAD_DUMP');
  if (!order || (operands.length > 0 && flags.signal === undefined)) {
    const detail =
      flags.signal === undefined
        ? `${quoted(operands[0] ?? '')} belongs to no flag.${suggestion(`-${operands[0]}`, ['-list', '-status', '-signal'])}`
        : `The command must be ${signalCommand.expected}`;
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
  }
  if (!chosenAction(command, ['list', 'status', 'signal'])) return;
  const { list, status, signal } = flags;
  const containerId = status ?? signal ?? '';
  if (list === undefined) parseContainerId(containerId);
  await withClient(flags, async (client) => {
    if (list !== undefined) return showList(client, list, flags);
    if (status !== undefined) return showStatus(client, containerId, flags);
    (flags.json ? say : print)(`Signalling container ${containerId}`);
    await client.applications.signalContainer({ containerId, command: order });
    if (flags.json) printJson({ containerId, command: order });
  });
}

/** Resolves to what adds a container's web addresses. */
async function linker(client: HeddleClient, applicationId: string) {
  const [{ user }, { nodes }] = await Promise.all([
    client.applications.getApplication({ applicationId }),
    client.cluster.listNodes(),
  ]);
  const described = new Map(nodes.map(({ description }) => [description?.name, description]));
  return (container: ContainerReport): LinkedContainer => {
    const node = described.get(container.node);
    const site = node?.httpAddress ? siteOf(node) : null;
    const logUrl = site && `${site}/node/containerlogs/${container.id}/${encodeURIComponent(user)}`;
    return { ...container, nodeHttpAddress: site, logUrl };
  };
}

async function showList(client: HeddleClient, name: string, flags: Flags): Promise<void> {
  const scope = await scopeOf(client, name);
  const containers = (await containersIn(client, scope)).map(await linker(client, scope.applicationId));
  if (flags.json) printJson(containers.map(containerJson));
  else if (onTerminal()) printLines(table(TERMINAL_COLUMNS, containers));
  else printLines([`Total number of containers :${containers.length}`, ...hadoopTable(HADOOP_COLUMNS, containers)]);
}

async function showStatus(client: HeddleClient, containerId: string, flags: Flags): Promise<void> {
  const found = await client.applications.getContainer({ containerId }).catch(
    withYarnLine(flags, {
      UNKNOWN_APPLICATION: notInHistory('Application for Container', containerId),
      UNKNOWN_CONTAINER: notInHistory('Container', containerId),
    }),
  );
  const container = (await linker(client, parseContainerId(containerId).applicationId))(found);
  if (flags.json) return printJson(containerJson(container));
  const fields = {
    'Container-Id': container.id,
    'Start-Time': container.startedMs,
    'Finish-Time': container.finishedMs,
    State: container.state,
    'Execution-Type': 'GUARANTEED',
    'LOG-URL': container.logUrl ?? 'N/A',
    Host: container.node,
    NodeHttpAddress: container.nodeHttpAddress ?? 'N/A',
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
