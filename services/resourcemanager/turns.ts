import { type Cancel, type Clock, coalesced } from '../../lib/clock.ts';

const PAUSES_FROM_NODES = 1000;
const NODES_PER_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 50;

/** When the runtime takes its turns. A commit or a frame costs the same however little it carries, so a large cluster's are spaced out. */
export class Turns {
  /** Whatever pause there is. */
  readonly atOnce: () => void;
  private cancelPause: Cancel | undefined;
  private isDue = false;

  constructor(
    private readonly clock: Clock,
    turn: () => void,
  ) {
    this.atOnce = coalesced(clock, () => {
      this.endPause();
      turn();
    });
  }

  get isPaused(): boolean {
    return this.cancelPause !== undefined;
  }

  soon(): void {
    if (this.isPaused) this.isDue = true;
    else this.atOnce();
  }

  pauseFor(nodeCount: number): void {
    if (nodeCount < PAUSES_FROM_NODES) return;
    const pauseMs = Math.min(Math.floor(nodeCount / NODES_PER_PAUSE_MS), LONGEST_PAUSE_MS);
    this.isDue = false;
    this.cancelPause = this.clock.after(pauseMs, () => {
      this.cancelPause = undefined;
      if (this.isDue) this.atOnce();
    });
  }

  endPause(): void {
    this.cancelPause?.();
    this.cancelPause = undefined;
  }
}
