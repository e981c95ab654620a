import type { Configuration } from '../../../lib/config/configuration.ts';
import type { CallerVerdict } from '../../../lib/protocol/messages.ts';
import type { Quotas } from '../../../lib/rpc/quotas.ts';
import type { JobFiles } from '../files/job-files.ts';
import type { QueueRecorder } from '../overview/queue-history.ts';
import type { Runtime } from '../runtime.ts';
import type { Calls } from './calls.ts';
import type { Listings } from './listings.ts';
import type { NodeRelay } from './node-relay.ts';

/** What the handlers of one term work with. */
export interface Backend {
  runtime: Runtime;
  calls: Calls;
  listings: Listings;
  relay: NodeRelay;
  files: JobFiles;
  recorder: QueueRecorder;
  quotas: Quotas;
  /** Reads the configuration files again. */
  load(): Configuration;
  /** Whom a token stands for, as a node is told it. */
  verdictOn(token: string): CallerVerdict;
  /** Call once a new key is durable. */
  writeTokenFiles(): void;
}
