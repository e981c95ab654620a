// Reads a trace of Hadoop's Scheduler Load Simulator: perhaps a header with the number of nodes, then jobs.

import * as z from 'zod/mini';
import { integer, oneOf } from '../../lib/config/key.ts';
import { isNodeName } from '../../lib/ids.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import { nearest } from '../../lib/reasons/wording.ts';
import { formatResource, type Resource, resource } from '../../lib/resources.ts';
import type { PlannedJob, TaskKind } from '../../sim/workload/workload.ts';
import type { NodeSpec } from '../local/cluster-yaml.ts';
import { type Fault, LARGEST_AMOUNT, optional, type Path, value } from '../yaml-file.ts';
import { readJsonStream } from './json-stream.ts';
import { MOST_JOBS, MOST_SIMULATED_NODES, USUAL_MEMORY_MB, type Workload } from './workload.ts';

const MAP_PRIORITY = 20;

const text = optional(z.string('text'));
const milliseconds = value(integer(0, Number.MAX_SAFE_INTEGER));
const amount = integer(0, LARGEST_AMOUNT);

const taskFields = {
  count: optional(value(integer(0, MOST_TASKS))),
  'container.host': text,
  'container.start.ms': optional(milliseconds),
  'container.end.ms': optional(milliseconds),
  'container.duration.ms': optional(value(amount)),
  'duration.ms': optional(value(amount)),
  'container.priority': optional(value(amount)),
  'container.type': text,
  'container.request.delay': optional(value(amount)),
  'container.memory-mb': optional(value(amount)),
  'container.memory': optional(value(amount)),
  'container.vcores': optional(value(amount)),
  'container.execution.type': optional(value(oneOf('GUARANTEED', 'OPPORTUNISTIC'))),
  'container.allocation.id': text,
};
const taskSchema = z.looseObject(taskFields, 'an object');

const jobFields = {
  'job.start.ms': milliseconds,
  'job.end.ms': text,
  'job.id': text,
  'job.user': text,
  'job.queue.name': text,
  'job.label.expression': text,
  'job.count': optional(value(integer(0, MOST_JOBS))),
  'job.tasks': z.array(taskSchema, 'a list of tasks'),
  'am.type': text,
  'am.memory-mb': optional(value(amount)),
  'am.memory': optional(value(amount)),
  'am.vcores': optional(value(amount)),
};
const jobSchema = z.looseObject(jobFields);

const nodeCount = value(integer(1, MOST_SIMULATED_NODES));
const headerSchema = z.object({ 'num.nodes': nodeCount, 'num.racks': optional(nodeCount) });

type Job = z.infer<typeof jobSchema>;
type Header = z.infer<typeof headerSchema>;

const isHeader = (object: object): object is Header => 'num.nodes' in object || 'num.racks' in object;

export function readSlsTrace(file: string, source: string): Workload {
  const jobs: PlannedJob[] = [];
  const hosts = new Map<string, NodeSpec>();
  let counted: NodeSpec[] | undefined;
  const schemaOf = (object: object) => (isHeader(object) ? headerSchema : jobSchema);
  readJsonStream<Job | Header>(file, source, schemaOf, (data, faults) => {
    if (isHeader(data)) {
      counted = nodesOfHeader(data);
      return;
    }
    for (const task of data['job.tasks']) {
      const [, rack, name = ''] = /^(\/[\w./-]+)?\/([^/]+)$/.exec(task['container.host'] ?? '') ?? [];
      if (isNodeName(name)) hosts.set(name, { name, rack });
    }
    const job = jobOf(data, faults);
    const count = Math.max(data['job.count'] ?? 1, 1);
    const name = data['job.id'] ?? `job${jobs.length + 1}`;
    if (jobs.length + count > MOST_JOBS)
      faults.push({ path: ['job.count'], cause: { code: 'WORKLOAD_TOO_LARGE', most: MOST_JOBS, things: 'jobs' } });
    else for (let copy = 1; copy <= count; copy++) jobs.push({ ...job, name: count > 1 ? `${name}#${copy}` : name });
  });
  const nodes = counted ?? (hosts.size > 0 ? [...hosts.values()] : undefined);
  return { format: 'sls', jobs, events: [], nodes, notes: [{ code: 'TRACE_APPROXIMATED' }] };
}

function nodesOfHeader({ 'num.nodes': length, 'num.racks': racks = 1 }: Header): NodeSpec[] {
  return Array.from({ length }, (_, index) => ({ name: `node${index + 1}`, rack: `/rack${(index % racks) + 1}` }));
}

function jobOf(job: Job, faults: Fault[]): Omit<PlannedJob, 'name'> {
  const kinds = kindsOf(job['job.tasks'], faults);
  if (kinds.reduce((sum, { count }) => sum + count, 0) > MOST_TASKS) {
    const cause = { code: 'WORKLOAD_TOO_LARGE', most: MOST_TASKS, things: 'tasks in one job' } as const;
    faults.push({ path: ['job.tasks'], cause });
  }
  return {
    atMs: job['job.start.ms'],
    user: job['job.user'] ?? 'default',
    groups: [],
    queue: job['job.queue.name'],
    label: job['job.label.expression'],
    masterLabel: undefined,
    priority: undefined,
    lifetimeMs: 0,
    masterSize: sizeOf(job, 'am.', Object.keys(jobFields), [], faults),
    kinds,
  };
}

/** Tasks that differ only in their duration are of one kind. */
function kindsOf(tasks: Job['job.tasks'], faults: Fault[]): TaskKind[] {
  const kinds = new Map<string, TaskKind & { durationsMs: number[] }>();
  for (const [index, task] of tasks.entries()) {
    const path = ['job.tasks', index];
    const size = sizeOf(task, 'container.', Object.keys(taskFields), path, faults);
    const { 'container.start.ms': startMs = Number.NaN, 'container.end.ms': endMs = Number.NaN } = task;
    const durationMs = task['container.duration.ms'] ?? task['duration.ms'] ?? endMs - startMs;
    if (!(durationMs > 0 && durationMs <= LARGEST_AMOUNT)) faults.push({ path, cause: { code: 'NO_TASK_DURATION' } });
    const { 'container.priority': priority = MAP_PRIORITY, 'container.request.delay': delayMs = 0 } = task;
    const stage = task['container.type']?.toLowerCase() === 'reduce' ? 1 : 0;
    const likeness = `${formatResource(size)} ${priority} ${stage} ${delayMs}`;
    const durationsMs = kinds.get(likeness)?.durationsMs ?? [];
    for (let left = Math.max(task.count ?? 1, 1); left > 0 && durationsMs.length <= MOST_TASKS; left--)
      durationsMs.push(durationMs);
    const count = durationsMs.length;
    kinds.set(likeness, { count, size, priority, stage, delayMs, durationsMs, durationMs: (n) => durationsMs[n] ?? 0 });
  }
  return [...kinds.values()];
}

/** Any other number under `prefix` is a type of resource. SLS ignores the remaining fields, so only slips are faults. */
function sizeOf(
  object: Record<string, unknown>,
  prefix: string,
  known: string[],
  path: Path,
  faults: Fault[],
): Resource {
  const named: [string, number][] = [];
  for (const [field, given] of Object.entries(object).filter(([name]) => !known.includes(name))) {
    const count = field.startsWith(prefix) ? amount.parse(String(given)) : undefined;
    if (nearest(field, known, 2))
      faults.push({ path: [...path, field], cause: { code: 'UNKNOWN_FIELD', field, known } });
    else if (count) named.push([field.slice(prefix.length), count]);
  }
  const memoryMb = object[`${prefix}memory-mb`] ?? object[`${prefix}memory`] ?? USUAL_MEMORY_MB;
  return resource(Number(memoryMb), Number(object[`${prefix}vcores`] ?? 1), Object.fromEntries(named));
}
