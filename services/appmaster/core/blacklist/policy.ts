import type { News } from '../../../../client/master/master-client.ts';
import type { Configuration } from '../../../../lib/config/configuration.ts';
import { jobKeys } from '../../../../lib/config/keys/job.ts';
import type { BlacklistChange } from '../../../../lib/protocol/messages.ts';
import { LOGGERS } from '../effects.ts';
import type { Outbox } from '../outbox.ts';
import type { Attempt, Task } from '../task.ts';

/** Where some tasks should run, beyond the blacklist. */
export interface Steering {
  avoided: readonly string[];
  preferred: readonly string[];
  onlyPreferred: boolean;
  /** A failure would be its task's last. */
  isPrecious: boolean;
}

export const ANYWHERE: Steering = { avoided: [], preferred: [], onlyPreferred: false, isPrecious: false };

/** Containers to ask for. A waiting task that no order covers is held back; one that two cover takes the first to come. */
export type Order = { steering: Steering } & ({ retries: Task[] } | { firstAttempts: number });

export interface Waiting {
  firstAttempts: number;
  /** Those that are due, or the first of them if they are many. */
  retries: readonly Task[];
  running: ReadonlyMap<string, Attempt>;
}

/** What a stage learns about nodes from its tasks' endings, and does about it. It is told of no ending that the cluster caused. */
export interface BlacklistPolicy {
  /** Whether a new AppMaster's policy should be told what happened under the old one. */
  readonly remembers: boolean;
  /** Whether it needs the ResourceManager to name the nodes that the job could use. */
  readonly needsNodes: boolean;
  onNews(news: News): void;
  onSucceeded(attempt: Attempt): void;
  /** The task's `failedOn` already includes this node. */
  onFailed(attempt: Attempt): void;
  /** Whether a container that arrives on this node must go back unused. */
  shuns(node: string): boolean;
  /** Sends any change of the list, and says what to ask for. The first order is for the bulk of first attempts. */
  direct(waiting: Waiting): Order[];
  /** The listed nodes, if the job is failing because no other is left. */
  conclude(): string[] | undefined;
}

export interface BlacklistRules {
  applicationId: string;
  policy: 'adaptive' | 'hadoop';
  enabled: boolean;
  failuresPerNode: number;
  /** -1 for never. */
  ignorePercent: number;
  expiryMs: number;
  lastAttemptWaitMs: number;
  steeringWaitMs: number;
}

export function blacklistRulesOf(applicationId: string, configuration: Configuration): BlacklistRules {
  return {
    applicationId,
    policy: configuration.get(jobKeys.blacklistPolicy) ?? 'adaptive',
    enabled: configuration.get(jobKeys.blacklists),
    failuresPerNode: configuration.get(jobKeys.failuresPerNode),
    ignorePercent: configuration.get(jobKeys.ignorePercent),
    expiryMs: configuration.get(jobKeys.blacklistExpiryMs),
    lastAttemptWaitMs: configuration.get(jobKeys.lastAttemptWaitMs),
    steeringWaitMs: configuration.get(jobKeys.steeringWaitMs),
  };
}

export const unsteered = ({ firstAttempts, retries }: Waiting): Order[] => [
  { steering: ANYWHERE, firstAttempts },
  { steering: ANYWHERE, retries: [...retries] },
];

export const note = (outbox: Outbox, text: string): void => outbox.log('INFO', LOGGERS.requestor, text);

export function sendChange(outbox: Outbox, applicationId: string, change: BlacklistChange): void {
  const { additions, removals } = change;
  if (additions.length + removals.length === 0) return;
  outbox.add({ kind: 'blacklist', change });
  note(
    outbox,
    `Update the blacklist for ${applicationId}: blacklistAdditions=${additions.length} blacklistRemovals=${removals.length}`,
  );
}
