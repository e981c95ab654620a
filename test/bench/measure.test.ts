import { expect, test } from 'vitest';
import { bestOf, describe, judge, Missing, median, Outrun, resultOf, takeTurns } from '../../bench/measure.ts';
import { countTasks } from '../../bench/peers/concurrency.ts';

const failing = (name, error) => ({
  name,
  round() {
    throw error;
  },
});

test('a median is the middle figure by value, or the mean of the middle two', () => {
  expect([median([10, 9, 100]), median([4, 1, 30, 2])]).toEqual([10, 3]);
});

test('contenders take turns, warm-ups are not counted, and a slow one may sit rounds out', async () => {
  let turn = 0;
  const round = () => ++turn;
  const contenders = [
    { name: 'quick', round },
    { name: 'slow', round, rounds: 1 },
  ];
  const [quick, slow] = await takeTurns(contenders, { rounds: 3, warmUps: 1 });
  expect([quick.figures, slow.figures]).toEqual([[3, 5, 6], [4]]);
});

test('a report gives medians and spread, and says why a peer has no figure', async () => {
  const absent = await takeTurns([failing('b', new Missing('no java')), failing('c', new Outrun('too slow'))]);
  expect(describe([resultOf('ours', [1234.5, 2.345, 20]), resultOf('a', [7]), ...absent], 'ms')).toEqual([
    'ours  20 ms (2.35 to 1,235, 3 rounds)',
    'a     7 ms (1 round)',
    'b     missing: no java',
    'c     stopped: too slow',
  ]);
});

test('any other failure fails the benchmark', async () => {
  await expect(takeTurns([failing('a', new Error('wrong output'))])).rejects.toThrow('wrong output');
});

test("the ratio is against a peer's better set-up, and there is none if a set-up is missing", async () => {
  const [missing, outrun] = await takeTurns([failing('a', new Missing('')), failing('b', new Outrun(''))]);
  const both = [resultOf('tuned', [1, 2, 9]), resultOf('defaults', [5])];
  expect([bestOf(both, 'lowest'), bestOf(both, 'highest'), bestOf([...both, outrun], 'lowest')]).toEqual([2, 5, 2]);
  expect([bestOf([...both, missing], 'lowest'), bestOf([], 'highest')]).toEqual([Number.NaN, Number.NaN]);
});

test.each([
  [10, { atLeast: 10 }, '10× as fast; the target of at least 10× is met'],
  [0.3, { atLeast: 1 / 3 }, '0.3× as fast; the target of at least 0.333× is MISSED'],
  [2.01, { atMost: 2 }, '2.01× as fast; the target of at most 2× is MISSED'],
  [Number.NaN, { atMost: 2 }, 'not measured: how many times as fast'],
])('a ratio of %d is judged against %o', (ratio, target, line) => {
  expect(judge(ratio, 'as fast', target)).toBe(line);
});

test('marks of starts and ends tell how many tasks ran, and how many at once', () => {
  expect(countTasks('+\n+\n-\n+\n+\n-\n-\n+\n-\n')).toEqual({ ended: 4, mostAtOnce: 3 });
});
