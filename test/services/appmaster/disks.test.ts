import { expect, test } from 'vitest';
import { shellSubmission } from '../../../client/shell-job.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { resource } from '../../../lib/resources.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';

const localDirectories = [
  { path: '/ssd', type: 'SSD' },
  { path: '/disk', type: 'DISK' },
];

test('a disk that dies between grant and launch costs neither the task nor the node', () => {
  const cluster = new SimulatedCluster(Configuration.of({}));
  for (const name of ['n1', 'n2']) cluster.addNode({ name, resource: resource(16_384, 16), localDirectories });
  cluster.clock.advance(0);
  cluster.network.latencyMs = () => 10;
  const settings = Configuration.of({ 'mapreduce.map.maxattempts': '1' });
  const environment = { LOCAL_STORAGE_TYPE: 'SSD', ENSURE_LOCAL_STORAGE_TYPE: 'true' };
  const id = cluster.submit(shellSubmission({ command: 'work', taskCount: 8, environment }, settings), {
    task: () => ({ durationMs: 1000, exitCode: 0 }),
  });
  cluster.clock.advance(1000, () => cluster.call(({ containers }) => containers.size) === 9);
  cluster.nodes.get('n2').changeFaults({ $case: 'inject', value: { kind: 'DISK_FAIL', disk: 'SSD' } });
  cluster.clock.advance(5000);

  const { containers, events } = cluster.history(id);
  const endings = containers
    .filter(({ isAppMaster }) => !isAppMaster)
    .map(({ node, exitStatus }) => `${node}:${exitStatus}`);
  expect(endings.sort()).toEqual([...Array(8).fill('n1:0'), ...Array(4).fill('n2:-101')]);
  expect(new Set(events.map(({ kind }) => kind))).toEqual(
    new Set(['MASTER_STARTED', 'ATTEMPT_KILLED', 'JOB_FINISHED']),
  );
  expect(cluster.report(id)).toMatchObject({ finalStatus: 'SUCCEEDED', blacklistedNodes: [] });
});
