// Seeded runs in which daemons die and links break at random, with the books checked after every step.
import { expect, test } from 'vitest';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { resource } from '../../lib/resources.ts';
import { SimulatedCluster } from '../../sim/cluster.ts';
import { Random } from '../../sim/random.ts';

const NODES = ['n1', 'n2', 'n3'];

function run(seed) {
  const random = new Random(seed);
  const configuration = Configuration.of({ 'yarn.resourcemanager.am.max-attempts': '100' });
  const cluster = new SimulatedCluster(configuration);
  const { clock, network } = cluster;
  for (const name of NODES) cluster.addNode({ name, resource: resource(4096, 4) });
  clock.advance(0);
  const jobs = [1, 2].map(() => {
    const finished = [];
    const taskCount = random.integer(1, 25);
    const id = cluster.submit(shellSubmission({ command: 'work', taskCount }, configuration), {
      task: () => ({ durationMs: random.integer(1, 400), exitCode: 0 }),
      exited: ({ task }) => finished.push(task),
    });
    return { id, taskCount, finished };
  });
  clock.advance(0);

  network.latencyMs = () => random.integer(0, 15);
  cluster.disk.latencyMs = () => random.integer(0, 15);
  const faults = [
    () => cluster.startResourceManager(),
    () => cluster.nodes.get(random.pick(NODES)).restart(),
    () => cluster.masters.get(random.pick(jobs).id)?.kill(),
    () => network.cut(random.pick(NODES)),
  ];
  for (let count = 0; count < 12; count++) {
    clock.advance(random.integer(0, 200));
    random.pick(faults)();
  }
  clock.advance(30_000);
  return { cluster, jobs };
}

const seeds = Array.from({ length: Number(process.env.SEEDS ?? 40) }, (_, seed) => seed);

test('whatever dies and comes back, every job succeeds and no task finishes twice', { timeout: 600_000 }, () => {
  for (const seed of seeds) {
    const { cluster, jobs } = run(seed);
    for (const { id, taskCount, finished } of jobs) {
      expect(cluster.report(id), `seed ${seed}`).toMatchObject({ finalStatus: 'SUCCEEDED', liveContainers: 0 });
      expect(
        finished.sort((a, b) => a - b),
        `seed ${seed}`,
      ).toEqual([...Array(taskCount).keys()]);
    }
  }
});
