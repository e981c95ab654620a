import type { HeddleClient } from '../../client/client.ts';

export interface Venue {
  client: HeddleClient;
  /** The cluster's own copy of the example, which the demo may change. */
  folder: string;
  signal: AbortSignal;
}

export interface Demo {
  /** The cluster folder, in examples/. */
  example: string;
  /** Throws DEMO_WENT_WRONG if the cluster does not do what the demo says. */
  show(venue: Venue): Promise<void>;
}
