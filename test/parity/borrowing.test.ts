import { expect, test } from 'vitest';
import { LARGEST_CONTAINER, schedulerSettings } from '../../parity/generate/scenarios.ts';
import { askHeddle } from '../../parity/heddle.ts';

const SIZE = { memoryMb: 1024, vcores: 1 };
const job = (...counts) => ({ user: 'u', queue: 'a', master: SIZE, asks: counts.map((count) => ({ ...SIZE, count })) });

/** Two AppMasters fill the default partition, and two nodes lend ten containers. */
function borrowed(mode, ...jobs) {
  const lender = { label: 'X', memoryMb: 5120, vcores: 5 };
  const keys = { 'root.queues': 'a', 'root.a.capacity': '100', 'maximum-am-resource-percent': '1' };
  const scenario = {
    name: 'borrowing',
    settings: { ...LARGEST_CONTAINER, ...schedulerSettings(keys) },
    labels: [{ name: 'X', exclusive: false }],
    nodes: [{ label: '', memoryMb: 2048, vcores: 2 }, lender, lender],
    waves: [jobs],
  };
  return askHeddle(scenario, mode).outcomes[0].map(({ containers }) => containers[1]);
}

test("in compat mode, a later job borrows while an earlier job's next request misses its offers", () => {
  expect(borrowed('hadoop', job(4, 20), job(20))).toEqual([8, 2]);
  expect(borrowed('heddle', job(4, 20), job(20))).toEqual([10, 0]);
});

test('a request that has missed its offers keeps borrowing, and leaves no room idle', () => {
  expect(borrowed('hadoop', job(20), job(20))).toEqual([10, 0]);
});
