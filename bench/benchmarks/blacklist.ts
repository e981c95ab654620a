import { table } from '../../cli/output.ts';
import { type Benchmark, verdict } from '../measure.ts';
import { isWinnable, type Outcome, play, scenarioOf } from '../workloads/bad-nodes.ts';

const SCENARIOS = 1000;

function totalsOf(policy: string) {
  const played = Array.from({ length: SCENARIOS }, (_, seed) => scenarioOf(seed)).map((scenario) => ({
    ...play(scenario, { 'heddle.blacklist.policy': policy }),
    isWinnable: isWinnable(scenario),
  }));
  const sum = (field: Exclude<keyof Outcome, 'ending'>) => played.reduce((total, outcome) => total + outcome[field], 0);
  const finished = played.filter(({ ending }) => ending === 'finished');
  return {
    policy,
    finished: finished.length,
    hung: played.filter(({ ending }) => ending === 'hung').length,
    won: finished.filter((outcome) => outcome.isWinnable).length,
    winnable: played.filter((outcome) => outcome.isWinnable).length,
    wasted: sum('wastedAttempts') / finished.length,
    failed: sum('failedAttempts') / finished.length,
    listed: sum('healthyListed'),
    blamed: sum('healthyBlamed'),
  };
}

export const benchmark: Benchmark = {
  about: `${SCENARIOS} seeded jobs on clusters with bad nodes, under each policy`,
  run() {
    const [hadoop, adaptive] = [totalsOf('hadoop'), totalsOf('adaptive')];
    const lines = table(
      [
        { title: 'Policy', cell: ({ policy }) => policy },
        { title: 'Finished', cell: ({ finished }) => finished },
        { title: 'Hung', cell: ({ hung }) => hung },
        { title: 'Of the winnable', cell: ({ won, winnable }) => `${won} of ${winnable}` },
        { title: 'Wasted per job', cell: ({ wasted }) => wasted.toFixed(1) },
        { title: 'Of which failed', cell: ({ failed }) => failed.toFixed(1) },
        { title: 'Healthy listed', cell: ({ listed }) => listed },
        { title: 'Healthy blamed', cell: ({ blamed }) => blamed },
      ],
      [hadoop, adaptive],
    );
    const [won, waste] = [adaptive.won / adaptive.winnable, adaptive.wasted / hadoop.wasted];
    return [
      ...lines,
      `adaptive finishes ${(100 * won).toFixed(1)}% of the winnable jobs; the aim of 99.9% is ${verdict(won >= 0.999)}`,
      `it wastes ${waste.toFixed(2)} of what hadoop does per finished job; the aim of 0.5 is ${verdict(waste <= 0.5)}`,
    ];
  },
};
