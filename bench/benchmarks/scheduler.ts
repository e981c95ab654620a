import { buildDriver } from '../../parity/hadoop.ts';
import {
  type Benchmark,
  bestOf,
  type Contender,
  describe,
  judge,
  Missing,
  type Options,
  scaled,
  takeTurns,
  typical,
} from '../measure.ts';
import { HadoopChurn, TUNED } from '../scheduler/hadoop.ts';
import { HeddleChurn } from '../scheduler/heddle.ts';
import { withUnplaceable } from '../scheduler/unplaceable.ts';
import { NODES_PER_PARENT, type Work, workFor } from '../scheduler/work.ts';

const [NODES, UNPLACEABLE_ASKS] = [5000, 10_000];
/** Allocations in a round, which then lasts about a second on either side. */
const [HEDDLE_ROUND, HADOOP_ROUND] = [100_000, 8000];
/** With the filling before them, these give the JVM's optimising compiler some 70,000 allocations. */
const TURNS = { warmUps: 3, rounds: 7 };

/** By the clock, so that a JVM's collector has the other cores for nothing. */
function contender(name: string, churn: () => Promise<number> | number): Contender {
  const round = async () => {
    const startMs = performance.now();
    return ((await churn()) * 1000) / (performance.now() - startMs);
  };
  return { name, round };
}

/** Both set-ups, or why there are none. */
function startHadoop(work: Work, { peers }: Options): [HadoopChurn, HadoopChurn] | Missing {
  if (!peers) return new Missing('left out by --no-peers');
  try {
    buildDriver();
  } catch (error) {
    return new Missing((error as Error).message);
  }
  return [new HadoopChurn(work, {}), new HadoopChurn(work, TUNED)];
}

async function compare(options: Options): Promise<string[]> {
  const lines: string[] = [];
  const nodes = NODES_PER_PARENT * scaled(NODES / NODES_PER_PARENT, options);
  const [work, asks] = [workFor(nodes), (UNPLACEABLE_ASKS * nodes) / NODES];
  const hadoop = startHadoop(work, options);
  const ofHeddle = (name: string, churn: HeddleChurn) =>
    contender(name, () => churn.churn(scaled(HEDDLE_ROUND, options)));
  const ofHadoop = (name: string, place: 0 | 1, fullness: number) =>
    contender(name, async () => {
      if (hadoop instanceof Missing) throw hadoop;
      // Only the first round, a warm-up, finds anything to fill.
      await hadoop[place].fill(fullness);
      return hadoop[place].churn(scaled(HADOOP_ROUND, options));
    });
  try {
    for (const fullness of [0.5, 0.95]) {
      const results = await takeTurns(
        [
          ofHeddle(`Heddle, ${nodes} nodes`, new HeddleChurn(work).fill(fullness)),
          ofHeddle(`Heddle, ${NODES_PER_PARENT} nodes`, new HeddleChurn(workFor(NODES_PER_PARENT)).fill(fullness)),
          ofHeddle(`Heddle, ${asks} asks that wait`, withUnplaceable(work, asks).fill(fullness)),
          ofHadoop('Hadoop, defaults', 0, fullness),
          ofHadoop('Hadoop, tuned', 1, fullness),
        ],
        TURNS,
      );
      const [whole, small, burdened, ...peers] = results;
      const findings = [
        ...describe(results, 'a second'),
        judge(typical(whole) / bestOf(peers, 'highest'), 'as fast as Hadoop', { atLeast: 10 }),
        judge(typical(small) / typical(whole), `the cost of an allocation on ${NODES_PER_PARENT} nodes`, { atMost: 2 }),
        judge(typical(whole) / typical(burdened), 'the cost with the asks that wait', { atMost: 2 }),
      ];
      lines.push(`${fullness * 100}% full:`, ...findings.map((line) => `  ${line}`));
    }
    return lines;
  } finally {
    if (!(hadoop instanceof Missing)) for (const each of hadoop) each.close();
  }
}

export const benchmark: Benchmark = {
  about: "allocations a second, each with its release, in Heddle's and Hadoop's schedulers alone",
  run: compare,
};
