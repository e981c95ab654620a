// What a task costs its AppMaster must not grow with the size of the job, however many tasks fail.
import { afterEach, expect, test, vi } from 'vitest';
import { MasterClient } from '../../../client/master/master-client.ts';
import { NodeTurns } from '../../../client/master/node-turns.ts';
import { shellSubmission } from '../../../client/shell-job.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { TASK_COUNTERS } from '../../../lib/mapreduce/task-counters.ts';
import { Ask, TaskNote } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';
import { Backlog, MOST_RETRIES_IN_PLAN } from '../../../services/appmaster/core/backlog.ts';
import { Evidence } from '../../../services/appmaster/core/blacklist/evidence.ts';
import { Counters } from '../../../services/appmaster/core/mapreduce/counters.ts';
import { newTask } from '../../../services/appmaster/core/task.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';

afterEach(() => vi.restoreAllMocks());

function run({ taskCount, slots, settings = {}, result }) {
  const cluster = new SimulatedCluster(Configuration.of({}));
  for (const name of ['n1', 'n2']) cluster.addNode({ name, resource: resource(512 * slots, slots) });
  cluster.clock.advance(0);
  const submission = shellSubmission({ command: 'work', taskCount, keepGoing: true }, Configuration.of(settings));
  const task = ({ spec: { literalEnvironment } }) =>
    result(Number(literalEnvironment.HEDDLE_TASK_INDEX), Number(literalEnvironment.HEDDLE_TASK_ATTEMPT));
  const id = cluster.submit(submission, { task });
  cluster.clock.advance(600_000, () => cluster.report(id).finalStatus !== 'UNDEFINED');
  return cluster.report(id);
}

test('quick tasks share a report of progress', () => {
  const reports = vi.spyOn(MasterClient.prototype, 'report');
  const { progress } = run({ taskCount: 400, slots: 2, result: () => ({ durationMs: 1, exitCode: 0 }) });
  expect(progress).toMatchObject({ succeeded: 400, running: 0 });
  expect(reports.mock.calls.length).toBeLessThan(120);
});

test('a plan looks at a bounded number of the retries that have piled up, oldest first', () => {
  const backlog = new Backlog({ ask: Ask.create(), retryPriority: 0, askIds: { first: 0, step: 1 } });
  let looks = 0;
  const pausedUntil = (atMs) => ({
    atMs,
    get notBeforeMs() {
      looks++;
      return atMs;
    },
  });
  for (let atMs = 1; atMs <= 10_000; atMs++) backlog.addRetry(pausedUntil(atMs), 0);
  backlog.dueRetries(5000);
  looks = 0;
  const due = backlog.dueRetries(5000);
  expect(looks).toBe(1);
  expect(due.map(({ atMs }) => atMs)).toEqual(Array.from({ length: MOST_RETRIES_IN_PLAN }, (_, place) => place + 1));
  expect(backlog.nextDueMs).toBe(5001);
});

test('retries beyond those that one plan looks at still run', () => {
  const taskCount = MOST_RETRIES_IN_PLAN + 20;
  const { progress } = run({
    taskCount,
    slots: taskCount,
    settings: { 'yarn.app.mapreduce.am.job.node-blacklisting.enable': 'false' },
    result: (_, attempt) => ({ durationMs: 10, exitCode: attempt === 0 ? 1 : 0 }),
  });
  expect(progress).toMatchObject({ succeeded: taskCount, failed: 0 });
});

test('a node is not judged by every broken task that has ever run there', () => {
  const sizes = [];
  const { against } = Evidence.prototype;
  vi.spyOn(Evidence.prototype, 'against').mockImplementation(function (node) {
    sizes.push(node.accusers.size);
    return against.call(this, node);
  });
  const { progress } = run({
    taskCount: 300,
    slots: 4,
    settings: { 'mapreduce.map.maxattempts': '2', 'mapreduce.job.maxtaskfailures.per.tracker': '10' },
    result: (index) => ({ durationMs: 10, exitCode: index % 6 ? 1 : 0 }),
  });
  expect(progress).toMatchObject({ succeeded: 50, failed: 250 });
  expect(Math.max(...sizes)).toBe(110);
});

test("a task that runs again replaces its counts, and a job's peak is its largest task's", () => {
  const names = Object.values(TASK_COUNTERS);
  const noteOf = (count, counters) => TaskNote.create({ standardCounts: names.map(() => count), counters });
  const tasks = [newTask('m', 0), newTask('m', 1), newTask('r', 0)];
  const counters = new Counters({ m: 2, r: 1 }, 10);
  counters.record(tasks[0], noteOf(100, { 'Own\tRetried': 5 }));
  counters.record(tasks[1], noteOf(2, { 'Own\tKept': 7 }));
  counters.record(tasks[2], noteOf(4, { 'Own\tKept': 1 }));
  counters.record(tasks[0], noteOf(1, {}));
  expect(Object.fromEntries(counters.totalsOf(tasks))).toMatchObject({
    [TASK_COUNTERS.bytesRead]: 7,
    [TASK_COUNTERS.peakMapMemoryBytes]: 4,
    'Own\tKept': 8,
    'Own\tRetried': 0,
  });
});

test('starts go to a bounded number of nodes at once, past one that never answers and those that fail', async () => {
  const turns = new NodeTurns(3);
  void turns.run('frozen', () => new Promise(() => {}));
  const underWay = [];
  let mostNodes = 0;
  const start = (node) => async () => {
    underWay.push(node);
    mostNodes = Math.max(mostNodes, new Set(underWay).size);
    await Promise.resolve();
    underWay.splice(underWay.indexOf(node), 1);
    if (node === 'n4') throw new Error('refused');
    return node;
  };
  const nodes = Array.from({ length: 30 }, (_, index) => `n${index % 10}`);
  const answers = await Promise.all(nodes.map((node) => turns.run(node, start(node)).catch(() => 'refused')));
  expect(answers).toEqual(nodes.map((node) => (node === 'n4' ? 'refused' : node)));
  expect(mostNodes).toBe(2);
});
