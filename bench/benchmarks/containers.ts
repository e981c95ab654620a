import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import {
  type Benchmark,
  bestOf,
  type Contender,
  describe,
  judge,
  millisecondsOf,
  scaled,
  takeTurns,
  typical,
} from '../measure.ts';
import { checkConcurrency } from '../peers/concurrency.ts';
import type { Driver } from '../peers/driver.ts';
import { Hadoop } from '../peers/hadoop/hadoop.ts';
import { DEFAULTS, type SetUp, TUNED } from '../peers/hadoop/set-ups.ts';
import { HYPERQUEUE_VERSION, startHyperQueue } from '../peers/hyperqueue.ts';
import { startHeddle, TASKS_AT_ONCE, timeShell } from '../peers/layout.ts';
import { type Scratch, withScratch } from '../scratch.ts';

const TASKS = 2000;
const ROUNDS = 5;
const WARM_UP_SHARE = 0.1;

/** Resolves to milliseconds, and rejects unless every task succeeded. */
type Run = (tasks: number, command: string) => Promise<number>;

const xargs: Run = (tasks, command) =>
  millisecondsOf(() => {
    const running = promisify(execFile)('xargs', [`-P${TASKS_AT_ONCE}`, '-n1', 'sh', '-c', command]);
    running.child.stdin?.end('task\n'.repeat(tasks));
    return running;
  });

class Race {
  constructor(
    private readonly tasks: number,
    private readonly scratch: Scratch,
  ) {}

  /** `start` is called at the first turn, so that a peer which does not start is only missing. */
  contender(name: string, start: () => Promise<Run>): Contender {
    let ready: Promise<Run> | undefined;
    return {
      name,
      round: async () => {
        ready ??= start().then((run) => this.warmUp(name, run).then(() => run));
        return this.rate(await (await ready)(this.tasks, 'true'));
      },
    };
  }

  hadoopContenders(): Contender[] {
    // The defaults would spend half a minute on the others' warm-up, mostly waiting for heartbeats.
    const [tuned, defaults] = [this.hadoop(TUNED, WARM_UP_SHARE), this.hadoop(DEFAULTS, WARM_UP_SHARE / 5)];
    const request = ['shell', this.tasks, 'true'];
    // A round takes Hadoop minutes.
    return [
      { name: TUNED.name, rounds: 1, round: async () => this.rate(await tuned.time(...request)) },
      { name: DEFAULTS.name, rounds: 1, round: async () => this.rate(await defaults.timeAgainst(tuned, ...request)) },
    ];
  }

  private hadoop(setUp: SetUp, warmUpShare: number): Hadoop {
    const warmUp = (cluster: Driver) =>
      this.warmUp(setUp.name, (tasks, command) => cluster.time('shell', tasks, command), warmUpShare);
    return new Hadoop(setUp, this.scratch, warmUp);
  }

  private async warmUp(name: string, run: Run, share = WARM_UP_SHARE): Promise<void> {
    await checkConcurrency({ name, atOnce: TASKS_AT_ONCE, folder: this.scratch.folder('check') }, run);
    await run(Math.ceil(this.tasks * share), 'true');
  }

  private rate(ms: number): number {
    return (1000 * this.tasks) / ms;
  }
}

export const benchmark: Benchmark = {
  about: `${TASKS.toLocaleString('en-US')} real \`true\` containers, ${TASKS_AT_ONCE} at a time`,
  run: (options) =>
    withScratch(async (scratch) => {
      const race = new Race(scaled(TASKS, options), scratch);
      const cluster = await startHeddle(scratch);
      const hyperQueue = race.contender(
        `HyperQueue ${HYPERQUEUE_VERSION}`,
        async () => (await startHyperQueue(TASKS_AT_ONCE, scratch)).time,
      );
      const [heddle, floor, ...peers] = await takeTurns(
        [
          race.contender('Heddle', async () => (tasks, command) => timeShell(cluster, tasks, command)),
          race.contender('xargs', async () => xargs),
          ...(options.peers ? [hyperQueue, ...race.hadoopContenders()] : []),
        ],
        { rounds: scaled(ROUNDS, options) },
      );
      const against = (peer: string) =>
        typical(heddle) /
        bestOf(
          peers.filter(({ name }) => name.startsWith(peer)),
          'highest',
        );
      return [
        ...describe([heddle, floor, ...peers], 'a second'),
        judge(typical(heddle) / typical(floor), 'the rate of xargs', { atLeast: 1 / 3 }),
        judge(against('Hadoop'), 'the rate of Hadoop', { atLeast: 10 }),
        judge(against('HyperQueue'), 'the rate of HyperQueue'),
      ];
    }),
};
