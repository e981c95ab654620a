import type { HeddleClient } from '../../client/client.ts';

export interface Demo {
  /** The cluster folder, in examples/. */
  example: string;
  /** Throws DEMO_WENT_WRONG if the cluster does not do what the demo says. */
  show(client: HeddleClient, signal: AbortSignal): Promise<void>;
}
