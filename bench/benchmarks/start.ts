import { type Benchmark, bestOf, describe, judge, millisecondsOf, scaled, takeTurns, typical } from '../measure.ts';
import { installHadoop } from '../peers/hadoop/install.ts';
import { startMiniCluster } from '../peers/hadoop/mini-cluster.ts';
import { DEFAULTS, type SetUp, TUNED } from '../peers/hadoop/set-ups.ts';
import { NODES, startHeddle } from '../peers/layout.ts';
import { withScratch } from '../scratch.ts';

const ROUNDS = 5;

const timeHeddle = () => withScratch((scratch) => millisecondsOf(() => startHeddle(scratch)));

const timeHadoop = (setUp: SetUp) =>
  withScratch(async (scratch) => {
    const installation = await installHadoop(setUp);
    return millisecondsOf(() => startMiniCluster(setUp, installation, scratch));
  });

export const benchmark: Benchmark = {
  about: `from no process and no state to a cluster with ${NODES} nodes registered`,
  async run(options) {
    const setUps = options.peers ? [TUNED, DEFAULTS] : [];
    const [ours, ...hadoop] = await takeTurns(
      [
        { name: 'Heddle', round: timeHeddle },
        ...setUps.map((setUp) => ({ name: setUp.name, round: () => timeHadoop(setUp) })),
      ],
      // The warm-up fills the file cache.
      { rounds: scaled(ROUNDS, options), warmUps: 1 },
    );
    return [
      ...describe([ours, ...hadoop], 'ms'),
      judge(bestOf(hadoop, 'lowest') / typical(ours), "as fast as Hadoop's mini cluster", { atLeast: 3 }),
    ];
  },
};
