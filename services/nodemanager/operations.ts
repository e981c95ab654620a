import {
  MetricsDefinition,
  type NodeDescription,
  NodeManagerDefinition,
  ShuffleDefinition,
} from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { Operations } from '../../lib/rpc/operations.ts';
import { readLogs } from './logs.ts';
import type { NodeRuntime } from './runtime.ts';
import { ShuffleService } from './shuffle.ts';

/** They are served before the runtime exists, because the runtime must know the ports. */
export function nodeOperations(node: NodeDescription, current: () => NodeRuntime | undefined): Operations {
  const runtime = () => {
    const running = current();
    if (!running) throw new HeddleError({ code: 'NODE_NOT_REGISTERED', node: node.name });
    return running;
  };
  const shuffle = new ShuffleService(node, (path) => runtime().isOnHungDisk(path));
  return new Operations([MetricsDefinition, NodeManagerDefinition, ShuffleDefinition], (token) =>
    runtime().authenticate(token),
  )
    .serve(NodeManagerDefinition, {
      startContainers: (request, caller) => runtime().startContainers(request, caller),
      stopContainers: (request, caller) => runtime().stopContainers(request, caller),
      changeFaults: (request) => runtime().changeFaults(request),
      readLogs: (request, _caller, cancelled) => readLogs(node, runtime(), request, cancelled),
    })
    .serve(MetricsDefinition, { getMetrics: () => runtime().metrics() })
    .serve(ShuffleDefinition, { fetchMapOutputs: (request, caller) => shuffle.fetch(request, caller) });
}
