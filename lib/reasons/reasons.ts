// Every wait, refusal and error is a code with its facts. This folder alone turns them into sentences.

import type { Reason } from '../protocol/messages.ts';
import { accessReasons } from './access.ts';
import { backupReasons } from './backup.ts';
import { blacklistReasons } from './blacklist.ts';
import { callReasons } from './calls.ts';
import { checkReasons } from './check.ts';
import { commandReasons } from './commands.ts';
import { configurationReasons } from './configuration.ts';
import { dashboardReasons } from './dashboard.ts';
import { expressionReasons } from './expressions.ts';
import { fileReasons } from './files.ts';
import { haReasons } from './ha.ts';
import { hadoopIpcReasons } from './hadoop-ipc.ts';
import { interventionReasons } from './interventions.ts';
import { isolationReasons } from './isolation.ts';
import { jobReasons } from './jobs.ts';
import { limitReasons } from './limits.ts';
import { localClusterReasons } from './local-cluster.ts';
import { nodeReasons } from './nodes.ts';
import { outputReasons } from './output.ts';
import { placementReasons } from './placement.ts';
import { queueConfigReasons } from './queue-config.ts';
import { requestReasons } from './requests.ts';
import { restReasons } from './rest.ts';
import { shuffleReasons } from './shuffle.ts';
import { storeReasons } from './store.ts';
import { submittingReasons } from './submitting.ts';
import { taskReasons } from './tasks.ts';
import { tlsReasons } from './tls.ts';
import { tokenReasons } from './tokens.ts';
import { waitReasons } from './waits.ts';
import type { Wording } from './wording.ts';
import { workloadReasons } from './workloads.ts';

const catalog = {
  ...accessReasons,
  ...backupReasons,
  ...blacklistReasons,
  ...callReasons,
  ...checkReasons,
  ...commandReasons,
  ...configurationReasons,
  ...dashboardReasons,
  ...expressionReasons,
  ...fileReasons,
  ...hadoopIpcReasons,
  ...haReasons,
  ...interventionReasons,
  ...isolationReasons,
  ...jobReasons,
  ...limitReasons,
  ...localClusterReasons,
  ...nodeReasons,
  ...outputReasons,
  ...placementReasons,
  ...queueConfigReasons,
  ...requestReasons,
  ...restReasons,
  ...shuffleReasons,
  ...storeReasons,
  ...taskReasons,
  ...tokenReasons,
  ...tlsReasons,
  ...submittingReasons,
  ...waitReasons,
  ...workloadReasons,
};

export type ReasonCode = keyof typeof catalog;

type FactsOf<Code extends ReasonCode> = Parameters<(typeof catalog)[Code]> extends [infer Facts] ? Facts : unknown;

/** A reason before it is worded. */
export type Cause = { [Code in ReasonCode]: { code: Code } & FactsOf<Code> }[ReasonCode];

export function explain(cause: Cause): Reason {
  const word = catalog[cause.code] as (facts: Cause) => Wording;
  const { message, key = '', retryable = false } = word(cause);
  const facts = Object.entries(cause)
    .filter(([name, value]) => name !== 'code' && value !== undefined)
    .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
  return { code: cause.code, message, key, retryable, facts: Object.fromEntries(facts) };
}

/** An error that a user can act on. Anything else that is thrown is a bug. */
export class HeddleError extends Error {
  override readonly name = 'HeddleError';
  readonly reason: Reason;

  constructor(cause: Cause | Reason) {
    const reason = 'facts' in cause ? cause : explain(cause);
    super(reason.message);
    this.reason = reason;
  }
}

export function hasCode(error: unknown, code: ReasonCode): error is HeddleError {
  return error instanceof HeddleError && error.reason.code === code;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function reasonOf(error: unknown): Reason {
  return error instanceof HeddleError ? error.reason : explain({ code: 'INTERNAL_ERROR', detail: messageOf(error) });
}
