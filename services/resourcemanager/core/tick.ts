// What the passing of time does.
import { ExitStatus, ORDERLY_ABORTS } from '../../../lib/protocol/exit-status.ts';
import { askForMaster } from './applications/attempts.ts';
import { endFor, stopContainer } from './applications/endings.ts';
import { aborted } from './containers/containers.ts';
import { preempt } from './containers/preemption.ts';
import { expireLingering } from './masters/lingering.ts';
import { reviewBlame } from './nodes/blame.ts';
import { releaseLeavingNodes } from './nodes/decommission.ts';
import { expireNodes } from './nodes/nodes.ts';
import { evictFromShrunkNodes } from './nodes/resizing.ts';
import { applicationReport } from './reports/applications.ts';
import { type Application, currentAttempt, isRecovering, type State } from './state.ts';

export function tick(state: State): void {
  const { awake, settings } = state;
  const wasRecovering = isRecovering(state);
  awake.tick(state.now());
  if (wasRecovering !== isRecovering(state)) state.nodesChanged = true;
  expireNodes(state);
  releaseLeavingNodes(state);
  evictFromShrunkNodes(state);
  for (const container of state.unstarted) {
    if (!awake.hasPassed(container.grantedAwakeMs, settings.grantExpiryMs)) break;
    stopContainer(state, container, aborted('Container expired since it was unused'));
  }
  for (const [container, { sinceAwakeMs, graceMs }] of state.leavingMasters) {
    if (!awake.hasPassed(sinceAwakeMs, graceMs)) continue;
    stopContainer(state, container, {
      exitStatus: ExitStatus.KILLED_AFTER_APP_COMPLETION,
      diagnostics: ORDERLY_ABORTS.applicationEnded,
    });
  }
  expireLingering(state);
  for (const application of state.unfinished) {
    // Which nodes are usable also depends on where AppMasters are, which no one event announces.
    if (application.session?.namedNodes.size) state.namesDue.add(application);
    if (application.record.attempts.length > 1) askForMaster(state, application);
    expireApplication(state, application);
  }
  reviewBlame(state);
  preempt(state);
}

function expireApplication(state: State, application: Application): void {
  const { expiresMs, startedMs, attempts } = application.record;
  if (expiresMs > 0 && state.now() >= expiresMs) {
    endFor(state, application, 'KILLED', { code: 'LIFETIME_OVER', lifetimeMs: expiresMs - startedMs });
    return;
  }
  const attempt = currentAttempt(application);
  const timeoutMs = application.submission.startTimeoutMs;
  const isUnplaced = attempts.length === 1 && attempt.state === 'SCHEDULED';
  if (timeoutMs > 0 && isUnplaced && state.now() >= startedMs + timeoutMs) {
    const waits = applicationReport(state, application).reasons.map(({ message }) => message);
    endFor(state, application, 'KILLED', { code: 'START_TIMED_OUT', timeoutMs, waits });
    return;
  }
  const { masterExpiryMs } = state.settings;
  if (!state.awake.hasPassed(application.masterHeardAwakeMs, masterExpiryMs)) return;
  const master = state.containers.get(attempt.masterContainerId);
  if (!master) return;
  // With no exit code of its own, the ending counts against the application's attempts, as in YARN.
  const diagnostics = `ApplicationMaster for attempt ${attempt.id} timed out after ${masterExpiryMs / 1000} s of silence`;
  stopContainer(state, master, { exitStatus: ExitStatus.INVALID, diagnostics });
}
