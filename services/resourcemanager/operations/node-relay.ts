import type { Principal } from '../../../lib/auth/tokens.ts';
import { parseContainerId } from '../../../lib/ids.ts';
import {
  type FaultList,
  type FaultRequest,
  type LogChunk,
  NodeManagerDefinition,
  type ReadLogsRequest,
} from '../../../lib/protocol/messages.ts';
import { HeddleError, hasCode } from '../../../lib/reasons/reasons.ts';
import { RpcChannel, type Stub } from '../../../lib/rpc/client.ts';
import { withPin } from '../../../lib/tls/target.ts';
import { applicationFor } from '../core/applications/find.ts';
import { type ClusterNode, isPresent } from '../core/state.ts';
import type { Calls } from './calls.ts';
import { findContainer } from './history.ts';

/** Calls nodes for clients, which may be unable to reach them. */
export class NodeRelay {
  private readonly links = new Map<string, RpcChannel>();

  constructor(private readonly calls: Calls) {}

  async *readLogs(request: ReadLogsRequest, principal: Principal, cancelled: AbortSignal): AsyncIterable<LogChunk> {
    const { state } = this.calls.runtime;
    applicationFor(state, principal, parseContainerId(request.containerId).applicationId, 'viewAcl');
    const container = await findContainer(this.calls, request.containerId);
    if (container.state === 'NEW' || (container.state === 'COMPLETE' && container.startedMs === 0)) {
      throw new HeddleError({ code: 'NOT_STARTED', containerId: container.id, mayStart: container.state === 'NEW' });
    }
    const node = state.nodes.get(container.node);
    if (!node?.connected) {
      const mayReturn = node !== undefined && isPresent(state, node);
      throw new HeddleError({ code: 'LOGS_OUT_OF_REACH', containerId: container.id, node: container.node, mayReturn });
    }
    yield* this.stubFor(node).readLogs({ ...request, containerId: container.id }, cancelled);
  }

  /** Tries the node's last address whatever its state, since a fault may be why it is away. */
  async changeFaults(request: FaultRequest): Promise<FaultList> {
    const { nodes } = this.calls.runtime.state;
    const node = nodes.get(request.node);
    if (!node)
      throw new HeddleError({ code: 'FAULT_ON_UNKNOWN_NODE', node: request.node, known: [...nodes.keys()].sort() });
    try {
      return await this.stubFor(node).changeFaults(request);
    } catch (error) {
      // Another node may have the port by now, and cannot verify this one's token.
      if (!hasCode(error, 'UNREACHABLE') && !hasCode(error, 'BAD_TOKEN')) throw error;
      throw new HeddleError({ code: 'FAULT_OUT_OF_REACH', node: request.node, address: node.description.address });
    }
  }

  close(): void {
    for (const channel of this.links.values()) channel.close();
  }

  private stubFor({ description: { name, address, pin }, keys }: ClusterNode): Stub<typeof NodeManagerDefinition> {
    const target = withPin(address, pin);
    let channel = this.links.get(name);
    if (channel?.address !== target) {
      channel?.close();
      channel = new RpcChannel('NodeManager', target, 'relay');
      this.links.set(name, channel);
    }
    return channel.stub(NodeManagerDefinition, keys.issue({ user: 'resourcemanager', groups: [], role: 'admin' }));
  }
}
