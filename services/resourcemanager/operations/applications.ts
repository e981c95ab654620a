import type { Principal } from '../../../lib/auth/tokens.ts';
import type { ApplicationReport, ApplicationsDefinition, Reason, Submission } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Handlers } from '../../../lib/rpc/operations.ts';
import { Disclosure } from '../core/access/disclosure.ts';
import { changeApplicationFor } from '../core/applications/changes.ts';
import { applicationFor, findApplication } from '../core/applications/find.ts';
import { canonicalId, issueId } from '../core/applications/ids.ts';
import { failAttemptFor, killFor, signalContainer } from '../core/applications/interventions.ts';
import { submit, submittedBefore } from '../core/applications/submit.ts';
import { applicationReport, listedApplications } from '../core/reports/applications.ts';
import type { Application, State } from '../core/state.ts';
import { checkRoomForUser } from '../scheduler/application-limits.ts';
import type { Backend } from './backend.ts';
import { refuseFor } from './calls.ts';
import { findContainer, findHistory } from './history.ts';
import { watchApplication } from './watches.ts';

/** These last until an admin acts. An outage of etcd is waited out. */
const LASTING_STALLS = ['ETCD_FULL', 'STORE_WRITE_FAILED'];

const held = (applicationId: string, stall: Reason) =>
  new HeddleError({ code: 'SUBMISSION_HELD', applicationId, stall: stall.message });

const reportFor = (state: State, principal: Principal, application: Application) =>
  new Disclosure(state, principal).application(applicationReport(state, application));

export function applicationHandlers(backend: Backend): Handlers<typeof ApplicationsDefinition> {
  const { runtime, calls, listings, relay } = backend;
  const { call } = calls;
  const shownTo = (principal: Principal) => new Disclosure(runtime.state, principal);
  return {
    newApplication(_request, principal) {
      refuseFor(runtime.refusal);
      return call((state) => issueId(state, principal));
    },
    submit: (submission, principal) => submitDurably(backend, principal, submission),
    getApplication: ({ applicationId }, principal) =>
      call((state) => reportFor(state, principal, findApplication(state, applicationId))),
    getSubmission: ({ applicationId }, principal) =>
      call((state) => {
        const { submission } = applicationFor(state, principal, applicationId, 'viewAcl');
        const { masterSpec } = submission;
        if (!masterSpec?.hadoop) return submission;
        return { ...submission, masterSpec: { ...masterSpec, hadoop: { credentials: new Uint8Array() } } };
      }),
    async listApplications(filter, principal) {
      const listed = await call((state) => listedApplications(state, filter));
      const reports = await listings.reports(principal, listed, filter.withoutReasons);
      // Some may have moved on meanwhile.
      return {
        applications: reports.filter(({ state }) => filter.states.length === 0 || filter.states.includes(state)),
      };
    },
    async *watch({ applicationId }, principal, cancelled) {
      const shown = shownTo(principal);
      for await (const { application, containers, events } of watchApplication(calls, applicationId, cancelled))
        yield {
          application: application && shown.application(application),
          containers: containers.map((container) => shown.container(container)),
          events: events.map((event) => shown.event(canonicalId(applicationId), event)),
        };
    },
    kill: (request, principal) => call((state) => reportFor(state, principal, killFor(state, principal, request))),
    change: (request, principal) =>
      call((state) => reportFor(state, principal, changeApplicationFor(state, principal, request))),
    failAttempt: ({ attemptId }, principal) =>
      call((state) => reportFor(state, principal, failAttemptFor(state, principal, attemptId))),
    async signalContainer(signal, principal) {
      refuseFor(runtime.stall);
      // One that never existed is told from one that has ended.
      await findContainer(calls, signal.containerId);
      await call((state) => signalContainer(state, principal, signal));
      return {};
    },
    async *listContainers({ applicationId }, principal) {
      refuseFor(runtime.stall);
      for (const container of (await findHistory(calls, applicationId)).containers)
        yield shownTo(principal).container(container);
    },
    async getContainer({ containerId }, principal) {
      refuseFor(runtime.stall);
      return shownTo(principal).container(await findContainer(calls, containerId));
    },
    async *listEvents({ applicationId }, principal) {
      refuseFor(runtime.stall);
      for (const event of (await findHistory(calls, applicationId)).events)
        yield shownTo(principal).event(canonicalId(applicationId), event);
    },
    readLogs: (request, principal, cancelled) => relay.readLogs(request, principal, cancelled),
  };
}

function submitDurably(
  { runtime, calls: { call }, files, quotas }: Backend,
  principal: Principal,
  submission: Submission,
): Promise<ApplicationReport> {
  // A client that asks again about a job that was taken must not hear that it was refused.
  const taken = submittedBefore(runtime.state, principal, submission);
  if (!taken) refuseFor(runtime.refusal);
  else if (runtime.stall) throw held(taken.record.id, runtime.stall);
  return new Promise((resolve, reject) => {
    let stopWatching = () => {};
    call((state) => {
      files.requireStored(principal, submission);
      if (!taken) checkRoomForUser(state.scheduler, submission.user || principal.user, quotas.mostApplications);
      const report = reportFor(state, principal, submit(state, principal, submission));
      stopWatching = runtime.watchStalls((stall) => {
        if (LASTING_STALLS.includes(stall.code)) reject(held(report.id, stall));
      });
      return report;
    })
      .then(resolve, reject)
      .finally(() => stopWatching());
  });
}
