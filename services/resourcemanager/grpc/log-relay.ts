import { issueToken, type Principal } from '../../../lib/auth/tokens.ts';
import { parseContainerId } from '../../../lib/ids.ts';
import { type LogChunk, NodeManagerDefinition, type ReadLogsRequest } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { RpcChannel, type Stub } from '../../../lib/rpc/client.ts';
import { ownApplication } from '../core/applications.ts';
import { type ClusterNode, isInService } from '../core/state.ts';
import type { Queries } from '../queries.ts';

/** Fetches logs from nodes for clients, which may be unable to reach them. */
export class LogRelay {
  private readonly links = new Map<string, { channel: RpcChannel; stub: Stub<typeof NodeManagerDefinition> }>();

  constructor(private readonly queries: Queries) {}

  async *read(request: ReadLogsRequest, principal: Principal, cancelled: AbortSignal): AsyncIterable<LogChunk> {
    const { state } = this.queries.runtime;
    ownApplication(state, principal, parseContainerId(request.containerId).applicationId);
    const container = await this.queries.container(request.containerId);
    if (container.state === 'NEW' || (container.state === 'COMPLETE' && container.startedMs === 0)) {
      throw new HeddleError({ code: 'NOT_STARTED', containerId: container.id, mayStart: container.state === 'NEW' });
    }
    const node = state.nodes.get(container.node);
    if (!node?.connected) {
      const mayReturn = node !== undefined && (isInService(node) || state.awaited.has(node));
      throw new HeddleError({ code: 'LOGS_OUT_OF_REACH', containerId: container.id, node: container.node, mayReturn });
    }
    yield* this.stubFor(node).readLogs({ ...request, containerId: container.id }, cancelled);
  }

  close(): void {
    for (const { channel } of this.links.values()) channel.close();
  }

  private stubFor({ description: { name, address }, key }: ClusterNode): Stub<typeof NodeManagerDefinition> {
    const known = this.links.get(name);
    if (known?.channel.address === address) return known.stub;
    known?.channel.close();
    const channel = new RpcChannel('NodeManager', address);
    const stub = channel.stub(
      NodeManagerDefinition,
      issueToken(key, { user: 'resourcemanager', groups: [], role: 'admin' }),
    );
    this.links.set(name, { channel, stub });
    return stub;
  }
}
