// What a user may do to a running application, or to a part of it.
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { formatContainerId, parseAttemptId, parseContainerId } from '../../../../lib/ids.ts';
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { ContainerSignal, KillRequest } from '../../../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { Application, State } from '../state.ts';
import { endFor, failAttempt, stopContainer } from './endings.ts';
import { applicationFor } from './find.ts';

export function killFor(state: State, principal: Principal, { applicationId, diagnostics }: KillRequest): Application {
  const application = applicationFor(state, principal, applicationId, 'modifyAcl');
  endFor(state, application, 'KILLED', { code: 'KILLED_BY_USER', user: principal.user, diagnostics });
  return application;
}

export function failAttemptFor(state: State, principal: Principal, attemptId: string): Application {
  const { applicationId, attempt: number } = parseAttemptId(attemptId);
  const application = applicationFor(state, principal, applicationId, 'modifyAcl');
  const attempt = application.record.attempts[number - 1];
  if (!attempt) throw new HeddleError({ code: 'UNKNOWN_ATTEMPT', attemptId });
  if (attempt.finishedMs > 0) return application;
  const diagnostics = explain({ code: 'ATTEMPT_FAILED_BY_USER', user: principal.user }).message;
  const master = state.containers.get(attempt.masterContainerId);
  if (master) stopContainer(state, master, { exitStatus: ExitStatus.INVALID, diagnostics });
  // An order to stop is not stored, so the attempt must not wait for the node's answer.
  if (attempt.finishedMs === 0) failAttempt(state, application, diagnostics);
  return application;
}

export function signalContainer(state: State, principal: Principal, signal: ContainerSignal): void {
  const parts = parseContainerId(signal.containerId);
  const containerId = formatContainerId(parts);
  applicationFor(state, principal, parts.applicationId, 'modifyAcl');
  const { report, node } = state.containers.get(containerId) ?? {};
  if (report?.state !== 'RUNNING')
    throw new HeddleError({ code: 'CONTAINER_NOT_RUNNING', containerId, mayStart: report !== undefined });
  if (!node?.connected) throw new HeddleError({ code: 'SIGNAL_OUT_OF_REACH', containerId, node: report.node });
  state.outbox.log('info', { container: containerId, command: signal.command, user: principal.user }, 'sent a signal');
  state.outbox.toNode(report.node, { $case: 'signal', value: { ...signal, containerId } });
}
