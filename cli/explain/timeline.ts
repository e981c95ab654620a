// An application's story: its AppMasters' attempts and its job's events, in order.
import { endedAsMeant } from '../../lib/protocol/exit-status.ts';
import type { ApplicationReport, ContainerReport, JobEvent } from '../../lib/protocol/messages.ts';
import { detailOf } from '../../lib/reasons/diagnostics.ts';
import { describeEvent, describeMasterEnd } from '../../lib/reasons/job-events.ts';
import { counted, partitionName, printable } from '../../lib/reasons/wording.ts';

/** How many of a run of tasks' failures are shown, at each end of it. */
const KEPT_OF_RUN = 4;
/** Starts make runs apart from failures, so that they cannot hide one. */
const RUNS: Partial<Record<Entry['kind'], string>> = {
  ATTEMPT_FAILED: 'failures',
  ATTEMPT_KILLED: 'failures',
  TASK_FAILED: 'failures',
  CONTAINER_FAILED: 'failures',
  CONTAINER_STARTED: 'starts',
};

export interface Entry {
  timeMs: number;
  kind: JobEvent['kind'] | 'SUBMITTED' | 'MASTER_FAILED' | 'CONTAINER_STARTED' | 'CONTAINER_FAILED' | 'ENDED';
  node: string;
  message: string;
}

export function timelineOf(
  application: ApplicationReport,
  events: readonly JobEvent[],
  containers: readonly ContainerReport[],
): Entry[] {
  const { startedMs, finishedMs, attempts, state, finalStatus, user } = application;
  const entries: Entry[] = [{ timeMs: startedMs, kind: 'SUBMITTED', node: '', message: `Submitted by ${user}.` }];
  for (const attempt of attempts.filter((candidate) => candidate.state === 'FAILED')) {
    const { finishedMs: timeMs, node } = attempt;
    entries.push({ timeMs, kind: 'MASTER_FAILED', node, message: describeMasterEnd(attempt) });
  }
  for (const event of events) {
    entries.push({
      timeMs: event.timeMs,
      kind: event.kind,
      node: event.node,
      message: describeEvent(event, application.type),
    });
  }
  // Only Heddle's own AppMaster sends events. Any other's story is told by its containers.
  if (events.length === 0) for (const container of containers) entries.push(...entriesOf(container, application));
  if (finishedMs && !events.some(({ kind }) => kind === 'JOB_FINISHED')) {
    entries.push({
      timeMs: finishedMs,
      kind: 'ENDED',
      node: '',
      message: `Ended as ${state === 'FINISHED' ? finalStatus : state}.`,
    });
  }
  return entries.sort((a, b) => a.timeMs - b.timeMs);
}

function entriesOf(container: ContainerReport, { type }: ApplicationReport): Entry[] {
  const { id, node, partition, isAppMaster, resource, startedMs, finishedMs, exitStatus, diagnostics } = container;
  const who = isAppMaster ? 'The AppMaster' : type === 'SPARK' ? 'An executor' : 'A container';
  const started = `${who} of ${resource?.memoryMb} MB (${id}) started on ${node}, in ${partitionName(partition)}.`;
  const failed = `${who} (${id}) ended on ${node} with exit code ${exitStatus}${detailOf(diagnostics, exitStatus)}`;
  const entries: Entry[] = [];
  if (startedMs)
    entries.push({
      timeMs: startedMs,
      kind: isAppMaster ? 'MASTER_STARTED' : 'CONTAINER_STARTED',
      node,
      message: started,
    });
  if (!isAppMaster && container.state === 'COMPLETE' && !endedAsMeant(container))
    entries.push({ timeMs: finishedMs, kind: 'CONTAINER_FAILED', node, message: failed });
  return entries;
}

export function timelineLines(entries: readonly Entry[]): string[] {
  const startMs = entries[0]?.timeMs ?? 0;
  const line = ({ timeMs, message }: Entry) =>
    `${((timeMs - startMs) / 1000).toFixed(1).padStart(7)} s  ${printable(message)}`;
  return runsOf(entries).flatMap((run) => {
    const hidden = run.length - 2 * KEPT_OF_RUN;
    if (hidden < 2) return run.map(line);
    const gap = `${' '.repeat(11)}… ${counted(hidden, 'more event')} of tasks, which --json lists`;
    return [...run.slice(0, KEPT_OF_RUN).map(line), gap, ...run.slice(-KEPT_OF_RUN).map(line)];
  });
}

/** Neighbouring events of tasks make one run. Any other entry is a run by itself, so it is always shown. */
function runsOf(entries: readonly Entry[]): Entry[][] {
  const runs: Entry[][] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run?.[0] && RUNS[entry.kind] && RUNS[entry.kind] === RUNS[run[0].kind]) run.push(entry);
    else runs.push([entry]);
  }
  return runs;
}
