import { type Clock, every } from '../lib/clock.ts';
import type { WireListener } from '../lib/stream/wire.ts';
import type { State } from '../services/resourcemanager/core/state.ts';

/**
 * Counts whoever is connected as heard at each beat, with no frame sent. That is exact as long as no process is
 * paused. The books are brought up to date only when it matters: well before an expiry, and when a stream breaks.
 */
export class ImpliedBeats {
  private beatAwakeMs = 0;

  constructor(
    private readonly state: State,
    clock: Clock,
    beatMs: number,
  ) {
    const { nodeExpiryMs, masterExpiryMs, tickMs } = state.settings;
    const slackMs = Math.min(nodeExpiryMs, masterExpiryMs) / 2 - beatMs - tickMs;
    let notedAwakeMs = 0;
    every(clock, beatMs, () => {
      this.beatAwakeMs = state.awake.now;
      if (this.beatAwakeMs - notedAwakeMs < slackMs) return;
      notedAwakeMs = this.beatAwakeMs;
      this.noteNodes();
      this.noteMasters();
    });
  }

  ofNode<In>(listener: WireListener<In>): WireListener<In> {
    return beforeClosing(listener, () => this.noteNodes());
  }

  ofMaster<In>(listener: WireListener<In>): WireListener<In> {
    return beforeClosing(listener, () => this.noteMasters());
  }

  private noteNodes(): void {
    for (const node of this.state.nodes.values())
      if (node.connected) node.heardAwakeMs = Math.max(node.heardAwakeMs, this.beatAwakeMs);
  }

  private noteMasters(): void {
    for (const application of this.state.unfinished) {
      if (!application.isMasterConnected) continue;
      application.masterHeardAwakeMs = Math.max(application.masterHeardAwakeMs, this.beatAwakeMs);
    }
  }
}

function beforeClosing<In>(listener: WireListener<In>, action: () => void): WireListener<In> {
  return {
    ...listener,
    closed(reason) {
      action();
      listener.closed(reason);
    },
  };
}
