import type { Log } from '../../../lib/log.ts';
import { type NodeDescription, NodeManagerDefinition, ShuffleDefinition } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { RpcServer } from '../../../lib/rpc/server.ts';
import { readLogs } from '../logs.ts';
import type { NodeRuntime } from '../runtime.ts';
import { ShuffleService } from '../shuffle.ts';

/** The server listens before the runtime exists, because the runtime must know its port. */
export function nodeServer(node: NodeDescription, current: () => NodeRuntime | undefined, log: Log): RpcServer {
  const runtime = () => {
    const running = current();
    if (!running) throw new HeddleError({ code: 'NODE_NOT_REGISTERED', node: node.name });
    return running;
  };
  const shuffle = new ShuffleService(node, (path) => runtime().isOnHungDisk(path));
  return new RpcServer((token) => runtime().authenticate(token), log)
    .serve(NodeManagerDefinition, {
      startContainers: (request, caller) => runtime().startContainers(request, caller),
      stopContainers: (request, caller) => runtime().stopContainers(request, caller),
      changeFaults: (request) => runtime().changeFaults(request),
      readLogs: (request, _caller, cancelled) => readLogs(node, runtime(), request, cancelled),
    })
    .serve(ShuffleDefinition, { fetchMapOutputs: (request, caller) => shuffle.fetch(request, caller) });
}
