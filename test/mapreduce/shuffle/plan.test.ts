import { expect, test } from 'vitest';
import { formatTaskAttemptId } from '../../../lib/ids.ts';
import { FetchPlan } from '../../../mapreduce/shuffle/plan.ts';

const id = (task, attempt = 0, type = 'm') =>
  formatTaskAttemptId({ applicationId: 'application_1_0001', type, task, attempt });
const node = (name, fields = {}) => ({ name, address: `${name}:1`, token: 't', state: 'RUNNING', ...fields });
const on = (name, ...tags) => ({ nodes: [node(name)], outputs: tags.map((tag) => ({ tag, node: name })) });
const newPlan = (maps, skipped) =>
  new FetchPlan(maps, { parallelCopies: 2, stallMs: 5000, patienceMs: 10_000 }, skipped);

/** Fails every call at once, and returns how many there were. */
function failBetween(plan, fromMs, untilMs) {
  let calls = 0;
  for (let nowMs = fromMs; nowMs < untilMs; nowMs += 100) {
    for (const fetch of plan.start(nowMs)) {
      plan.end(fetch, nowMs);
      calls++;
    }
  }
  return calls;
}

function succeed(plan, fetch) {
  for (const attemptId of fetch.attemptIds) plan.fetched(fetch, attemptId);
  plan.end(fetch, 0);
}

test('nodes take turns, a few at once, each with one call for several outputs', () => {
  const plan = newPlan(32);
  plan.learn(on('a', ...Array.from({ length: 30 }, (_, map) => id(map))), 0);
  plan.learn(on('b', id(30)), 0);
  plan.learn(on('c', id(31), id(0, 0, 'r'), id(32), 'another tag'), 0);
  const shape = (fetches) => fetches.map((fetch) => `${fetch.node.name} ${fetch.attemptIds.length}`);
  const first = plan.start(0);
  expect([shape(first), plan.start(0)]).toEqual([['a 20', 'b 1'], []]);
  for (const fetch of first) succeed(plan, fetch);
  const second = plan.start(0);
  expect([shape(second), plan.isComplete]).toEqual([['c 1', 'a 10'], false]);
  for (const fetch of second) succeed(plan, fetch);
  expect(plan.isComplete).toBe(true);
});

test('a map is fetched once, however many attempts it has and however often they are told', () => {
  const plan = newPlan(2);
  for (const update of [on('a', id(0)), on('b', id(0, 1)), on('a', id(0))]) plan.learn(update, 0);
  const fetches = plan.start(0);
  expect(fetches.flatMap(({ attemptIds }) => attemptIds)).toEqual([id(0)]);
  succeed(plan, fetches[0]);
  plan.learn(on('a', id(0)), 0);
  expect([plan.start(0), plan.isComplete]).toEqual([[], false]);
});

test('a silent node is tried with back-off, reported once patience ends, and forgotten for another attempt', () => {
  const plan = newPlan(1);
  plan.learn(on('a', id(0)), 0);
  expect(failBetween(plan, 0, 10_000)).toBe(9);
  expect(plan.unfetchable).toEqual([]);
  failBetween(plan, 10_000, 12_000);
  expect(plan.unfetchable).toEqual([id(0)]);
  plan.learn(on('b', id(0, 1)), 20_000);
  const [fetch, ...others] = plan.start(20_000);
  expect([fetch.attemptIds, others]).toEqual([[id(0, 1)], []]);
  succeed(plan, fetch);
  expect([plan.unfetchable, plan.isComplete]).toEqual([[], true]);
});

test('time without a ResourceManager counts against no node', () => {
  const plan = newPlan(1);
  plan.learn(on('a', id(0)), 0);
  plan.loseResourceManager();
  failBetween(plan, 0, 60_000);
  plan.learn(on('a', id(0)), 60_000);
  failBetween(plan, 60_000, 65_000);
  expect(plan.unfetchable).toEqual([]);
  failBetween(plan, 65_000, 72_000);
  expect(plan.unfetchable).toEqual([id(0)]);
});

test('a call is stalled by silence, or by its node moving', () => {
  const plan = newPlan(1);
  plan.learn(on('a', id(0)), 0);
  const [fetch] = plan.start(0);
  plan.heard(fetch, 4000);
  expect([plan.stalled(8999), plan.stalled(9000)]).toEqual([[], [fetch]]);
  plan.learn({ nodes: [node('a', { address: 'a:2' })], outputs: [] }, 4000);
  expect(plan.stalled(4000)).toEqual([fetch]);
});

test('a map that the job does without is neither fetched nor waited for', () => {
  const plan = newPlan(2, [0]);
  plan.learn(on('a', id(0), id(1)), 0);
  const [fetch] = plan.start(0);
  succeed(plan, fetch);
  expect([fetch.attemptIds, plan.isComplete]).toEqual([[id(1)], true]);
});
