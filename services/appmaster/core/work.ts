import type { Configuration } from '../../../lib/config/configuration.ts';
import { jobKeys } from '../../../lib/config/keys/job.ts';
import type { Ask, LaunchSpec } from '../../../lib/protocol/messages.ts';

/** What a kind of job gives the AppMaster: its tasks, and how to run one. */
export interface Work {
  /** Ascending. */
  indices: readonly number[];
  /** For a first attempt. Its id and count are the job's to set. */
  ask: Ask;
  /** Let the other tasks finish when one has used up its attempts. */
  keepsGoing: boolean;
  launchSpec(index: number, attempt: number): LaunchSpec;
}

export interface RetryRules {
  attempts: number;
  /** Undefined if any failure earns a retry. */
  exitCodes: readonly number[] | undefined;
  intervalMs: number;
  /** 0 or less for no limit. */
  runningLimit: number;
}

export function retryRulesOf(configuration: Configuration): RetryRules {
  return {
    attempts: configuration.get(jobKeys.taskAttempts),
    exitCodes: configuration.get(jobKeys.retryExitCodes),
    intervalMs: configuration.get(jobKeys.retryIntervalMs),
    runningLimit: configuration.get(jobKeys.runningLimit),
  };
}
