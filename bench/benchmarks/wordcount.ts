import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { LocalCluster } from '../../client/start-cluster.ts';
import {
  type Benchmark,
  bestOf,
  type Contender,
  describe,
  judge,
  millisecondsOf,
  scaled,
  takeTurns,
} from '../measure.ts';
import type { Driver } from '../peers/driver.ts';
import { Hadoop } from '../peers/hadoop/hadoop.ts';
import { DEFAULTS, TUNED, withMapReduce } from '../peers/hadoop/set-ups.ts';
import { startHeddle, TASKS_AT_ONCE } from '../peers/layout.ts';
import { heddle } from '../programs.ts';
import { type Scratch, withScratch } from '../scratch.ts';
import { writeWords } from '../workloads/mapreduce-input.ts';

const MEGABYTES = 1000;
const ROUNDS = 3;

type Keys = Record<string, string>;

class Race {
  private readonly input: string;
  /** One map for each core, so that no process starts, or compiles, more often than it must. */
  private readonly largeSplits: Keys;
  private expected: Buffer | undefined;

  constructor(
    megabytes: number,
    private readonly scratch: Scratch,
  ) {
    this.input = this.words(megabytes);
    const splitBytes = Math.ceil((megabytes * 1e6) / Math.min(availableParallelism(), TASKS_AT_ONCE));
    this.largeSplits = { 'mapreduce.input.fileinputformat.split.minsize': `${splitBytes}` };
  }

  heddleContenders(cluster: LocalCluster): [Contender, Contender] {
    const run = (keys: Keys) => (output: string) => {
      const definitions = Object.entries(keys).map(([key, value]) => `-D${key}=${value}`);
      const args = ['jar', 'examples.jar', 'wordcount', ...definitions, this.input, output];
      return millisecondsOf(() => heddle(args, cluster.environment));
    };
    return [this.contender('Heddle, large splits', run(this.largeSplits)), this.contender('Heddle, defaults', run({}))];
  }

  hadoopContenders(): Contender[] {
    // Only the cluster and the client can be warmed: each task is a new JVM.
    const warmUp = (cluster: Driver) => cluster.time('wordcount', this.words(1), this.newOutput());
    const tuned = new Hadoop(withMapReduce(TUNED, this.largeSplits), this.scratch, warmUp);
    const defaults = new Hadoop(withMapReduce(DEFAULTS), this.scratch, warmUp);
    return [
      this.contender(TUNED.name, (output) => tuned.time('wordcount', this.input, output)),
      this.contender(DEFAULTS.name, (output) => defaults.timeAgainst(tuned, 'wordcount', this.input, output)),
    ].map((contender) => ({ ...contender, rounds: 1 }));
  }

  private contender(name: string, run: (output: string) => Promise<number>): Contender {
    const round = async () => {
      const output = this.newOutput();
      const ms = await run(output);
      const counts = readFileSync(join(output, 'part-r-00000'));
      this.expected ??= counts;
      if (!counts.equals(this.expected)) throw new Error(`The output of "${name}" differs from the first one.`);
      return ms / 1000;
    };
    return { name, round };
  }

  private words(megabytes: number): string {
    const path = join(this.scratch.folder('input'), 'words');
    writeWords(path, megabytes);
    return path;
  }

  private newOutput(): string {
    return join(this.scratch.folder('output'), 'counts');
  }
}

export const benchmark: Benchmark = {
  about: 'count the words of 1 GB',
  run: (options) =>
    withScratch(async (scratch) => {
      const race = new Race(scaled(MEGABYTES, options), scratch);
      const cluster = await startHeddle(scratch);
      const [large, defaults, ...hadoop] = await takeTurns(
        [...race.heddleContenders(cluster), ...(options.peers ? race.hadoopContenders() : [])],
        { rounds: scaled(ROUNDS, options) },
      );
      const ratio = bestOf(hadoop, 'lowest') / bestOf([large, defaults], 'lowest');
      return [
        ...describe([large, defaults, ...hadoop], 's'),
        'Every round that finished wrote the same bytes.',
        judge(ratio, 'as fast as Hadoop, with the better set-up of each', { atLeast: 3 }),
      ];
    }),
};
