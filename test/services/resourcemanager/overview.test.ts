import { expect, onTestFinished, test, vi } from 'vitest';
import {
  ApplicationSearch,
  ApplicationUpdate,
  ContainerReport,
  NodeTile,
  QueueList,
} from '../../../lib/protocol/messages.ts';
import { applicationFeed } from '../../../services/resourcemanager/http/heddle/application-feed.ts';
import { layoutSubject } from '../../../services/resourcemanager/http/heddle/live.ts';
import { Snapshots } from '../../../services/resourcemanager/http/heddle/snapshots.ts';
import { QueueRecorder } from '../../../services/resourcemanager/overview/queue-history.ts';
import { searchApplications } from '../../../services/resourcemanager/overview/search.ts';

const HOUR_MS = 3_600_000;
const using = (amounts) =>
  QueueList.create({
    queues: Object.entries(amounts).map(([path, memoryMb]) => ({ path, shares: [{ used: { memoryMb } }] })),
  });

test('two days of samples leave one day of history, dense at its end', () => {
  const recorder = new QueueRecorder();
  for (let nowMs = 0; nowMs <= 48 * HOUR_MS; nowMs += 10_000) recorder.record(using({ a: nowMs + 1 }), nowMs);
  const { timesMs, series } = recorder.history();
  expect(timesMs.length).toBeLessThan(170);
  expect(timesMs[0]).toBe(24 * HOUR_MS);
  expect(Math.max(...timesMs.slice(1).map((timeMs, place) => timeMs - timesMs[place]))).toBe(HOUR_MS / 3);
  expect(timesMs.at(-1) - timesMs.at(-31)).toBe(300_000);
  expect(series[0].memoryMb.used).toEqual(timesMs.map((timeMs) => timeMs + 1));
});

test('a new queue has zeros for its past, and a removed one goes', () => {
  const recorder = new QueueRecorder();
  recorder.record(using({ old: 1, idle: 2, unused: 0 }), 1000);
  recorder.record(using({ fresh: 3, idle: 0, unused: 0 }), 2000);
  const used = recorder.history().series.map(({ queue, memoryMb }) => [queue, ...memoryMb.used]);
  expect(used).toEqual([
    ['fresh', 0, 3],
    ['idle', 2, 0],
  ]);
});

function viewerOf(snapshots, variant, read) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const events = snapshots.follow({ name: 'beat', variant, read }, stop.signal)[Symbol.asyncIterator]();
  return async () => JSON.parse(String((await events.next()).value).split('data: ')[1]).nowMs;
}

test('viewers share a snapshot, and a slow one skips to the newest', async () => {
  const snapshots = new Snapshots();
  let reads = 0;
  const read = async () => ({ nowMs: ++reads });
  const [quick, slow] = [viewerOf(snapshots, 'same', read), viewerOf(snapshots, 'same', read)];
  expect(await Promise.all([quick(), slow()])).toEqual([1, 1]);
  expect([await quick(), await quick()]).toEqual([2, 3]);
  expect(await slow()).toBeGreaterThanOrEqual(3);
  expect(await viewerOf(snapshots, 'other', async () => ({ nowMs: -1 }))()).toBe(-1);
});

test('a dear snapshot is taken less often, and one that has not changed is not sent', async () => {
  const takenMs = [];
  const next = viewerOf(new Snapshots(), '', async () => {
    takenMs.push(performance.now());
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, takenMs.length === 1 ? 10 : 0);
    return { nowMs: takenMs.length < 3 ? 0 : 1 };
  });
  expect([await next(), await next()]).toEqual([0, 1]);
  expect(takenMs[1] - takenMs[0]).toBeGreaterThan(790);
});

test('of 5,000 nodes only those that changed are sent again, unless the viewer or the nodes are new', async () => {
  let nodes = Array.from({ length: 5000 }, (_, index) => NodeTile.create({ name: `n${index}` }));
  // Time passes only when a snapshot is wanted, and none costs any.
  let nowMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  onTestFinished(() => clock.mockRestore());
  const snapshots = new Snapshots();
  const subject = layoutSubject(async () => ({ queues: ['root.a'], nodes }));
  const viewer = () => {
    const events = snapshots.follow(subject, new AbortController().signal)[Symbol.asyncIterator]();
    return async () => {
      nowMs += 1000;
      const [, name, json] = /event: (.*)\ndata: (.*)/.exec((await events.next()).value);
      const data = JSON.parse(json);
      return [name, (data.nodes ?? data).length];
    };
  };
  const change = (place) => (nodes = nodes.with(place, { ...nodes[place], listings: 1 }));
  const [quick, slow] = [viewer(), viewer()];
  expect([await quick(), await slow()]).toEqual([
    ['layout', 5000],
    ['layout', 5000],
  ]);
  for (const place of [7, 8]) {
    change(place);
    expect(await quick()).toEqual(['tiles', 1]);
  }
  expect(await slow()).toEqual(['layout', 5000]);
  nodes = nodes.slice(1);
  expect(await quick()).toEqual(['layout', 4999]);
});

test('a busy application’s feed sends little for each container, and rests longer the more it sent', async () => {
  const container = ContainerReport.create({
    id: 'c'.repeat(38),
    note: new Uint8Array(999),
    logDirectory: '/d'.repeat(99),
  });
  async function* updates() {
    for (const length of [1, 200, 50, 200, 200, 200, 1])
      yield ApplicationUpdate.create({ containers: Array(length).fill(container) });
  }
  const restsMs = [];
  let bytes = 0;
  for await (const event of applicationFeed(updates(), undefined, async (ms) => void restsMs.push(ms)))
    bytes += event.length;
  expect(restsMs).toEqual([400, 1000, 2000]);
  expect(bytes / 852).toBeLessThan(200);
});

test('a search finds a parent queue’s applications by its name as by its path', () => {
  const applications = new Map(
    ['root.etl.in', 'root.etl.out', 'root.etl2'].map((queue) => [queue, { record: { queue } }]),
  );
  const matches = (queue) =>
    searchApplications({ applications }, ApplicationSearch.create({ queue, offset: 3 })).matches;
  expect(['root', 'root.etl', 'etl', 'etl.in', 'in', 'et'].map(matches)).toEqual([3, 2, 2, 1, 1, 0]);
});
