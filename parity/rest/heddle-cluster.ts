import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { HeddleClient } from '../../client/client.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { startCluster } from '../../client/start-cluster.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { propertiesXml } from '../../lib/config/properties-xml.ts';
import { HELD_CONTAINERS, LABEL, NODES, QUEUE, QUEUES, type RunningCluster, SITE } from './layout.ts';

const inQueue = { 'mapreduce.job.queuename': QUEUE };
const onLabel = { 'mapreduce.job.node-label-expression': LABEL };

export async function startHeddle(folder: string): Promise<RunningCluster> {
  const nodes = NODES.map(({ memoryMb, vcores }, place) => ({ name: `n${place}`, memory: memoryMb, vcores }));
  writeFileSync(join(folder, 'cluster.yaml'), stringify({ nodes }));
  writeFileSync(join(folder, 'capacity-scheduler.xml'), propertiesXml(QUEUES));
  const cluster = await startCluster({ folder, settings: SITE });
  const client = new HeddleClient(cluster.connection);
  return {
    web: cluster.web,
    sign: (_url, headers) => headers.set('authorization', `Bearer ${cluster.connection.token}`),
    async submit(kind) {
      const job =
        kind === 'brief'
          ? shellSubmission({ command: 'true' }, Configuration.of(inQueue))
          : shellSubmission(
              { command: 'sleep 300', taskCount: HELD_CONTAINERS },
              Configuration.of({ ...inQueue, ...onLabel }),
            );
      return (await client.submit(job)).id;
    },
    stop() {
      client.close();
      return cluster.stop();
    },
  };
}
