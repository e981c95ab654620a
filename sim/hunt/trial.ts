import { HeddleError } from '../../lib/reasons/reasons.ts';
import { resource } from '../../lib/resources.ts';
import type { State } from '../../services/resourcemanager/core/state.ts';
import { SimulatedCluster } from '../cluster.ts';
import { Random } from '../random.ts';
import { drawConfiguration, drawLayout, type Layout } from './layout.ts';

const RETRY_MS = 300;
const ANSWER_WAIT_MS = 2000;

export type Trace = (line: string) => void;

/** What one seed's faults, jobs and checks share. */
export class Trial {
  readonly random: Random;
  readonly layout: Layout;
  readonly cluster: SimulatedCluster;
  /** The nodes that some fault has come near. */
  readonly troubled = new Set<string>();
  /** For each node that an admin has relabelled: the label that was confirmed, then any that is still being asked for. */
  readonly labels = new Map<string, string[]>();
  /** Set once the faults have stopped. */
  isCalm = false;
  /** Calls that have had no answer yet. */
  openCalls = 0;
  private readonly startMs: number;

  constructor(
    seed: number,
    private readonly trace: Trace | undefined,
  ) {
    this.random = Random.of(seed);
    this.layout = drawLayout(this.random);
    const line = (fields: object, message: string) => trace && this.note(`  rm: ${message} ${JSON.stringify(fields)}`);
    const log = { info: line, warn: line, error: line };
    this.cluster = new SimulatedCluster(drawConfiguration(this.random, this.layout), { audits: false, log });
    this.startMs = this.cluster.clock.now();
    this.note(JSON.stringify(this.layout));
    for (const { name, label, memoryMb } of this.layout.nodes)
      this.cluster.addNode({ name, label, resource: resource(memoryMb, 16) });
  }

  note(text: string): void {
    this.trace?.(`${((this.cluster.clock.now() - this.startMs) / 1000).toFixed(3).padStart(8)} ${text}`);
  }

  /** As a patient client: repeats the call until it is answered, or refused for good. */
  call<Result>(input: (state: State) => Result, answered: (result: Result) => void = () => {}): void {
    const { cluster } = this;
    let isOver = false;
    const conclude = (action: () => void) => {
      if (isOver) return;
      isOver = true;
      this.openCalls--;
      action();
    };
    const attempt = () => {
      if (isOver) return;
      const manager = cluster.dialled();
      const isReachable = manager?.isServing && !manager.process.isPaused && !manager.runtime.stall;
      cluster.clock.after(isReachable ? ANSWER_WAIT_MS : RETRY_MS, attempt);
      if (!isReachable) return;
      const { process, runtime } = manager;
      const answer = (action: () => void) => runtime.whenDurable(() => process.acts() && conclude(action));
      process.deliver(() => {
        try {
          const result = runtime.run(input);
          answer(() => answered(result));
        } catch (error) {
          if (!(error instanceof HeddleError)) throw error;
          if (!error.reason.retryable) answer(() => this.note(`a call is refused: ${error.message}`));
        }
      });
    };
    this.openCalls++;
    attempt();
  }
}
