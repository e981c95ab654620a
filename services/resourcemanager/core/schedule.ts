// What a scheduling pass leads to: each allocation becomes a container, and a grant for its node or its AppMaster.
import { launchMaster } from './applications/attempts.ts';
import { grantContainer } from './containers/containers.ts';
import { hold } from './masters/hadoop.ts';
import { sendViews } from './masters/views.ts';
import { noteProbe } from './nodes/blame.ts';
import { type Application, currentAttempt, isRecovering, metersOf, type State, tellMaster } from './state.ts';

/** Returns false if it stopped at `mostSteps` with more to do. */
export function schedule(state: State, mostSteps: number): boolean {
  const paused = isRecovering(state);
  const { granted, done } = state.scheduler.schedule(paused ? 0 : mostSteps);
  for (const allocation of granted) {
    const application = state.applications.get(allocation.tenant.id) as Application;
    const [container, grant] = grantContainer(state, application, allocation);
    noteProbe(state, container);
    const { grantedMs } = container.report;
    const meters = metersOf(state, allocation);
    meters.allocated++;
    if (allocation.isMaster) {
      meters.masterWait.observe(grantedMs - currentAttempt(application).startedMs);
      launchMaster(state, container, grant);
      continue;
    }
    const ask = application.session?.asks.get(allocation.askId);
    if (ask) {
      ask.granted++;
      meters.taskWait.observe(ask.ages.grant(grantedMs));
    }
    if (application.session?.isHadoop) hold(state, application, grant);
    tellMaster(state, application, { $case: 'grant', value: grant });
  }
  sendViews(state);
  return done || paused;
}
