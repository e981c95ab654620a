import { describe, expect, test } from 'vitest';
import { HADOOP_POLICY, HEDDLE_POLICY } from '../../../lib/policy.ts';
import { allQueues, findQueue } from '../../../lib/queues/placement.ts';
import { refreshedConfig } from '../../../lib/queues/refresh.ts';
import { children, configOf, HALVES } from './trees.ts';

const BEFORE = { ...children('root', { a: 100 }), ...children('root.a', { x: 50, y: 50 }) };
const MOVED = { ...children('root', { a: 50, x: 50 }), ...children('root.a', { y: 100 }) };
const SPLIT = { ...HALVES, ...children('root.a', { a1: 100 }) };
const STOPPED = { ...HALVES, 'root.a.state': 'STOPPED' };
const SMALLER = { ...HALVES, 'root.a.maximum-allocation-mb': 2048 };

const refresher =
  (policy) =>
  (before, after, ...busy) =>
    refreshedConfig(configOf(before), configOf(after), policy, (path) => busy.includes(path));

describe('by default', () => {
  const refresh = refresher(HEDDLE_POLICY);

  test.each([
    ['moving an empty queue', BEFORE, MOVED],
    ['splitting an empty leaf', HALVES, SPLIT],
    ['dropping a STOPPED key', STOPPED, HALVES],
    ['lowering the largest container', HALVES, SMALLER],
  ])('%s gives what a fresh start would', (_, before, after) => {
    expect(refresh(before, after, 'root.b')).toEqual(configOf(after));
  });

  test('a leaf with applications may neither go nor become a parent', () => {
    expect(() => refresh(HALVES, SPLIT, 'root.a')).toThrow(
      'root.a still has applications, so it cannot become a parent',
    );
    expect(() => refresh(BEFORE, HALVES, 'root.a.x', 'root.a.y')).toThrow(/root.a.x .* removed.*\n.*root.a.y /);
  });
});

describe("under Hadoop's rules", () => {
  const refresh = refresher(HADOOP_POLICY);
  const paths = (config) => allQueues(config).map(({ path }) => path);

  test('a queue must be stopped to move or to split, before or in the new file', () => {
    expect(() => refresh(BEFORE, MOVED)).toThrow('root.a.x cannot be removed while it is running');
    expect(() => refresh(HALVES, SPLIT)).toThrow('root.a cannot become a parent');
    expect(paths(refresh(BEFORE, { ...MOVED, 'root.a.x.state': 'STOPPED' }))).toContain('root.x');
    expect(paths(refresh(STOPPED, SPLIT))).toContain('root.a.a1');
  });

  test('a sibling with no capacity may be added', () => {
    expect(paths(refresh(HALVES, children('root', { a: 50, b: 50, c: 0 })))).toContain('root.c');
  });

  test('only RUNNING restarts a queue, and only under a running parent', () => {
    expect(findQueue(refresh(STOPPED, HALVES), 'a').stopped).toBe(true);
    expect(findQueue(refresh(STOPPED, { ...HALVES, 'root.a.state': 'RUNNING' }), 'a').stopped).toBe(false);
    expect(() => refresh(STOPPED, { ...SPLIT, 'root.a.a1.state': 'RUNNING' })).toThrow('root.a.a1 cannot run');
  });

  test('the largest container may rise but not fall', () => {
    expect(() => refresh(HALVES, SMALLER)).toThrow('cannot lower the largest container of root.a to 2048');
    expect(refresh(SMALLER, HALVES)).toEqual(configOf(HALVES));
  });
});
