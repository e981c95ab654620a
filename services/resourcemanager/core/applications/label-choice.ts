// Which label expression a container gets. An unset one falls through to the next place; "" stops the search.
import type { Ask, LabelChoice, Submission } from '../../../../lib/protocol/messages.ts';
import type { QueueConfig } from '../../../../lib/queues/queue-config.ts';
import type { Rules } from '../../scheduler/model.ts';

type Choice = Omit<LabelChoice, 'isAppMaster'>;

export function labelOf(ask: Ask, submission: Submission, queue: QueueConfig): Choice {
  if (ask.labelExpression !== undefined) return { expression: ask.labelExpression, source: 'ASK' };
  if (submission.labelExpression !== undefined)
    return { expression: submission.labelExpression, source: 'APPLICATION' };
  return { expression: queue.defaultLabelExpression, source: queue.defaultLabelExpression === '' ? 'NONE' : 'QUEUE' };
}

/** The cluster's default comes before the application's, since its purpose is to keep AppMasters off the tasks' nodes. */
export function masterLabelOf(ask: Ask, submission: Submission, queue: QueueConfig, { config, policy }: Rules): Choice {
  const isUnset = ask.labelExpression === undefined || (ask.labelExpression === '' && policy.ignoresEmptyMasterLabel);
  if (isUnset && config.masterLabelExpression !== undefined)
    return { expression: config.masterLabelExpression, source: 'CLUSTER' };
  return labelOf(isUnset ? { ...ask, labelExpression: undefined } : ask, submission, queue);
}
