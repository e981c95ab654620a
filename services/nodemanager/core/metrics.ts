// A NodeManager's metrics. No label names an application, a user, a container or a path.
import type { Endings } from '../../../lib/metrics/endings.ts';
import { counter, directorySamples, gauge, resourceSamples, sample } from '../../../lib/metrics/metric.ts';
import type { Metric, NodeDescription } from '../../../lib/protocol/messages.ts';
import { NOTHING, plus } from '../../../lib/resources.ts';
import type { ContainerRecord } from './records.ts';

export function metricsOf(
  node: NodeDescription,
  running: readonly ContainerRecord[],
  endings: Endings,
  isConnected: boolean,
): Metric[] {
  const used = running.reduce((sum, { status }) => plus(sum, status.grant?.resource ?? NOTHING), NOTHING);
  return [
    gauge('node_connected', '1 while the node is in the cluster.', [sample(isConnected)]),
    gauge('node_healthy', '1 while its health scripts and disk checks pass.', [sample(node.healthReport === '')]),
    gauge('node_capacity', 'What the node offers.', resourceSamples(node.resource)),
    gauge('node_used', 'What its running containers were granted.', resourceSamples(used)),
    gauge('node_containers', 'Containers that run, or are being prepared.', [sample(running.length)]),
    counter('node_containers_ended_total', 'Containers that have ended here.', endings.samples()),
    gauge('node_directories', 'Its local and log directories.', directorySamples([node])),
  ];
}
