// A day of a busy cluster, as files for `heddle simulate`.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { propertiesXml } from '../../lib/config/properties-xml.ts';

const CAPACITIES = { etl: 40, science: 30, reports: 20, adhoc: 10 };

/** Ten jobs and a thousand tasks for each node. Returns the workload's path. */
export function writeDay(folder: string, nodes: number): string {
  const queues = Object.entries(CAPACITIES);
  const scheduler = Object.fromEntries([
    ['yarn.scheduler.capacity.root.queues', Object.keys(CAPACITIES).join()],
    ['yarn.scheduler.capacity.user-limit-factor', 2],
    ...queues.map(([queue, capacity]) => [`yarn.scheduler.capacity.root.${queue}.capacity`, capacity]),
  ]);
  writeFileSync(join(folder, 'capacity-scheduler.xml'), propertiesXml(scheduler));
  writeFileSync(
    join(folder, 'yarn-site.xml'),
    propertiesXml({ 'yarn.resourcemanager.scheduler.monitor.enable': 'true' }),
  );
  const users = Array.from({ length: 20 }, (_, index) => `user${index}`);
  const jobs = (queue: string, at: string, times: number) => ({
    queue,
    at,
    times,
    user: users,
    tasks: 100,
    memory: '1 GB..3 GB',
    duration: '2m..10m',
  });
  // The two rushes ask for more than the cluster has, so containers wait and some are preempted.
  const workload = {
    nodes: [{ name: 'n', count: nodes, memory: '16 GB', vcores: 16 }],
    jobs: [
      ...queues.map(([queue, capacity]) => jobs(queue, '0..24h', (nodes * 9 * capacity) / 100)),
      jobs('etl', '2h..3h', nodes / 2),
      jobs('reports', '9h..10h', nodes / 2),
    ],
  };
  const path = join(folder, 'day.yaml');
  writeFileSync(path, JSON.stringify(workload));
  return path;
}
