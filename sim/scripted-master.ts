import { MasterClient } from '../client/master/master-client.ts';
import {
  type Ask,
  type ClusterView,
  type Grant,
  LaunchSpec,
  type MasterEndpoint,
  type Reason,
} from '../lib/protocol/messages.ts';
import type { Ports } from '../services/appmaster/runtime.ts';

/** An AppMaster that asks for what it is told to, and holds every container until it is told to let go. */
export class ScriptedMaster {
  /** By container id, oldest first. */
  readonly held = new Map<string, Grant>();
  readonly warned = new Set<string>();
  readonly refusals: Reason[] = [];
  view: ClusterView | undefined;
  /** Whether it starts the containers that it is granted. */
  launches = true;
  endpoint: MasterEndpoint | undefined;
  client: MasterClient | undefined;
  private readonly earlyAsks: Ask[] = [];

  /** An ask made before the AppMaster runs is sent when it does. */
  ask(ask: Ask): void {
    if (this.client) this.client.ask(ask);
    else this.earlyAsks.push(ask);
  }

  release(containerId: string): void {
    this.held.delete(containerId);
    this.client?.release(containerId);
  }

  start(attemptId: string, { clock, dial, launch, exit }: Ports): void {
    this.client = new MasterClient(
      attemptId,
      dial,
      clock,
      {
        registered() {},
        news: (news) => {
          if (news.$case === 'view') this.view = news.value;
          if (news.$case === 'refusal' && news.value.reason) this.refusals.push(news.value.reason);
          if (news.$case === 'preemption') this.warned.add(news.value.containerId);
          if (news.$case === 'completion') this.held.delete(news.value.id);
          if (news.$case !== 'grant') return;
          const grant = news.value;
          this.held.set(grant.containerId, grant);
          if (this.launches)
            launch(grant, LaunchSpec.create({ command: 'hold' }), () => this.release(grant.containerId));
        },
        interrupted() {},
        ended: (reason) => exit(reason ? 1 : 0),
      },
      this.endpoint,
    );
    for (const ask of this.earlyAsks.splice(0)) this.client.ask(ask);
    this.client.connect();
  }
}
