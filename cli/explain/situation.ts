// What an application is doing, why it waits or how it ended, and where its labels came from.

import { jobKeys } from '../../lib/config/keys/job.ts';
import { schedulerKeys } from '../../lib/config/keys/scheduler.ts';
import { mapKeys, reduceKeys } from '../../lib/config/keys/stages.ts';
import { PRIORITIES } from '../../lib/mapreduce/asks.ts';
import { hasEnded } from '../../lib/protocol/application-state.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import type { ApplicationReport, ContainerReport, LabelChoice, Reason } from '../../lib/protocol/messages.ts';
import { queueKey } from '../../lib/reasons/requests.ts';
import { firstSentence } from '../../lib/reasons/waits.ts';
import { counted, partitionName, quoted } from '../../lib/reasons/wording.ts';
import { describePhases, describeProgress } from '../reports/progress.ts';

export function summaryOf(application: ApplicationReport): string {
  const { state, finalStatus, progress, reasons, startedMs, finishedMs, pendingContainers } = application;
  const phases = progress?.mapFraction === undefined || !progress.total ? '' : ` (${describePhases(progress)})`;
  const tally = describeProgress(progress) + phases;
  const sentences = (first: string) => (tally ? `${first} ${tally}.` : first);
  if (hasEnded(application)) {
    const verb = { SUCCEEDED: 'succeeded', FAILED: 'failed', KILLED: 'was killed', UNDEFINED: 'ended' }[finalStatus];
    return sentences(`It ${verb} after ${((finishedMs - startedMs) / 1000).toFixed(1)} s.`);
  }
  if (state !== 'RUNNING') {
    return sentences(reasons.length > 0 ? 'It is waiting for its AppMaster.' : 'Its AppMaster is starting.');
  }
  const waiting = pendingContainers > 0 ? `, and waiting for ${counted(pendingContainers, 'more container')}` : '';
  return sentences(`It is running${waiting}.`);
}

/** How many live containers it has in each partition. */
export function holdingsOf(containers: readonly ContainerReport[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const { state, partition } of containers) {
    if (state !== 'COMPLETE') counts.set(partition, (counts.get(partition) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}

export function describeHoldings(holdings: Record<string, number>): string {
  const parts = Object.entries(holdings).sort(([a], [b]) => a.localeCompare(b));
  return parts.map(([label, count]) => `${count} in ${partitionName(label)}`).join(', ') || 'none';
}

/** A sentence to a line, so that the limit, its holders and the remedy stand apart. */
export function reasonLines({ code, message }: Reason): string[] {
  const lines = [`Waiting (${code}):`];
  for (let rest = message.trim(); rest !== ''; rest = rest.slice(firstSentence(rest).length).trim()) {
    lines.push(`  ${firstSentence(rest)}`);
  }
  return lines;
}

/** Spark's own settings for what the scheduler can name only as sizes. */
export function sparkLines(
  { type, state, reasons }: ApplicationReport,
  containers: readonly ContainerReport[],
): string[] {
  if (type !== 'SPARK') return [];
  const lines: string[] = [];
  const outgrown = containers.filter(({ exitStatus }) => exitStatus === ExitStatus.KILLED_EXCEEDED_PMEM);
  if (reasons.length > 0 && state === 'RUNNING')
    lines.push(
      'An executor takes --executor-memory plus spark.executor.memoryOverhead; --num-executors says how many, and spark.yarn.executor.nodeLabelExpression where.',
    );
  else if (reasons.length > 0)
    lines.push('The AppMaster takes --driver-memory in cluster mode, else spark.yarn.am.memory, plus its overhead.');
  if (outgrown.some(({ isAppMaster }) => !isAppMaster))
    lines.push('Executors were killed for using too much memory. Raise spark.executor.memoryOverhead.');
  if (outgrown.some(({ isAppMaster }) => isAppMaster))
    lines.push(
      'The AppMaster was killed for using too much memory. In cluster mode raise spark.driver.memoryOverhead, else spark.yarn.am.memoryOverhead.',
    );
  return lines.length > 0 ? ['In Spark:', ...lines.map((line) => `  ${line}`)] : [];
}

export function labelLines(application: ApplicationReport): string[] {
  const lines = application.labels.map((choice) => {
    const where = choice.expression === '' ? partitionName('') : quoted(choice.expression);
    const { title, key } = kindOf(choice, application);
    return `  ${`${title}:`.padEnd(10)} ${where}, ${originOf(choice, key, application)}`;
  });
  return ['Labels:', ...new Set(lines)];
}

/** Whose label it is, and the key that sets theirs alone. */
function kindOf({ isAppMaster, priority }: LabelChoice, { type }: ApplicationReport): { title: string; key?: string } {
  if (isAppMaster && type === 'SPARK') return { title: 'AppMaster', key: 'spark.yarn.am.nodeLabelExpression' };
  if (isAppMaster) return { title: 'AppMaster', key: jobKeys.masterLabelExpression.name };
  if (type !== 'MAPREDUCE') return { title: 'Tasks' };
  if (priority === PRIORITIES.m) return { title: 'Maps', key: mapKeys.labelExpression.name };
  return priority === PRIORITIES.r ? { title: 'Reduces', key: reduceKeys.labelExpression.name } : { title: 'Tasks' };
}

function originOf({ source }: LabelChoice, key: string | undefined, { queue, type }: ApplicationReport): string {
  switch (source) {
    case 'ASK':
      return `from its own request${key ? ` (${key})` : ''}`;
    case 'APPLICATION':
      return `from the application (-node_label_expression or ${jobKeys.labelExpression.name})`;
    case 'QUEUE':
      return `from the queue (${queueKey(queue, 'default-node-label-expression')})`;
    case 'CLUSTER':
      return `from the cluster (${schedulerKeys.masterLabelExpression.name})`;
    case 'NONE':
      return `as neither ${type === 'SPARK' ? key : 'the application'} nor its queue names a label`;
  }
}
