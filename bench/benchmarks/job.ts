import { HeddleClient } from '../../client/client.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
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
import type { Driver } from '../peers/driver.ts';
import { Hadoop } from '../peers/hadoop/hadoop.ts';
import { javaCommand } from '../peers/hadoop/mini-cluster.ts';
import { DEFAULTS, TUNED } from '../peers/hadoop/set-ups.ts';
import { startHeddle, timeShell } from '../peers/layout.ts';
import { type Scratch, withScratch } from '../scratch.ts';

const TARGET = { atLeast: 10 };
const [ROUNDS, WARM_UPS] = [5, 2];
/** Hadoop's defaults are slow enough that few rounds settle which set-up is the better. */
const DEFAULTS_ROUNDS = 2;
const REQUEST = ['shell', 1, 'true'];

async function runFrom(client: HeddleClient): Promise<void> {
  const { id } = await client.submit(shellSubmission({ command: 'true' }, new Configuration()));
  const { finalStatus } = await client.waitFor(id);
  if (finalStatus !== 'SUCCEEDED') throw new Error(`${id} ended as ${finalStatus}.`);
}

function hadoopContenders(scratch: Scratch, warmUps: number): Contender[] {
  const warmUp = async (cluster: Driver) => {
    for (let round = 0; round < warmUps; round++) await cluster.time(...REQUEST);
  };
  return [TUNED, DEFAULTS].flatMap((setUp) => {
    const hadoop = new Hadoop(setUp, scratch, warmUp);
    const rounds = setUp === DEFAULTS ? DEFAULTS_ROUNDS : ROUNDS;
    const command = [...javaCommand(setUp, 'Jobs'), ...REQUEST];
    return [
      { name: `${setUp.name}, command`, rounds, round: () => hadoop.time('command', ...command) },
      { name: `${setUp.name}, warm client`, rounds, round: () => hadoop.time(...REQUEST) },
    ];
  });
}

export const benchmark: Benchmark = {
  about: 'submit a job of one `true` container and see it finish, from a new command and from a warm client',
  run: (options) =>
    withScratch(async (scratch) => {
      const cluster = await startHeddle(scratch);
      const client = new HeddleClient(cluster.connection);
      scratch.atEnd(() => client.close());
      const warmUps = scaled(WARM_UPS, options);
      for (let round = 0; round < warmUps; round++) await runFrom(client);

      const [command, warm, ...hadoop] = await takeTurns(
        [
          { name: 'Heddle, command', round: () => timeShell(cluster, 1, 'true') },
          { name: 'Heddle, warm client', round: () => millisecondsOf(() => runFrom(client)) },
          ...(options.peers ? hadoopContenders(scratch, warmUps) : []),
        ],
        { rounds: scaled(ROUNDS, options) },
      );
      const hadoopMs = (way: string) =>
        bestOf(
          hadoop.filter(({ name }) => name.endsWith(way)),
          'lowest',
        );
      return [
        ...describe([command, warm, ...hadoop], 'ms'),
        judge(hadoopMs('command') / typical(command), 'as fast as Hadoop, command against command', TARGET),
        judge(hadoopMs('client') / typical(warm), 'as fast as Hadoop, warm client against warm client', TARGET),
        judge(hadoopMs('client') / typical(command), "as fast as Hadoop, Heddle's command against its warm client"),
      ];
    }),
};
