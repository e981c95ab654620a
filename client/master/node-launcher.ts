import { setMaxListeners } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import {
  type ContainerStart,
  type Grant,
  type LaunchSpec,
  NodeManagerDefinition,
  type Reason,
} from '../../lib/protocol/messages.ts';
import { explain, reasonOf } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import type { Frame, Wire } from '../../lib/stream/wire.ts';
import { withoutPins } from '../../lib/tls/target.ts';
import { NodeTurns } from './node-turns.ts';

const STARTS_PER_FRAME = 100;
const HUNG_UP = 'the AppMaster hung up';

export const LAUNCHER_LIMITS = {
  /** A connection to each of thousands of nodes would outgrow an AppMaster's container. Further nodes wait their turn. */
  mostLinks: 256,
  /** How long a node may be silent while a start waits for its answer. */
  patienceMs: 30_000,
  /** Long enough for a NodeManager to restart. Starting a container twice is harmless. */
  retryDelaysMs: [100, 200, 400, 800, 1600],
};

type Answer = Reason | undefined;

const unreachable = (address: string, detail: string): Reason =>
  explain({ code: 'UNREACHABLE', service: 'NodeManager', address: withoutPins(address), detail });

/** Starts an AppMaster's containers, over one stream for each node. A call for each would cost more than the launch. */
export class NodeLauncher {
  /** By node, least recently used first. */
  private readonly links = new Map<string, Link>();
  private readonly turns: NodeTurns;
  private readonly closing = new AbortController();

  constructor(private readonly limits = LAUNCHER_LIMITS) {
    this.turns = new NodeTurns(limits.mostLinks);
    // Each start that waits to be repeated listens.
    setMaxListeners(0, this.closing.signal);
  }

  /** Resolves to the reason if the node refused the container or could not be reached. */
  start(grant: Grant, spec: LaunchSpec): Promise<Answer> {
    return this.turns.run(grant.node, () => this.persist(grant, spec));
  }

  /** Every start that has no answer yet resolves as unreachable, and none is sent again. */
  close(): void {
    this.closing.abort();
    for (const link of this.links.values()) link.close(HUNG_UP);
    this.links.clear();
  }

  private async persist(grant: Grant, spec: LaunchSpec): Promise<Answer> {
    let refusal = await this.attempt(grant, spec);
    for (const delayMs of this.limits.retryDelaysMs) {
      if (!refusal?.retryable) break;
      await pause(delayMs, undefined, { signal: this.closing.signal }).catch(() => {});
      refusal = await this.attempt(grant, spec);
    }
    return refusal;
  }

  private async attempt(grant: Grant, spec: LaunchSpec): Promise<Answer> {
    if (this.closing.signal.aborted) return unreachable(grant.nodeAddress, HUNG_UP);
    try {
      return await this.linkTo(grant).start({ grant, spec });
    } catch (error) {
      return reasonOf(error);
    }
  }

  private linkTo({ node, nodeAddress, nodeToken }: Grant): Link {
    const known = this.links.get(node);
    this.links.delete(node);
    if (known?.address !== nodeAddress) known?.close('the node has moved');
    const link = known?.isOpen ? known : new Link(nodeAddress, nodeToken, this.limits.patienceMs);
    if (link !== known) this.makeRoom();
    this.links.set(node, link);
    return link;
  }

  private makeRoom(): void {
    for (const [node, link] of this.links) {
      if (this.links.size < this.limits.mostLinks) return;
      if (link.isBusy) continue;
      link.close('it was idle');
      this.links.delete(node);
    }
  }
}

/** One Launch stream. The starts of one turn share a frame, and are answered in order. */
class Link {
  isOpen = true;
  private readonly channel: RpcChannel;
  private readonly wire: Wire<ContainerStart>;
  private readonly unsent: Frame<ContainerStart>['messages'] = [];
  private readonly unanswered: ((answer: Answer) => void)[] = [];
  private readonly silence: NodeJS.Timeout;

  constructor(
    readonly address: string,
    token: string,
    patienceMs: number,
  ) {
    this.channel = new RpcChannel('NodeManager', address);
    const { launch } = this.channel.stub(NodeManagerDefinition, token);
    this.wire = launch({
      frame: (frame) => this.onAnswers(frame),
      drained() {},
      closed: (reason) => this.end(reason),
    });
    this.silence = setTimeout(() => this.isBusy && this.close(`no answer in ${patienceMs / 1000} s`), patienceMs);
  }

  get isBusy(): boolean {
    return this.unanswered.length > 0;
  }

  start(body: ContainerStart): Promise<Answer> {
    if (!this.isBusy) this.silence.refresh();
    if (this.unsent.push({ body }) === 1) setImmediate(() => this.send());
    return new Promise((resolve) => this.unanswered.push(resolve));
  }

  close(detail: string): void {
    this.end(unreachable(this.address, detail));
  }

  private send(): void {
    while (this.isOpen && this.unsent.length > 0)
      this.wire.write({ messages: this.unsent.splice(0, STARTS_PER_FRAME) });
  }

  private onAnswers({ messages }: Frame<Reason>): void {
    this.silence.refresh();
    for (const [index, answer] of this.unanswered.splice(0, messages.length).entries()) answer(messages[index]?.body);
  }

  private end(reason: Reason): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.silence);
    this.wire.close();
    this.channel.close();
    for (const answer of this.unanswered.splice(0)) answer(reason);
  }
}
