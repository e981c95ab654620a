import { expect, test } from 'vitest';
import { judge } from '../../parity/compare.ts';
import { EXAMPLE } from '../../parity/example.ts';
import { scenarioOf } from '../../parity/generate/scenarios.ts';
import { askHeddle } from '../../parity/heddle.ts';
import { pinnedSeeds, readRecording } from '../../parity/recording.ts';

test("compat mode gives Hadoop's recorded answers, but for the known disagreements", async () => {
  const recording = readRecording();
  expect(recording.size).toBeGreaterThanOrEqual(600);
  const lines = [...recording].flatMap(([seed, hadoop]) => {
    const { kind, differences } = judge(askHeddle(scenarioOf(seed)), hadoop);
    return differences.map((difference) => `seed ${seed}, ${kind}: ${difference}\n`);
  });
  await expect(lines.join('')).toMatchFileSnapshot('disagreements.txt');
  const disagreeing = new Set(lines.map((line) => line.split(',')[0]));
  expect(pinnedSeeds().size).toBe(recording.size - disagreeing.size);
});

test.each([
  ['hadoop', [20, 11, 9, 11, 7, 7]],
  ['heddle', [20, 10, 8, 10, 6, 6]],
] as const)('queues A, B and C in %s mode', (mode, expected) => {
  const standings = EXAMPLE.flatMap((scenario) => askHeddle(scenario, mode).outcomes.flat());
  expect(standings.map(({ containers }) => Math.max(...containers))).toEqual(expected);
});

const answer = (...counts: number[]) => ({
  shares: {},
  outcomes: counts.map((count) => [{ state: 'active' as const, refusedAsks: [], containers: [count] }]),
});

test.each([
  [[3], 'same'],
  [[3, 5], 'one order'],
  [[2, 5], 'in range'],
  [[4, 5], 'containers'],
  [[2], 'containers'],
])('3 containers against orders that give %j are judged "%s"', (counts, kind) => {
  expect(judge(answer(3), answer(...counts)).kind).toBe(kind);
});

test("counts that are each in range disagree if the partition's total is not", () => {
  const pairs = (...orders: number[][]) => ({
    shares: {},
    outcomes: orders.map((counts) => answer(...counts).outcomes.flat()),
  });
  const hadoop = pairs([2, 6], [6, 2]);
  expect(judge(pairs([4, 4]), hadoop).kind).toBe('in range');
  expect(judge(pairs([2, 2]), hadoop).differences).toEqual(['all in partition 0: Heddle 4, Hadoop 8']);
});
