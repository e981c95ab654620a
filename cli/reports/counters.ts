// A MapReduce job's counters, in Hadoop's block.
import { JOB_COUNTERS } from '../../lib/mapreduce/job-counters.ts';
import { TASK_COUNTERS } from '../../lib/mapreduce/task-counters.ts';
import type { JobEvent } from '../../lib/protocol/messages.ts';
import { printable } from '../../lib/reasons/wording.ts';

/** By group, then by name, in the order in which they are shown. */
export type Counters = Map<string, Map<string, number>>;

const [OF_MAPS, OF_REDUCES] = [Object.values(JOB_COUNTERS.m), Object.values(JOB_COUNTERS.r)];
const KNOWN = [...OF_MAPS.flatMap((name, at) => [name, OF_REDUCES[at]]), ...Object.values(TASK_COUNTERS)];
const FIRST_GROUPS = ['File System Counters', 'Job Counters', 'Map-Reduce Framework'];
const LAST_GROUPS = ['File Input Format Counters', 'File Output Format Counters'];

/** Of a JOB_FINISHED event. Those with no group, which every kind of job has, are left out. */
export function countersOf(ending: JobEvent | undefined): Counters {
  const entries = Object.entries(ending?.counters ?? {}).flatMap(([key, value]) => {
    const [, group, name = ''] = /^([^\t]*)\t(.*)$/s.exec(key) ?? [];
    return group === undefined ? [] : { group, name, value, place: KNOWN.indexOf(key) };
  });
  entries.sort(
    (a, b) =>
      rankOf(a.group) - rankOf(b.group) ||
      a.group.localeCompare(b.group, 'en') ||
      a.place - b.place ||
      a.name.localeCompare(b.name, 'en'),
  );
  const counters: Counters = new Map();
  for (const { group, name, value } of entries)
    counters.set(group, (counters.get(group) ?? new Map()).set(name, value));
  return counters;
}

/** The user's own groups come between the first and the last. */
function rankOf(group: string): number {
  const first = FIRST_GROUPS.indexOf(group.trim());
  return first >= 0 ? first : FIRST_GROUPS.length + 1 + LAST_GROUPS.indexOf(group.trim());
}

export function counterLines(counters: Counters): string[] {
  if (counters.size === 0) return [];
  const lines = [...counters].flatMap(([group, values]) => [
    `\t${printable(group)}`,
    ...[...values].map(([name, value]) => `\t\t${printable(name)}=${value}`),
  ]);
  return [`Counters: ${lines.length - counters.size}`, ...lines];
}

/** Without the spaces that end some of Hadoop's names. Undefined for a job that has none. */
export function countersJson(counters: Counters): Record<string, Record<string, number>> | undefined {
  if (counters.size === 0) return undefined;
  const trimmed = <T>(entries: Iterable<[string, T]>) =>
    Object.fromEntries([...entries].map(([name, value]) => [name.trim(), value]));
  return trimmed([...counters].map(([group, values]) => [group, trimmed(values)]));
}
