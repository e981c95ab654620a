// A container as JSON, as a row of a list, and as Hadoop's report.

import { parseTaskAttemptId } from '../../lib/ids.ts';
import type { ContainerReport } from '../../lib/protocol/messages.ts';
import { hadoopDate } from '../../lib/text/hadoop-date.ts';
import { onTerminal, report } from '../output.ts';
import { elapsed } from './dates.ts';
import type { Listing } from './listing.ts';
import { describeChoice } from './storage.ts';

export type LinkedContainer = ContainerReport & { nodeHttpAddress: string | null; logUrl: string | null };

export const CONTAINERS: Listing<LinkedContainer> = {
  total: 'Total number of containers ',
  hadoopColumns: [
    { title: 'Container-Id', width: 30, cell: ({ id }) => id },
    { title: 'Start Time', width: 20, cell: ({ startedMs }) => hadoopDate(startedMs) },
    { title: 'Finish Time', width: 20, cell: ({ finishedMs }) => hadoopDate(finishedMs) },
    { title: 'State', width: 20, cell: ({ state }) => state },
    { title: 'Host', width: 20, cell: ({ node }) => node },
    { title: 'Node Http Address', width: 20, cell: ({ nodeHttpAddress }) => nodeHttpAddress ?? 'N/A' },
    { title: 'LOG-URL', width: 35, cell: ({ logUrl }) => logUrl ?? 'N/A' },
  ],
  terminalColumns: [
    { title: 'ID', cell: ({ id }) => id },
    { title: 'RUNS', cell: purposeOf },
    { title: 'NODE', cell: ({ node }) => node },
    { title: 'LABEL', cell: ({ partition }) => partition || '-' },
    { title: 'MB', cell: ({ resource }) => resource?.memoryMb ?? 0 },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'EXIT', cell: exitOf },
    { title: 'TIME', cell: elapsed },
  ],
  json: containerJson,
};

export function containerReport(container: LinkedContainer): string[] {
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
  return report('Container Report', { ...fields, ...(onTerminal() && more), ...(showsStorage && storage) });
}

export function containerJson(container: ContainerReport) {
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
