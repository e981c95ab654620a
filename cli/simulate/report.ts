// What a report says, whether as text or as a page. With two runs, a figure that differs reads "first → second".
import { counted, listed } from '../../lib/reasons/wording.ts';
import { byPlace } from '../../sim/workload/meters.ts';
import {
  FATES,
  FOR_EVER,
  type QueueResult,
  type RunResult,
  type Span,
  type Trouble,
  type Waits,
} from '../../sim/workload/result.ts';
import { shortPartition } from '../reports/amounts.ts';
import type { Prepared } from './setup.ts';
import { formatSize, formatSpan } from './units.ts';
import type { Workload } from './workload.ts';

// The JSON names them all.
const MOST_JOBS_NAMED = 20;

export interface Run extends RunResult, Pick<Prepared, 'folder' | 'tried' | 'nodesFrom' | 'warnings'> {
  nodes: number;
}

export interface Report {
  workload: { file: string; format: Workload['format']; seed: number; jobs: number; notes: string[] };
  /** One, or two to compare. */
  runs: Run[];
}

/** One queue in one partition, in each run. */
export interface Row {
  queue: string;
  partition: string;
  results: (QueueResult | undefined)[];
}

export interface Figure {
  title: string;
  of(result: QueueResult): number | null;
  format(amount: number): string;
  /** Whether less of it is better. */
  isCost: boolean;
}

export interface FigureTable {
  title: string;
  about: string;
  figures: Figure[];
}

const figure = (title: string, of: Figure['of'], format: Figure['format'], isCost = true) => ({
  title,
  of,
  format,
  isCost,
});

const ranked = (span: Span | null) => (span === FOR_EVER ? Number.POSITIVE_INFINITY : span);
const formatWait = (ms: number) => (Number.isFinite(ms) ? formatSpan(ms) : FOR_EVER);

const waitFigures = (waitsOf: (result: QueueResult) => Waits): Figure[] => [
  figure('Started', (result) => waitsOf(result).count, String, false),
  figure('Median', (result) => waitsOf(result).medianMs, formatSpan),
  figure('P95', (result) => waitsOf(result).p95Ms, formatSpan),
  figure('Worst', (result) => ranked(waitsOf(result).worstMs), formatWait),
];

export const TABLES: FigureTable[] = [
  {
    title: 'Application waits',
    about: "from submission until the AppMaster's container is granted",
    figures: [
      ...waitFigures((result) => result.applicationWaits),
      figure('Never started', (result) => result.neverStarted, String),
    ],
  },
  {
    title: 'Container waits',
    about: 'from the ask until the task starts',
    figures: waitFigures((result) => result.containerWaits),
  },
  {
    title: 'Use against guarantee',
    about: 'starved is the time spent waiting while below the guarantee',
    figures: [
      figure('Guarantee', (result) => result.meanGuaranteeMb, formatSize, false),
      figure('Mean use', (result) => result.meanUsedMb, formatSize, false),
      figure('Peak use', (result) => result.peakUsedMb, formatSize, false),
      figure('Starved', (result) => ranked(result.starvedMs), formatWait),
      figure('Preempted', (result) => result.preemptions, String),
    ],
  },
];

/** A queue that held nothing and waited for nothing in a partition is left out. */
export function rowsOf({ runs }: Report): Row[] {
  const isBusy = ({ peakUsedMb, neverStarted, usualReason }: QueueResult) =>
    peakUsedMb + neverStarted > 0 || usualReason;
  const busy = runs.flatMap(({ queues }) => queues.filter(isBusy)).sort(byPlace);
  return busy
    .filter((result, index) => index === 0 || byPlace(result, busy[index - 1] ?? result) !== 0)
    .map((place) => ({
      queue: place.queue,
      partition: shortPartition(place.partition),
      results: runs.map(({ queues }) => queues.find((result) => byPlace(result, place) === 0)),
    }));
}

/** One text if the runs agree. */
export function readings({ of, format }: Figure, { results }: Row): string[] {
  const amounts = results.map((result) => (result ? of(result) : null));
  return [...new Set(amounts.map((amount) => (amount === null ? '-' : format(amount))))];
}

export const workloadLine = ({ workload }: Report): string =>
  `${workload.file}: ${counted(workload.jobs, 'job')}${workload.format === 'yaml' ? `, drawn with seed ${workload.seed}` : ''}`;

export const setupLine = ({ mode, nodes, nodesFrom }: Run): string =>
  `${mode} mode, ${counted(nodes, 'node')} from ${nodesFrom}`;

export function outcomeLines({ jobs, endMs, containers, preemptions }: Run): string[] {
  const fates = FATES.filter((fate) => fate === 'succeeded' || jobs[fate] > 0).map((fate) => `${jobs[fate]} ${fate}`);
  const counts = `${counted(containers, 'task container')}, ${preemptions} preempted`;
  return [`Ended after ${formatSpan(endMs)}: ${fates.join(', ')}`, counts];
}

export interface Remarks {
  title: string;
  items: { subject: string; text: string }[];
}

export function remarksOf(run: Run): Remarks[] {
  const waits = run.queues.flatMap(({ queue, partition, usualReason }) =>
    usualReason ? { subject: partition ? `${queue} in ${partition}` : queue, text: usualReason.message } : [],
  );
  const events = run.events.map(({ atMs, title, refusal }) => ({
    subject: `${formatSpan(atMs)}: ${title}`,
    text: refusal ? `Refused. ${refusal.message}` : '',
  }));
  return [
    { title: 'Cut short', items: run.cutShort ? [{ subject: formatSpan(run.endMs), text: run.cutShort.message }] : [] },
    { title: 'Usual reason for waiting', items: waits },
    { title: 'Jobs that did not succeed', items: troubleItems(run.troubles) },
    { title: 'Events', items: events },
  ].filter(({ items }) => items.length > 0);
}

/** Jobs whose reasons differ only in their numbers share an item, worded for the first of them. */
function troubleItems(troubles: readonly Trouble[]): Remarks['items'] {
  const groups = new Map<string, { first: Trouble; text: string; jobs: string[] }>();
  for (const trouble of troubles) {
    const text = trouble.reasons.map(({ message }) => message).join('\n');
    const likeness = `${trouble.fate} ${trouble.queue} ${text.replace(/\d+/g, '')}`;
    const group = groups.get(likeness) ?? { first: trouble, text, jobs: [] };
    group.jobs.push(trouble.job);
    groups.set(likeness, group);
  }
  return Array.from(groups.values(), ({ first: { fate, queue }, text, jobs }) => ({
    subject: `${listed(jobs, MOST_JOBS_NAMED)}${queue && ` (${queue})`}: ${fate}`,
    text,
  }));
}

export const nameOf = ({ folder, tried }: Pick<Run, 'folder' | 'tried'>): string =>
  tried ? `${folder} as tried` : folder;
