import { setImmediate, setTimeout } from 'node:timers/promises';
import {
  type ContainerStart,
  type Grant,
  type LaunchSpec,
  NodeManagerDefinition,
  type Reason,
} from '../lib/protocol/messages.ts';
import { reasonOf } from '../lib/reasons/reasons.ts';
import { RpcChannel, type Stub } from '../lib/rpc/client.ts';

// Long enough for a NodeManager to restart. Starting a container twice is harmless.
const RETRY_DELAYS_MS = [100, 200, 400, 800, 1600];
const STARTS_PER_CALL = 100;

interface Link {
  channel: RpcChannel;
  stub: Stub<typeof NodeManagerDefinition>;
  /** The call that is being filled. */
  batch?: { containers: ContainerStart[]; refusals: Promise<Record<string, Reason>> } | undefined;
}

/** Starts an AppMaster's containers, with one call for all that go to one node in one turn. */
export class NodeLauncher {
  private readonly links = new Map<string, Link>();

  /** Resolves to the reason if the node refused the container or could not be reached. */
  async start(grant: Grant, spec: LaunchSpec): Promise<Reason | undefined> {
    let refusal = await this.attempt(grant, spec);
    for (const delayMs of RETRY_DELAYS_MS) {
      if (!refusal?.retryable) break;
      await setTimeout(delayMs);
      refusal = await this.attempt(grant, spec);
    }
    return refusal;
  }

  close(): void {
    for (const { channel } of this.links.values()) channel.close();
  }

  private async attempt(grant: Grant, spec: LaunchSpec): Promise<Reason | undefined> {
    const link = this.linkTo(grant);
    if (!link.batch || link.batch.containers.length === STARTS_PER_CALL) {
      const containers: ContainerStart[] = [];
      link.batch = { containers, refusals: this.send(link, containers) };
    }
    link.batch.containers.push({ grant, spec });
    return link.batch.refusals.then((refusals) => refusals[grant.containerId], reasonOf);
  }

  private async send(link: Link, containers: ContainerStart[]): Promise<Record<string, Reason>> {
    await setImmediate();
    if (link.batch?.containers === containers) link.batch = undefined;
    return (await link.stub.startContainers({ containers })).refusals;
  }

  private linkTo({ node, nodeAddress, nodeToken }: Grant): Link {
    const known = this.links.get(node);
    if (known?.channel.address === nodeAddress) return known;
    known?.channel.close();
    const channel = new RpcChannel('NodeManager', nodeAddress);
    const link = { channel, stub: channel.stub(NodeManagerDefinition, nodeToken) };
    this.links.set(node, link);
    return link;
  }
}
