// Which label expression a container gets. An unset one falls through to the next place; "" stops the search.
import type { Ask, LabelChoice, Submission } from '../../../lib/protocol/messages.ts';
import type { QueueConfig, SchedulerConfig } from '../../../lib/queues/queue-config.ts';

type Choice = Omit<LabelChoice, 'isAppMaster'>;

export function labelOf(ask: Ask, submission: Submission, queue: QueueConfig): Choice {
  if (ask.labelExpression !== undefined) return { expression: ask.labelExpression, source: 'ASK' };
  if (submission.labelExpression !== undefined)
    return { expression: submission.labelExpression, source: 'APPLICATION' };
  return { expression: queue.defaultLabelExpression, source: queue.defaultLabelExpression === '' ? 'NONE' : 'QUEUE' };
}

/** The cluster's default comes before the application's, since its purpose is to keep AppMasters off the tasks' nodes. */
export function masterLabelOf(ask: Ask, submission: Submission, queue: QueueConfig, config: SchedulerConfig): Choice {
  const isUnset = ask.labelExpression === undefined;
  if (isUnset && config.masterLabelExpression !== undefined)
    return { expression: config.masterLabelExpression, source: 'CLUSTER' };
  return labelOf(ask, submission, queue);
}
