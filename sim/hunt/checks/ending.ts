// What must hold once the faults have stopped and the cluster has had time.
import type { Trial } from '../trial.ts';
import type { Job } from '../users.ts';
import { broken } from './check.ts';

/** The first thing that is not yet done or cleaned up, if any. */
export function unfinishedBusiness({ cluster, openCalls }: Trial): string | undefined {
  const state = cluster.resourceManager?.runtime.state;
  if (!state || !cluster.resourceManager?.isServing) return 'no ResourceManager serves';
  if (openCalls > 0) return 'a call has had no answer';
  for (const { record, submission } of state.unfinished)
    return `${submission.name} has not finished: ${cluster.report(record.id).diagnostics}`;
  for (const id of state.containers.keys()) return `${id} is still on the books`;
  if (state.scheduler.tenants.size > 0) return 'the scheduler still has an application';
  for (const [name, node] of cluster.nodes) {
    for (const id of node.running) return `${id} still runs on ${name}`;
    if (!node.process) continue;
    if (!state.nodes.get(name)?.connected) return `${name} has not come back`;
    for (const record of node.disk.values()) {
      const isHeld = record.kind === 'container' || (record.kind === 'application' && record.finishedMs === undefined);
      if (isHeld) return `${name} still holds ${record.id}`;
    }
  }
  return undefined;
}

export function checkOutcome(
  { cluster }: Trial,
  { name, accepted, status, mayBeKilled, mustSucceed, runs, checkEnding }: Job,
): void {
  if (!accepted) return;
  const { finalStatus, diagnostics, attempts } = cluster.report(accepted.id);
  // An AppMaster exits with 1 when it is told that its attempt is over, which must then be so for another cause.
  const dismissed = attempts.find(({ state, exitStatus }) => state === 'FAILED' && exitStatus === 1);
  if (dismissed) broken(`${dismissed.id} was dismissed, and that was counted as its own failure`);
  checkEnding?.(accepted.id);
  if (finalStatus === 'KILLED' && mayBeKilled) return;
  if (finalStatus !== status) broken(`${name} ended as ${finalStatus}, not ${status}: ${diagnostics}`);
  const missing = mustSucceed.find((task) => !runs.some((run) => run.task === task && run.exitCode === 0));
  if (missing !== undefined) broken(`${name} has ended, but its task ${missing} never succeeded`);
}
