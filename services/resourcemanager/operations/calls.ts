// How a handler reaches the core: it hands over an input, and has the result once that is durable.
import type { Reason } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { termIsOver } from '../../../lib/rpc/operations.ts';
import type { State } from '../core/state.ts';
import type { Runtime } from '../runtime.ts';

type Input<Result> = (state: State) => Result;

export function refuseFor(reason: Reason | undefined): void {
  if (reason) throw new HeddleError(reason);
}

export class Calls {
  private readonly waiting = new Set<(error: Error) => void>();
  private closed: Error | undefined;

  constructor(readonly runtime: Runtime) {}

  /** While the store takes no writes it would only wait, so it is refused before it changes anything. */
  readonly call = async <Result>(input: Input<Result>): Promise<Result> => {
    refuseFor(this.runtime.stall);
    return this.patiently(input);
  };

  /** Waits out a stall, as a reply that is under way must. */
  readonly patiently = async <Result>(input: Input<Result>): Promise<Result> => {
    if (this.closed) throw this.closed;
    const result = this.runtime.run(input);
    await new Promise<void>((resolve, reject) => {
      this.waiting.add(reject);
      this.runtime.whenDurable(() => {
        this.waiting.delete(reject);
        resolve();
      });
    });
    return result;
  };

  /** Fails the calls that wait, which would otherwise hold on to the stopped core for good. */
  close(): void {
    this.closed = termIsOver();
    for (const reject of this.waiting) reject(this.closed);
  }
}
