import { table } from '../../cli/output.ts';
import { type Benchmark, median, ROUNDS, verdict } from '../measure.ts';
import { SchedulerLoad } from '../scheduler-load.ts';

const ALLOCATIONS = 50_000;
const MOST_GROWTH = 2;

/** Processor time, which other work on the machine disturbs less than the clock. */
function microsecondsEach(load: SchedulerLoad): number {
  const before = process.cpuUsage();
  load.churn(ALLOCATIONS);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / ALLOCATIONS;
}

function measure(fullness: number) {
  const [small, large] = [new SchedulerLoad(500, fullness), new SchedulerLoad(5000, fullness)];
  const [, ...rounds] = Array.from(
    { length: ROUNDS + 1 },
    () => [microsecondsEach(small), microsecondsEach(large)] as const,
  );
  return { fullness, small: median(rounds.map(([cost]) => cost)), large: median(rounds.map(([, cost]) => cost)) };
}

const rate = (microseconds: number) => `${(Math.round(1000 / microseconds) * 1000).toLocaleString('en')}/s`;

export const benchmark: Benchmark = {
  about: 'allocations a second in the scheduler core, each with its release',
  run: () =>
    table(
      [
        { title: 'Full', cell: ({ fullness }) => `${fullness * 100}%` },
        { title: '500 nodes', cell: ({ small }) => rate(small) },
        { title: '5,000 nodes', cell: ({ large }) => rate(large) },
        { title: 'Cost ratio', cell: ({ small, large }) => `${(large / small).toFixed(2)}×` },
        { title: `At most ${MOST_GROWTH}×`, cell: ({ small, large }) => verdict(large / small <= MOST_GROWTH) },
      ],
      [0.05, 0.95].map(measure),
    ),
};
