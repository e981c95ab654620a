import { table } from '../../cli/output.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { jobKeys } from '../../lib/config/keys/job.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import { type Ask, NodeDirectory } from '../../lib/protocol/messages.ts';
import { resource } from '../../lib/resources.ts';
import { SimulatedCluster } from '../../sim/cluster.ts';
import { Random } from '../../sim/random.ts';
import type { Benchmark } from '../measure.ts';

const NODES = 20;
const SLOTS = 8;
/** Fewer than the slots on SSD nodes, and more than all the slots. */
const JOB_SIZES = [60, 600];
/** Four of these make a round from ask to refusal last a second, which is Hadoop's heartbeat. */
const TRIP_MS = 250;
const DAY_MS = 86_400_000;

/** The design in which only nodes know of storage types: the variables are set, but the scheduler is told nothing. */
const withoutStorage = (ask: Ask): Ask => ({ ...ask, localStorage: undefined, logStorage: undefined });

function play(tasks: number, ensure: boolean, design: 'node only' | 'Heddle') {
  const cluster = new SimulatedCluster(Configuration.of({}), { audits: false });
  const { clock } = cluster;
  for (let index = 0; index < NODES; index++) {
    const types = index % 2 === 0 ? (['SSD', 'DISK'] as const) : (['DISK'] as const);
    const localDirectories = types.map((type) => NodeDirectory.create({ path: `/${type}`, type }));
    cluster.addNode({ name: `n${index}`, resource: resource(SLOTS * 1024, SLOTS), localDirectories });
  }
  clock.advance(0);
  cluster.network.latencyMs = () => TRIP_MS;
  const random = new Random(1);
  const settings = Configuration.of({
    // Refusals are to be counted, not to end the job or list the nodes.
    [jobKeys.taskAttempts.name]: '1000',
    [jobKeys.blacklists.name]: 'false',
    [jobKeys.localStorage.name]: 'SSD',
    [jobKeys.ensuresLocalStorage.name]: `${ensure}`,
  });
  const id = cluster.submit(shellSubmission({ command: 'work', taskCount: tasks }, settings), {
    task: () => ({ durationMs: random.integer(30_000, 90_000), exitCode: 0 }),
    editsAsk: design === 'node only' ? withoutStorage : undefined,
  });
  clock.advance(10 * TRIP_MS);
  clock.advance(DAY_MS, () => cluster.masters.size === 0);
  const containers = cluster.history(id).containers.filter(({ isAppMaster }) => !isAppMaster);
  const ran = containers.filter(({ exitStatus }) => exitStatus === ExitStatus.SUCCESS);
  const { startedMs, finishedMs } = cluster.report(id);
  return {
    tasks,
    ensure,
    design,
    refused: containers.filter(({ exitStatus }) => exitStatus === ExitStatus.DISKS_FAILED).length,
    hitRate: ran.filter(({ localStorage }) => localStorage?.given === 'SSD').length / tasks,
    seconds: (finishedMs - startedMs) / 1000,
  };
}

export const benchmark: Benchmark = {
  about: `a job that wants SSDs, on ${NODES} simulated nodes of which half have one`,
  run: () =>
    table(
      [
        { title: 'Tasks', cell: ({ tasks }) => tasks },
        { title: 'SSD is', cell: ({ ensure }) => (ensure ? 'ensured' : 'preferred') },
        { title: 'Design', cell: ({ design }) => design },
        { title: 'Refused launches', cell: ({ refused }) => refused },
        { title: 'Ran on SSD', cell: ({ hitRate }) => `${Math.round(100 * hitRate)}%` },
        { title: 'Job took', cell: ({ seconds }) => `${Math.round(seconds)} s` },
      ],
      JOB_SIZES.flatMap((tasks) =>
        [false, true].flatMap((ensure) => [play(tasks, ensure, 'node only'), play(tasks, ensure, 'Heddle')]),
      ),
    ),
};
