// A queue as Hadoop reports it, which is by the default partition alone, and its figures in each partition.
import { DEFAULT_PARTITION } from '../../lib/labels.ts';
import { type QueueReport, QueueShare } from '../../lib/protocol/messages.ts';
import { NOTHING, type Resource } from '../../lib/resources.ts';
import { type Column, report, table } from '../output.ts';
import { namedUse, shortPartition } from './amounts.ts';
import { shownLabel } from './application.ts';

const UNLIMITED = 2 ** 31 - 1;

const megabytes = (amount: Resource | undefined) => amount?.memoryMb ?? 0;

/** Java's `#.00`, which writes zero as `.00`. */
const decimal = (value: number) => value.toFixed(2).replace(/^0\./, '.');

function hadoopFields(queue: QueueReport) {
  const share = queue.shares.find(({ partition }) => partition === DEFAULT_PARTITION) ?? QueueShare.create();
  const guaranteeMb = megabytes(share.guarantee);
  return {
    State: queue.state,
    Capacity: `${decimal(share.capacity)}%`,
    'Current Capacity': `${decimal(guaranteeMb > 0 ? (100 * megabytes(share.used)) / guaranteeMb : 0)}%`,
    'Maximum Capacity': `${decimal(share.maximumCapacity)}%`,
    Weight: decimal(share.weight ?? -1),
    'Maximum Parallel Apps': queue.maxParallelApplications ?? UNLIMITED,
  };
}

export function queueReport(queue: QueueReport): string[] {
  const [heading = '', ...fields] = report('Queue Information', {
    ...hadoopFields(queue),
    'Default Node Label expression': shownLabel(queue.defaultLabelExpression),
    'Accessible Node Labels': queue.accessibleLabels.join(','),
    Preemption: queue.preemptable ? 'enabled' : 'disabled',
    'Intra-queue Preemption': 'disabled',
    Ordering: queue.ordering,
    Applications: `${queue.activeApplications} active, ${queue.waitingApplications} held back by a limit`,
  });
  const names = ['Scheduler Name : CapacityScheduler', `Queue Name : ${queue.name}`, `Queue Path : ${queue.path}`];
  return [heading, ...names, ...fields];
}

export function hadoopQueueBox(queues: readonly QueueReport[]): string[] {
  const records = queues.map((queue) => ({
    'Queue Name': queue.name,
    'Queue Path': queue.path,
    ...hadoopFields(queue),
  }));
  const titles = Object.keys(records[0] ?? {});
  const rows = records.map((record) => Object.values(record).map(String));
  const widths = titles.map((title, at) => Math.max(title.length, ...rows.map((row) => row[at]?.length ?? 0)));
  const line = (cells: string[]) => `| ${cells.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(' | ')} |`;
  const rule = `+${widths.map((width) => '-'.repeat(width + 2)).join('+')}+`;
  const box = rows.length > 0 ? [rule, line(titles), rule, ...rows.map(line), rule] : [];
  return [`${queues.length} queues were found`, ...box];
}

type ShareRow = QueueShare & { queue: QueueReport };

const part = (amount: Resource | undefined, percent: number) => `${megabytes(amount)} (${Number(percent.toFixed(2))}%)`;

const SHARE_COLUMNS: Column<ShareRow>[] = [
  { title: 'QUEUE', cell: ({ queue: { path, state } }) => (state === 'RUNNING' ? path : `${path} (${state})`) },
  { title: 'PARTITION', cell: ({ partition }) => shortPartition(partition) },
  { title: 'GUARANTEE', cell: ({ guarantee, absoluteCapacity }) => part(guarantee, absoluteCapacity) },
  { title: 'MAXIMUM', cell: ({ ceiling, absoluteMaximumCapacity }) => part(ceiling, absoluteMaximumCapacity) },
  { title: 'USED', cell: ({ used }) => megabytes(used) },
  { title: 'BORROWED', cell: ({ borrowed }) => megabytes(borrowed) },
  { title: 'RESERVED', cell: ({ reserved }) => megabytes(reserved) },
  { title: 'PENDING', cell: ({ pending }) => megabytes(pending) },
  {
    title: 'APPMASTERS',
    cell: ({ mastersUsed, mastersLimit }) =>
      mastersLimit ? `${megabytes(mastersUsed)}/${mastersLimit.memoryMb}` : '-',
  },
  { title: 'OTHER', cell: ({ used = NOTHING, ceiling = NOTHING }) => namedUse(used, ceiling) },
];

/** Leaves out the partitions in which a queue can hold nothing, and does not. */
export function shareTable(queues: readonly QueueReport[]): string[] {
  const rows = queues
    .flatMap((queue) => queue.shares.map((share) => ({ ...share, queue })))
    .filter((row) => row.partition === DEFAULT_PARTITION || row.absoluteMaximumCapacity > 0 || megabytes(row.used) > 0);
  if (rows.length === 0) return [];
  return ['Memory in MB, and as a share of the partition:', ...table(SHARE_COLUMNS, rows)];
}
