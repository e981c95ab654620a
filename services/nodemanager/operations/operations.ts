import type { Principal } from '../../../lib/auth/tokens.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { parseContainerId } from '../../../lib/ids.ts';
import {
  type CallersDefinition,
  MetricsDefinition,
  type NodeDescription,
  NodeManagerDefinition,
  ShuffleDefinition,
} from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Stub } from '../../../lib/rpc/client.ts';
import { Operations } from '../../../lib/rpc/operations.ts';
import { Quotas } from '../../../lib/rpc/quotas.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import type { NodeRuntime } from '../runtime.ts';
import { serveLaunches } from './launch-stream.ts';
import { readLogs } from './logs.ts';
import { ShuffleService } from './shuffle.ts';

export type CheckViewer = Stub<typeof CallersDefinition>['checkViewer'];
/** It relays calls for all users, and has counted each against its own. */
const isResourceManager = ({ role, user }: Principal) => role === 'admin' && user === 'resourcemanager';

/** They are served before the runtime exists, because the runtime must know the ports. */
export function nodeOperations(
  node: NodeDescription,
  current: () => NodeRuntime | undefined,
  checksMemory: boolean,
  checkViewer: CheckViewer,
  configuration?: Configuration,
): Operations {
  const startedMs = systemClock.now();
  const runtime = () => {
    const running = current();
    if (!running) throw new HeddleError({ code: 'NODE_NOT_REGISTERED', node: node.name });
    return running;
  };
  const shuffle = new ShuffleService(node, (path) => runtime().isOnHungDisk(path));
  return new Operations(
    [MetricsDefinition, NodeManagerDefinition, ShuffleDefinition],
    (token) => runtime().authenticate(token),
    undefined,
    new Quotas(configuration, isResourceManager),
  )
    .serve(NodeManagerDefinition, {
      startContainers: (request, caller) => runtime().startContainers(request, caller),
      launch: (wire, caller) => serveLaunches(runtime(), wire, caller),
      stopContainers: (request, caller) => runtime().stopContainers(request, caller),
      getContainerStatus: ({ containerId }, caller) => runtime().containerStatus(containerId, caller),
      changeFaults: (request) => runtime().changeFaults(request),
      getNode(_request, { role, user }) {
        const { description, holdings } = runtime();
        // Diagnostics may quote a job's output. Its other viewers have them from the ResourceManager.
        const containers = holdings.containers.map((held) =>
          role === 'user' && held.user !== user ? { ...held, diagnostics: '' } : held,
        );
        return { description, startedMs, checksMemory, ...holdings, containers };
      },
      async *readLogs(request, caller, cancelled) {
        const { containerId } = request;
        const { applicationId } = parseContainerId(containerId);
        const owner = runtime().ownerOf(applicationId);
        // The record outlasts the logs. Only an admin may read any that could not be removed.
        if (owner === undefined && caller.role !== 'admin')
          throw new HeddleError({ code: 'NO_LOGS_ON_NODE', containerId, node: node.name });
        // An owner needs no ResourceManager. Only it knows the lists that admit others.
        if (caller.role !== 'admin' && caller.user !== owner) {
          const { user, groups, claimed } = caller;
          const { refusal } = await checkViewer({ applicationId, user, groups: [...groups], claimed });
          if (refusal) throw new HeddleError(refusal);
        }
        yield* readLogs(node, runtime(), request, cancelled);
      },
    })
    .serve(MetricsDefinition, { getMetrics: () => runtime().metrics() })
    .serve(ShuffleDefinition, { fetchMapOutputs: (request, caller) => shuffle.fetch(request, caller) });
}
