// Reads Heddle's own workload format, and draws its ranges.

import { dirname, resolve } from 'node:path';
import * as z from 'zod/mini';
import { integer, type ValueType } from '../../lib/config/key.ts';
import { isLabelName, isNodeName, isUserName } from '../../lib/ids.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import { resource } from '../../lib/resources.ts';
import { Random } from '../../sim/random.ts';
import { NODE_ACTIONS, type PlannedJob } from '../../sim/workload/workload.ts';
import { namedResources, nodeSchema, nodesOf } from '../local/cluster-yaml.ts';
import { type Fault, fields, LARGEST_AMOUNT, megabytes, optional, value, word, YamlFile } from '../yaml-file.ts';
import { DAY_MS, LONGEST_MS, type Range, rangeOf, span } from './units.ts';
import { type Action, MOST_JOBS, MOST_SIMULATED_NODES, USUAL_MEMORY_MB, type Workload } from './workload.ts';

const FOR_EVER: Range = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
const ACTIONS = ['join', ...NODE_ACTIONS, 'relabel', 'refresh', 'set'] as const;

function oneOrMore<Schema extends z.ZodMiniType>(schema: Schema) {
  const asList = z.transform((given): unknown => (Array.isArray(given) ? given : [given]));
  return optional(z.pipe(asList, z.array(schema).check(z.minLength(1, 'one, or a list of one or more'))));
}

const finite = rangeOf(span(1), '1m..5m');
const duration: ValueType<Range> = {
  expected: `${finite.expected}, or forever`,
  parse: (text) => (/^for ?ever$/i.test(text.trim()) ? FOR_EVER : finite.parse(text)),
};
const line = word((text) => /^.+$/.test(text), 'one line of text');
const expression = z.optional(word(() => true, 'a label expression, or "" for the default partition'));
const amount = integer(1, LARGEST_AMOUNT);
const nodeName = word(isNodeName, "a node's name");
const node = nodeSchema(MOST_SIMULATED_NODES);

const jobSchema = fields(
  {
    name: optional(line),
    at: optional(value(rangeOf(span(0), '0..10m'))),
    every: optional(value(finite)),
    until: optional(value(span(1))),
    times: optional(value(integer(0, MOST_JOBS))),
    user: oneOrMore(word(isUserName, 'a user name, with no spaces')),
    groups: oneOrMore(line),
    queue: oneOrMore(line),
    label: expression,
    priority: optional(value(integer(0, LARGEST_AMOUNT))),
    lifetime: optional(value(span(1))),
    tasks: optional(value(rangeOf(integer(1, MOST_TASKS), '10..50'))),
    duration: value(duration),
    memory: optional(value(rangeOf(megabytes, '1 GB..4 GB'))),
    vcores: optional(value(rangeOf(amount, '1..4'))),
    resources: optional(namedResources),
    'am-label': expression,
    'am-memory': optional(value(megabytes)),
    'am-vcores': optional(value(amount)),
  },
  'a map such as { queue: default, tasks: 10, duration: 5m }',
);

const newLabel = word((text) => text === '' || isLabelName(text), 'a label, or "" for the default partition');
const eventSchema = fields(
  {
    at: value(span(0)),
    join: oneOrMore(node),
    leave: oneOrMore(nodeName),
    crash: oneOrMore(nodeName),
    restart: oneOrMore(nodeName),
    fail: oneOrMore(nodeName),
    mend: oneOrMore(nodeName),
    relabel: optional(z.record(nodeName, newLabel, 'a map such as { n1: X }')),
    refresh: optional(line),
    set: optional(z.record(line, z.string('one value'), 'a map such as { root.a.capacity: 40 }')),
  },
  'a map such as { at: 1h, leave: n1 }',
);

const fileSchema = fields(
  {
    nodes: optional(z.array(node, 'a list of nodes')),
    jobs: optional(z.array(jobSchema, 'a list of jobs')),
    events: optional(z.array(eventSchema, 'a list of events')),
  },
  'a map with jobs, and perhaps nodes and events',
);

type Entry = z.infer<typeof jobSchema>;

export function readWorkloadYaml(file: string, text: string, seed: number): Workload {
  const yaml = new YamlFile(file, text);
  return yaml.read(fileSchema, (data, faults) => ({
    format: 'yaml',
    jobs: jobsOf(data.jobs ?? [], seed, faults),
    events: (data.events ?? []).flatMap((event, index) => {
      const action = actionOf(event, index, dirname(file), faults);
      if (!action) return [];
      return { atMs: event.at, action, place: yaml.placeOf(['events', index, action.kind]) };
    }),
    nodes: data.nodes && nodesOf(data.nodes, ['nodes'], faults),
    notes: [],
  }));
}

function jobsOf(entries: readonly Entry[], seed: number, faults: Fault[]): PlannedJob[] {
  const jobs: PlannedJob[] = [];
  for (const [index, entry] of entries.entries()) {
    if (entry.until !== undefined && (!entry.every || entry.until <= (entry.at?.[1] ?? 0)))
      faults.push({ path: ['jobs', index, 'until'], cause: { code: 'NO_REPETITION' } });
    const arrivalsMs = arrivalsOf(entry, Random.of(seed, index), MOST_JOBS - jobs.length + 1);
    if (jobs.length + arrivalsMs.length > MOST_JOBS) {
      faults.push({ path: ['jobs', index], cause: { code: 'WORKLOAD_TOO_LARGE', most: MOST_JOBS, things: 'jobs' } });
      break;
    }
    const name = entry.name ?? `job${index + 1}`;
    for (const [round, atMs] of arrivalsMs.entries())
      jobs.push(
        jobOf(entry, arrivalsMs.length > 1 ? `${name}#${round + 1}` : name, atMs, Random.of(seed, index, round)),
      );
  }
  return jobs;
}

const draw = (random: Random, [least, most]: Range) => (least === most ? least : random.integer(least, most));

function arrivalsOf({ at = [0, 0], every, until, times }: Entry, random: Random, most: number): number[] {
  if (!every) return Array.from({ length: times ?? 1 }, () => draw(random, at)).sort((a, b) => a - b);
  const firstMs = draw(random, at);
  const endMs = until ?? (times === undefined ? firstMs + DAY_MS : LONGEST_MS);
  const arrivalsMs: number[] = [];
  for (let atMs = firstMs; atMs < endMs && arrivalsMs.length < (times ?? most); atMs += draw(random, every))
    arrivalsMs.push(atMs);
  return arrivalsMs;
}

function jobOf(entry: Entry, name: string, atMs: number, random: Random): PlannedJob {
  const taskSeed = random.integer(0, LARGEST_AMOUNT);
  const drawn = (range: Range | undefined, usual: number) => (range ? draw(random, range) : usual);
  return {
    name,
    atMs,
    user: random.pick(entry.user ?? ['user']),
    groups: entry.groups ?? [],
    obeysAcls: (entry.user ?? entry.groups) !== undefined,
    queue: entry.queue && random.pick(entry.queue),
    label: entry.label,
    masterLabel: entry['am-label'],
    priority: entry.priority,
    lifetimeMs: entry.lifetime ?? 0,
    masterSize: resource(entry['am-memory'] ?? USUAL_MEMORY_MB, entry['am-vcores'] ?? 1),
    kinds: [
      {
        count: drawn(entry.tasks, 1),
        size: resource(drawn(entry.memory, USUAL_MEMORY_MB), drawn(entry.vcores, 1), entry.resources),
        priority: 0,
        stage: 0,
        delayMs: 0,
        durationMs: (task) => draw(Random.of(taskSeed, task), entry.duration),
      },
    ],
  };
}

function actionOf(
  event: z.infer<typeof eventSchema>,
  index: number,
  base: string,
  faults: Fault[],
): Action | undefined {
  if (ACTIONS.filter((action) => event[action] !== undefined).length !== 1) {
    faults.push({ path: ['events', index], cause: { code: 'NOT_ONE_ACTION', known: [...ACTIONS] } });
    return undefined;
  }
  if (event.join) return { kind: 'join', nodes: nodesOf(event.join, ['events', index, 'join'], faults) };
  if (event.relabel) return { kind: 'relabel', labels: event.relabel };
  if (event.refresh) return { kind: 'refresh', folder: resolve(base, event.refresh), written: event.refresh };
  if (event.set) return { kind: 'set', settings: event.set };
  const kind = NODE_ACTIONS.find((action) => event[action]);
  return kind && { kind, names: event[kind] ?? [] };
}
