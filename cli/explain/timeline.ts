// An application's story: its AppMasters' attempts and its job's events, in order.
import type { ApplicationReport, JobEvent } from '../../lib/protocol/messages.ts';
import { describeEvent, describeMasterEnd } from '../../lib/reasons/job-events.ts';
import { counted, printable } from '../../lib/reasons/wording.ts';

/** How many of a run of tasks' failures are shown, at each end of it. */
const KEPT_OF_RUN = 4;
const TASK_KINDS = new Set<Entry['kind']>(['ATTEMPT_FAILED', 'ATTEMPT_KILLED', 'TASK_FAILED']);

export interface Entry {
  timeMs: number;
  kind: JobEvent['kind'] | 'SUBMITTED' | 'MASTER_FAILED' | 'ENDED';
  node: string;
  message: string;
}

export function timelineOf(application: ApplicationReport, events: readonly JobEvent[]): Entry[] {
  const { startedMs, finishedMs, attempts, state, user } = application;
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
  if (finishedMs && !events.some(({ kind }) => kind === 'JOB_FINISHED')) {
    entries.push({ timeMs: finishedMs, kind: 'ENDED', node: '', message: `Ended as ${state}.` });
  }
  return entries.sort((a, b) => a.timeMs - b.timeMs);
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
    if (run?.[0] && TASK_KINDS.has(run[0].kind) && TASK_KINDS.has(entry.kind)) run.push(entry);
    else runs.push([entry]);
  }
  return runs;
}
