// A Hadoop AppMaster cleans up after it has finished its job. If a restart comes in between, its application is already
// history and its container is off the books, but its node is not told so until it has exited or its time is up.
import { ExitStatus } from '../../../../lib/protocol/exit-status.ts';
import type { ContainerStatus } from '../../../../lib/protocol/messages.ts';
import { save } from '../applications/attempts.ts';
import { HADOOP_EXIT_GRACE_MS } from '../applications/endings.ts';
import { type Application, currentAttempt, type State } from '../state.ts';

const hasTimeLeft = (state: State, { record }: Application) => state.now() - record.finishedMs < HADOOP_EXIT_GRACE_MS;

export function noteIfLingering(state: State, application: Application): void {
  const { state: progress, exitStatus } = currentAttempt(application);
  const mayRun = progress === 'FINISHED' && exitStatus === ExitStatus.INVALID && hasTimeLeft(state, application);
  if (mayRun && application.submission.masterSpec?.hadoop) state.lingering.add(application);
}

export const lingersOn = (state: State, application: Application, node: string): boolean =>
  state.lingering.has(application) && currentAttempt(application).node === node;

/** Whether this is the status of a lingering AppMaster that still runs. */
export function stillLingers(state: State, application: Application, status: ContainerStatus): boolean {
  const attempt = currentAttempt(application);
  if (!state.lingering.has(application) || status.grant?.containerId !== attempt.masterContainerId) return false;
  if (status.state !== 'COMPLETE') return true;
  attempt.exitStatus = status.exitStatus;
  save(state, application);
  dismiss(state, application);
  return false;
}

export function expireLingering(state: State): void {
  for (const application of state.lingering) if (!hasTimeLeft(state, application)) dismiss(state, application);
}

function dismiss(state: State, application: Application): void {
  state.lingering.delete(application);
  state.outbox.toNode(currentAttempt(application).node, { $case: 'finishApplication', value: application.record.id });
}
