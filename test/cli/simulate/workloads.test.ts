import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readWorkload } from '../../../cli/simulate/read-workload.ts';
import { prepare } from '../../../cli/simulate/setup.ts';
import { waitsOf } from '../../../sim/workload/result.ts';
import { Simulation } from '../../../sim/workload/simulation.ts';
import { folderWith, schedulerValues, xmlOf } from '../../lib/config/files.ts';

const MINUTE = 60_000;
const ONE_NODE = 'nodes: [{ name: n1, memory: 4 GB }]\n';
const TWO_NODES = 'nodes: [{ name: n, count: 2, memory: 4 GB }]\n';
const HALVES = { 'root.queues': 'a,b', 'root.a.capacity': 50, 'root.b.capacity': 50, 'maximum-am-resource-percent': 1 };
const queuesOf = (values) => xmlOf(schedulerValues(values));

const read = (text) => readWorkload(join(folderWith({ work: text }), 'work'), 1);

function run(text, queues = undefined, files = {}) {
  const folder = folderWith({ work: text, ...(queues && { 'capacity-scheduler.xml': queuesOf(queues) }), ...files });
  const workload = readWorkload(join(folder, 'work'), 1);
  const setup = prepare(folder, {}, workload);
  const simulation = new Simulation(setup, workload.jobs);
  while (simulation.step());
  return { ...simulation.result(), setup };
}

describe('the figures', () => {
  test('percentiles are by nearest rank', () => {
    const waits = waitsOf(Array.from({ length: 20 }, (_, index) => 20 - index));
    expect(waits).toEqual({ count: 20, medianMs: 10, p95Ms: 19, worstMs: 20 });
  });

  test('nine tasks on three slots run in three waves', () => {
    const { endMs, queues } = run(`${ONE_NODE}jobs: [{ tasks: 9, duration: 1m }]`);
    expect(endMs).toBe(3 * MINUTE);
    expect(queues).toMatchObject([
      {
        applicationWaits: { count: 1, worstMs: 0 },
        containerWaits: { count: 9, medianMs: MINUTE, p95Ms: 2 * MINUTE },
        meanUsedMb: 4096,
        peakUsedMb: 4096,
        meanGuaranteeMb: 4096,
        starvedMs: 0,
      },
    ]);
  });

  const CONTEST = `${TWO_NODES}jobs: [{ queue: a, tasks: 7, duration: 10m }, { at: 1m, queue: b, duration: 1m }]`;
  const GREEDY = { ...HALVES, 'user-limit-factor': 2 };

  test('a queue is starved until the borrower ends', () => {
    const [a, b] = run(CONTEST, GREEDY).queues;
    expect(a).toMatchObject({ peakUsedMb: 8192, starvedMs: 0 });
    expect(b).toMatchObject({ applicationWaits: { worstMs: 9 * MINUTE }, starvedMs: 9 * MINUTE });
  });

  test('a wait that outlasts the run is for ever', () => {
    const [a, b] = run(CONTEST.replace('7, duration: 10m', '8, duration: forever'), GREEDY).queues;
    expect(a).toMatchObject({
      applicationWaits: { worstMs: 0 },
      containerWaits: { worstMs: 'for ever' },
      starvedMs: 0,
    });
    expect(b).toMatchObject({
      applicationWaits: { worstMs: 'for ever' },
      containerWaits: { worstMs: null },
      starvedMs: 'for ever',
    });
  });

  test('preemption counts against the loser, whose tasks wait anew', () => {
    const [a, b] = run(CONTEST, { ...GREEDY, 'yarn.resourcemanager.scheduler.monitor.enable': true }).queues;
    expect(a).toMatchObject({ preemptions: 2, containerWaits: { count: 9 } });
    expect(a.containerWaits.worstMs).toBeLessThan(90_000);
    expect(b.applicationWaits.worstMs).toBeLessThan(20_000);
  });

  test('each job that does not succeed has its reason, and the run ends by itself', () => {
    const { troubles, endMs } = run(`${ONE_NODE}jobs:
      - { name: typo, queue: defualt, duration: 1m }
      - { name: service, tasks: 3, duration: forever }
      - { name: late, at: 1m, duration: 1m }
      - { name: impatient, at: 1m, lifetime: 5h, duration: 1m }`);
    expect(troubles.map(({ job, fate, reasons }) => `${job} ${fate} ${reasons[0].code}`)).toEqual([
      'typo refused UNKNOWN_QUEUE',
      'service never finished RUNS_FOR_EVER',
      'late never ran PARTITION_FULL',
      'impatient killed KILLED',
    ]);
    expect(endMs).toBe(301 * MINUTE);
  });

  test('groups reach the queue mappings, and labels their partitions', () => {
    const labelled = { ...HALVES, 'queue-mappings': 'g:ml:b', 'root.@X.capacity': 100, 'root.b.@X.capacity': 100 };
    const { queues, setup } = run('jobs: [{ groups: ml, label: X, am-label: "", tasks: 2, duration: 1m }]', labelled);
    expect(setup.nodes.map(({ label }) => label)).toEqual(['X', 'X', '', '']);
    expect(queues.filter(({ peakUsedMb }) => peakUsedMb > 0)).toMatchObject([
      { queue: 'root.b', partition: '', peakUsedMb: 1024, applicationWaits: { count: 1 } },
      { queue: 'root.b', partition: 'X', peakUsedMb: 2048, containerWaits: { count: 2 } },
    ]);
  });

  test("the folder's nodes come before the workload's", () => {
    const { setup } = run(`${TWO_NODES}jobs: [{ duration: 1s }]`, undefined, {
      'cluster.yaml': 'nodes: [{ name: own }]',
    });
    expect(setup.nodes.map(({ name }) => name)).toEqual(['own']);
    expect(setup.warnings.join()).toContain('those of the workload are not used');
  });
});

describe('events', () => {
  const withEvents = (events, nodes = TWO_NODES) =>
    run(`${nodes}jobs: [{ tasks: 7, duration: 10m }]\nevents: [${events}]`);

  test('a node that joins takes what waits', () => {
    expect(withEvents('{ at: 2m, join: { name: n2 } }', ONE_NODE).endMs).toBe(12 * MINUTE);
  });

  test('the tasks of a node that leaves run again, when it is back', () => {
    const { endMs, containers } = withEvents('{ at: 1m, leave: n2 }, { at: 3m, restart: n2 }');
    expect({ endMs, containers }).toEqual({ endMs: 13 * MINUTE, containers: 11 });
  });

  test('a node that crashes is lost only after the expiry', () => {
    const { endMs } = withEvents('{ at: 1m, crash: n2 }, { at: 1m, join: { name: n3 } }');
    expect((endMs - 11 * MINUTE) / 1000).toBeCloseTo(30, -1);
  });

  test('a failing node fails a job, unless it is mended in time', () => {
    const failing = (mend) => run(`${ONE_NODE}jobs: [{ duration: 10m }]\nevents: [{ at: 0, fail: n1 }${mend}]`);
    expect(failing('').troubles).toMatchObject([{ fate: 'failed' }]);
    expect(failing(', { at: 30s, mend: n1 }')).toMatchObject({ troubles: [], containers: 2, endMs: 11 * MINUTE });
  });

  test('a relabelled node serves its new partition', () => {
    const nodes = 'nodes: [{ name: n1, memory: 4 GB }, { name: n2, label: X }]\n';
    expect(withEvents('{ at: 1m, relabel: { n2: "" } }', nodes).endMs).toBe(11 * MINUTE);
  });

  test('use moves to the new partition with a relabelled node', () => {
    const { queues } = run(`nodes: [{ name: g, memory: 4 GB, label: X }]
jobs: [{ label: X, am-label: X, tasks: 3, duration: 20m }]
events: [{ at: 5m, relabel: { g: "" } }]`);
    expect(queues).toMatchObject([
      { partition: '', meanUsedMb: 3072 },
      { partition: 'X', meanUsedMb: 1024 },
    ]);
  });

  test.each([
    ['does not load', 'set: { root.a.capacity: 90 }'],
    ['names a folder that does not load', 'refresh: bad'],
    ['removes a busy queue', 'set: { root.queues: b, root.b.capacity: 100 }'],
  ])('a change that %s is forgotten, and an accepted one is kept', (_, refused) => {
    const { events, endMs } = run(
      `${TWO_NODES}jobs: [{ queue: a, at: 1m, tasks: 7, duration: 10m }]
events: [{ at: 0, set: { root.a.maximum-capacity: 75 } }, { at: 2m, ${refused} }, { at: 3m, set: { root.a.user-limit-factor: 2 } }]`,
      HALVES,
      { 'bad/capacity-scheduler.xml': queuesOf({ ...HALVES, 'root.a.capacity': 90 }) },
    );
    expect(events.map(({ refusal }) => refusal !== null)).toEqual([false, true, false]);
    expect(endMs).toBe(21 * MINUTE);
  });

  test('a key that a refresh does not apply gets a warning', () => {
    const set = 'heddle.blacklist.policy: hadoop, yarn.resourcemanager.scheduler.monitor.enable: true';
    expect(withEvents(`{ at: 1m, set: { ${set} } }`).setup.warnings.filter((text) => text.includes('refresh'))).toEqual(
      [expect.stringMatching(/work:3: A refresh does not apply "heddle.blacklist.policy"/)],
    );
  });

  test('a refresh takes settings or a folder, and a bad one changes nothing', () => {
    const refreshing = (event) =>
      run(`${TWO_NODES}jobs: [{ queue: a, tasks: 7, duration: 10m }]\nevents: [{ at: 1m, ${event} }]`, HALVES, {
        'next/capacity-scheduler.xml': queuesOf({ ...HALVES, 'user-limit-factor': 2 }),
      });
    expect(refreshing('set: { root.a.user-limit-factor: 2 }').endMs).toBe(11 * MINUTE);
    expect(refreshing('refresh: next').endMs).toBe(11 * MINUTE);
    expect(refreshing('set: { root.a.capacity: 90 }')).toMatchObject({
      endMs: 30 * MINUTE,
      events: [{ refusal: { message: expect.stringContaining('140') } }],
    });
  });
});

describe('YAML', () => {
  test.each([
    ['{ every: 6h', [0, 360, 720, 1080]],
    ['{ At: 1h30m, every: 30 min, until: 2.5h', [90, 120]],
    ['{ at: 120s, times: 2', [2, 2]],
    ['{ every: 2d, times: 2', [0, 2880]],
  ])('%s } arrives at minutes %j', (entry, minutes) => {
    expect(read(`jobs: [${entry}, duration: 1s }]`).jobs.map(({ atMs }) => atMs / MINUTE)).toEqual(minutes);
  });

  test('a repetition lasts a day from its drawn start', () => {
    expect(read('jobs: [{ at: 0..300d, every: 6h, duration: 1s }]').jobs).toHaveLength(4);
  });

  test('a range is drawn from end to end', () => {
    const { jobs } = read('jobs: [{ times: 60, tasks: 2-4, duration: 1s to 2s }]');
    expect(new Set(jobs.map(({ kinds }) => kinds[0].count))).toEqual(new Set([2, 3, 4]));
  });

  test.each([
    ['jobs:\n  - duration: 1m\n    pool: a', /work:3: There is no field "pool".*Use name/],
    ['jobs:\n  - duration: 1m\n    memroy: 1', /work:3: .*Did you mean "memory"/],
    ['jobs:\n  - duration: 90', /work:2: duration is "90", but must be a time with its unit/],
    ['jobs:\n  - tasks: 9..3', /2 errors:[\s\S]*rising range/],
    ['jobs:\n  - { duration: 1m, until: 1h }', /work:2: `until` ends a repetition/],
    ['jobs:\n  - { duration: 1m, every: 1ms }', /work:2: This makes more than 1000000 jobs/],
    ['jobs: [{ duration: 1m }]\nevents:\n  - { at: 1m }', /work:3: An event does one thing/],
    ['jobs: [{ duration: 1m }]\nevents:\n  - at: 1m\n    leave: n9', /work:4: .* has no node "n9"/],
    ['jobs: [{ duration: 1m }]\nevents:\n  - { at: 1m, join: { name: n1 } }', /work:3: .*already has a node/],
    ['jobs: [{ duration: 1m }]\nevents:\n  - { at: 1m, refresh: work/x }', /work:3: There is no folder/],
    ['jobs:\n  - { duration: 1m, at: 5m..2h, every: 1h, until: 10m }', /work:2: .*the end of its range/],
    ['<?xml version="1.0"?>\n<apps><app/></apps>', /work: .*Accept: application\/json/],
    ['jobs: [\n{', /work:2: This is not valid YAML/],
    ['', /work: It has no job/],
  ])('%j is refused with its line', (text, message) => {
    expect(() => run(text)).toThrow(message);
  });
});

describe('an SLS trace', () => {
  const TRACE = `{ "num.nodes": 3, "num.racks": 2 } // the header
    { "am.type": "mapreduce", "job.start.ms": 5000, "job.id": "sort", "job.queue.name": "default",
      "job.tasks": [
        { "count": 2, "container.host": "/r/h1", "container.start.ms": 7000, "container.end.ms": 37000 },
        { "container.duration.ms": 60000, "container.memory-mb": 2048, "container.type": "map" },
        { "duration.ms": 20000, "container.type": "reduce", "container.request.delay": 5000 }
      ] }`;

  test('runs each kind of container, and the reduces after the maps', () => {
    const { endMs, queues, setup, jobs } = run(TRACE);
    expect(setup.nodes.map(({ rack }) => rack)).toEqual(['/rack1', '/rack2', '/rack1']);
    expect(jobs.succeeded).toBe(1);
    expect(endMs).toBe(85_000);
    expect(queues).toMatchObject([{ peakUsedMb: 5120, containerWaits: { count: 4, worstMs: 0 } }]);
  });

  test('has the nodes that its tasks name, if it has no header', () => {
    expect(read(TRACE.replace(/.*/, '')).nodes).toEqual([{ name: 'h1', rack: '/r' }]);
  });

  test('runs a preempted container again', () => {
    const job = (queue, atMs, tasks) =>
      JSON.stringify({ 'job.start.ms': atMs, 'job.queue.name': queue, 'job.tasks': tasks });
    const long = [1, 2].map((priority) => ({ count: 4, 'duration.ms': 600_000, 'container.priority': priority }));
    const trace = `{"num.nodes": 1}${job('a', 0, long)}${job('b', 1000, [{ 'duration.ms': 1000 }])}`;
    const queues = { ...HALVES, 'user-limit-factor': 2, 'yarn.resourcemanager.scheduler.monitor.enable': true };
    expect(run(trace, queues)).toMatchObject({ troubles: [], preemptions: 2, containers: 11 });
  });

  test.each([
    ['"count": 2', '"count": "two"', /work:4: count is "two"/],
    ['"job.queue.name"', '"job.queue.nam"', /work:2: .*Did you mean "job.queue.name"/],
    ['"duration.ms": 20000,', '', /work:6: This task needs container.duration.ms/],
    ['60000,', '60000', /work:5: This is not valid JSON/],
    ['60000,', 'NaN,', /work:5: This is not valid JSON. Unexpected token 'N'/],
    ['] }', ']', /work:2: .*never closed/],
  ])('%s as %j is refused with its line', (from, to, message) => {
    expect(() => read(TRACE.replace(from, to))).toThrow(message);
  });
});

test('a saved list of applications keeps their arrivals and memory-seconds', () => {
  const app = { user: 'etl', queue: 'root.default', priority: 0, amNodeLabelExpression: '' };
  const times = (startedTime) => ({ startedTime, launchTime: startedTime + 20_000, elapsedTime: 120_000 });
  const apps = [
    { ...app, id: 'second', ...times(1_700_000_060_000), memorySeconds: 512 * 100, vcoreSeconds: 200 },
    { ...app, id: 'first', ...times(1_700_000_000_000), memorySeconds: 9216 * 100, vcoreSeconds: 500 },
    { ...app, id: 'never', ...times(1_700_000_000_000), memorySeconds: 0, vcoreSeconds: 0 },
  ];
  const { jobs, notes } = read(JSON.stringify({ apps: { app: apps } }));
  expect(jobs).toMatchObject([
    { name: 'first', atMs: 0, kinds: [{ count: 4, size: { memoryMb: 2048 } }] },
    { name: 'second', atMs: MINUTE, kinds: [{ count: 1, size: { memoryMb: 1024 } }] },
  ]);
  expect(jobs.map(({ kinds }) => kinds[0].durationMs(0))).toEqual([100_000, 100_000]);
  expect(notes).toEqual([{ code: 'APPS_APPROXIMATED', skipped: 1 }]);
  expect(() => read('{"apps":null}')).toThrow('no job');
});
