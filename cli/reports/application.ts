// An application as JSON, as a row of a list, and as Hadoop's report.
import type { ApplicationReport, ListApplicationsRequest } from '../../lib/protocol/messages.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { type Column, type HadoopColumn, report } from '../output.ts';
import type { Listing } from './listing.ts';

export function applicationJson(application: ApplicationReport) {
  const { labelExpression = null, unfinishedIndices = null, progress = null } = application;
  return { ...application, labelExpression, unfinishedIndices, progress };
}

export const progressOf = ({ progress, state, finalStatus }: ApplicationReport): number =>
  state === 'FINISHED' && finalStatus === 'SUCCEEDED' ? 1 : (progress?.fraction ?? 0);

const percent = (application: ApplicationReport): string => `${Number((progressOf(application) * 100).toFixed(2))}%`;

type Served = Pick<ApplicationReport, 'endpoint'>;

export const trackingUrlOf = ({ endpoint }: Served): string => endpoint?.trackingUrl || 'N/A';

/** Where the AppMaster on `node` can be reached. */
export const endpointFields = (served: Served, node: string | undefined) => ({
  'Tracking-URL': trackingUrlOf(served),
  'RPC Port': served.endpoint?.rpcPort ?? -1,
  'AM Host': served.endpoint?.host || node || 'N/A',
});

export const expiryOf = ({ expiresMs }: ApplicationReport): string =>
  expiresMs ? new Date(expiresMs).toISOString().replace('Z', '+0000') : 'UNLIMITED';

const HADOOP_COLUMNS: HadoopColumn<ApplicationReport>[] = [
  { title: 'Application-Id', width: 30, cell: ({ id }) => id },
  { title: 'Application-Name', width: 20, cell: ({ name }) => name },
  { title: 'Application-Type', width: 20, cell: ({ type }) => type },
  { title: 'User', width: 10, cell: ({ user }) => user },
  { title: 'Queue', width: 10, cell: ({ queue }) => queue },
  { title: 'State', width: 18, cell: ({ state }) => state },
  { title: 'Final-State', width: 18, cell: ({ finalStatus }) => finalStatus },
  { title: 'Progress', width: 15, cell: percent },
  { title: 'Tracking-URL', width: 35, cell: trackingUrlOf },
];

/** Where its work runs. Until that is known, where its AppMaster does. */
function taskLabelsOf({ labels, masterLabelExpression }: ApplicationReport): string {
  const ofTasks = labels.filter(({ isAppMaster }) => !isAppMaster).map(({ expression }) => expression || '-');
  return [...new Set(ofTasks)].join() || masterLabelExpression || '-';
}

/** Hadoop's progress is 100% however a job ends. */
function tallyOf(application: ApplicationReport): string {
  const { succeeded = 0, total = 0 } = application.progress ?? {};
  return total > 0 ? `${succeeded}/${total}` : percent(application);
}

const TERMINAL_COLUMNS: Column<ApplicationReport>[] = [
  { title: 'ID', cell: ({ id }) => id },
  { title: 'NAME', cell: ({ name }) => name },
  { title: 'USER', cell: ({ user }) => user },
  { title: 'QUEUE', cell: ({ queue }) => queue },
  { title: 'LABEL', cell: taskLabelsOf },
  { title: 'STATE', cell: ({ state, finalStatus }) => (state === 'FINISHED' ? finalStatus : state) },
  { title: 'PROGRESS', cell: tallyOf },
  { title: 'WAITING', cell: ({ reasons }) => firstSentence(reasons[0]?.message ?? '') },
];

export function applicationListing({
  states,
  types,
  tags,
}: Omit<ListApplicationsRequest, 'ids'>): Listing<ApplicationReport> {
  const shown = (items: string[]) => `[${printable(items.join(', '))}]`;
  const filters = `application-types: ${shown(types).toUpperCase()}, states: ${shown(states)} and tags: ${shown(tags)}`;
  return {
    total: `Total number of applications (${filters})`,
    hadoopColumns: HADOOP_COLUMNS,
    terminalColumns: TERMINAL_COLUMNS,
    json: applicationJson,
  };
}

export function applicationReport(application: ApplicationReport): string[] {
  const { expiresMs, finishedMs, labelExpression } = application;
  const expiry = expiryOf(application);
  const leftMs = finishedMs ? 0 : Math.max(0, expiresMs - Date.now());
  const lines = report('Application Report', {
    'Application-Id': application.id,
    'Application-Name': application.name,
    'Application-Type': application.type,
    User: application.user,
    Queue: application.queue,
    'Application Priority': application.priority,
    'Start-Time': application.startedMs,
    'Finish-Time': finishedMs,
    Progress: percent(application),
    State: application.state,
    'Final-State': application.finalStatus,
    ...endpointFields(application, application.attempts.at(-1)?.node),
    'Aggregate Resource Allocation': `${application.memoryMbSeconds} MB-seconds, ${application.vcoreSeconds} vcore-seconds`,
    'Aggregate Resource Preempted': application.preemptedContainers ? 'N/A' : '0 MB-seconds, 0 vcore-seconds',
    'Log Aggregation Status': 'DISABLED',
    Diagnostics: application.diagnostics,
    'Unmanaged Application': false,
    'Application Node Label Expression': labelExpression === undefined ? '<Not set>' : shownLabel(labelExpression),
    'AM container Node Label Expression': shownLabel(application.masterLabelExpression),
  });
  const remaining = expiresMs ? Math.floor(leftMs / 1000) : -1;
  return [...lines, `\tTimeoutType : LIFETIME\tExpiryTime : ${expiry}\tRemainingTime : ${remaining}seconds`, ''];
}

export const shownLabel = (label: string): string => label || '<DEFAULT_PARTITION>';
