// The protocol's reports, cut down to the fields that the library promises.
import { parseTaskAttemptId } from '../../lib/ids.ts';
import type * as Protocol from '../../lib/protocol/messages.ts';
import { copyOf, NOTHING } from '../../lib/resources.ts';
import type { ApplicationReport, ContainerReport, NodeReport } from './api.ts';

export function applicationReport(report: Protocol.ApplicationReport): ApplicationReport {
  const { id, name, user, queue, state, finalStatus, diagnostics, blacklistedNodes } = report;
  const reasons = report.reasons.map(({ code, message, key, retryable }) => ({ code, message, key, retryable }));
  const progress = report.progress?.fraction ?? 0;
  return { id, name, user, queue, state, finalStatus, diagnostics, progress, reasons, blacklistedNodes };
}

export function containerReport(report: Protocol.ContainerReport): ContainerReport {
  const { id, node, partition, isAppMaster, state, exitStatus, diagnostics } = report;
  const taskIndex = parseTaskAttemptId(report.tag)?.task;
  return { id, node, partition, isAppMaster, taskIndex, state, exitStatus, diagnostics };
}

export function nodeReport({ description, partition, state, used = NOTHING }: Protocol.NodeReport): NodeReport {
  const { name = '', resource = NOTHING } = description ?? {};
  return { name, partition, state, resource: copyOf(resource), used: copyOf(used) };
}
