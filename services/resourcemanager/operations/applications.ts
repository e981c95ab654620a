// What the front ends may ask of a term. Each handler hands its request to the core, and answers once the result is durable.

import type { Principal } from '../../../lib/auth/tokens.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { accessKeys } from '../../../lib/config/keys/access.ts';
import { schedulerKeys } from '../../../lib/config/keys/scheduler.ts';
import { formatProblem } from '../../../lib/config/problems.ts';
import {
  AdminDefinition,
  AllocatorDefinition,
  ApplicationsDefinition,
  BackupsDefinition,
  ClusterDefinition,
  FilesDefinition,
  MetricsDefinition,
  OutputsDefinition,
  type Reason,
  ResourceTrackerDefinition,
} from '../../../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../../../lib/queues/scheduler-config.ts';
import { explain, HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Handlers, Operations } from '../../../lib/rpc/operations.ts';
import type { Quotas } from '../../../lib/rpc/quotas.ts';
import { backupItems } from '../backup/items.ts';
import { Disclosure } from '../core/access/disclosure.ts';
import { requireNewestKey } from '../core/access/tokens.ts';
import { endFor } from '../core/applications/attempts.ts';
import { canonicalId, issueId } from '../core/applications/ids.ts';
import { failAttemptFor, signalContainer } from '../core/applications/interventions.ts';
import { applicationFor, findApplication, submit, submittedBefore } from '../core/applications/submit.ts';
import { changeAttributes, listAttributes } from '../core/nodes/attributes.ts';
import { refreshHosts } from '../core/nodes/decommission.ts';
import { addLabels, removeLabels, replaceLabels } from '../core/nodes/labels.ts';
import { resizeNode } from '../core/nodes/resizing.ts';
import { changeApplicationFor, refreshMaximumPriority, refreshQueues } from '../core/queues.ts';
import { applicationReport, clusterReport, listedApplications, nodeReport } from '../core/reports/applications.ts';
import { metricsOf } from '../core/reports/metrics.ts';
import { queueReports } from '../core/reports/queues.ts';
import type { Application } from '../core/state.ts';
import type { JobFiles } from '../files/job-files.ts';
import { readHostLists } from '../host-files.ts';
import { checkRoomForUser } from '../scheduler/application-limits.ts';
import type { Queries } from './calls.ts';
import type { NodeRelay } from './node-relay.ts';

/** These last until an admin acts. An outage of etcd is waited out. */
const LASTING_STALLS = ['ETCD_FULL', 'STORE_WRITE_FAILED'];

const held = (applicationId: string, stall: Reason) =>
  new HeddleError({ code: 'SUBMISSION_HELD', applicationId, stall: stall.message });

function refuseFor(reason: Reason | undefined): void {
  if (reason) throw new HeddleError(reason);
}

/** While the store takes no writes, a call would only wait, so it is refused before it changes anything. */
export const promptCalls =
  (queries: Queries): Queries['call'] =>
  async (input) => {
    refuseFor(queries.runtime.stall);
    return queries.call(input);
  };

export function serveResourceManager(
  operations: Operations,
  queries: Queries,
  relay: NodeRelay,
  files: JobFiles,
  load: () => Configuration,
): void {
  const { runtime } = queries;
  const call = promptCalls(queries);
  const done = (change: Parameters<Queries['call']>[0]) => call(change).then(() => ({}));
  operations.admins = () => runtime.state.admins;
  operations
    .serve(ResourceTrackerDefinition, { heartbeat: (wire, principal) => runtime.acceptNode(wire, principal) })
    .serve(AllocatorDefinition, { allocate: (wire, principal) => runtime.acceptMaster(wire, principal) })
    .serve(ApplicationsDefinition, applicationHandlers(queries, relay, files, operations.quotas))
    .serve(OutputsDefinition, {
      watchOutputs: (_request, { subject = '' }, cancelled) => queries.outputs(subject, cancelled),
    })
    .serve(FilesDefinition, {
      upload(chunk, principal) {
        refuseFor(runtime.refusal);
        return files.upload(chunk, principal);
      },
      fetch(request, node) {
        files.requireNeeded(node, request);
        return files.fetch(request);
      },
    })
    .serve(BackupsDefinition, {
      take(_request, caller) {
        const { store, state } = runtime;
        requireNewestKey(state, caller);
        return backupItems({ store, secret: state.secret, fetch: (request) => files.fetch(request) });
      },
    })
    // It does not wait for the store, since a stall is when metrics are wanted most.
    .serve(MetricsDefinition, { getMetrics: () => ({ metrics: runtime.run(metricsOf) }) })
    .serve(ClusterDefinition, {
      listQueues: () => call(queueReports),
      listNodeAttributes: () => call((state) => ({ attributes: listAttributes(state) })),
      getCluster: () => call(clusterReport),
      listNodes: async (_request, caller) => ({
        nodes: await queries.listings.nodes(caller, await call((state) => [...state.nodes.values()])),
      }),
    })
    .serve(AdminDefinition, {
      async refreshQueues() {
        const { config, warnings } = schedulerConfigOf(load(), runtime.state.settings.policy);
        const queues = await call((state) => refreshQueues(state, config));
        const removal = queues.length > 0 ? [explain({ code: 'QUEUES_REMOVED', queues }).message] : [];
        return { warnings: [...warnings.map(formatProblem), ...removal] };
      },
      refreshNodes(request) {
        const hosts = readHostLists(load());
        return call((state) => refreshHosts(state, hosts, request));
      },
      refreshAdminAcls: (_request, { user }) =>
        done((state) => {
          state.admins = load().get(accessKeys.admins);
          state.outbox.log('info', { user }, 'refreshed the list of admins');
        }),
      addLabels: ({ labels }) => done((state) => addLabels(state, labels)),
      removeLabels: ({ names }) => done((state) => removeLabels(state, names)),
      replaceLabelsOnNodes: (request) => done((state) => replaceLabels(state, request)),
      refreshMaximumPriority: () =>
        done((state) => refreshMaximumPriority(state, load().get(schedulerKeys.maximumApplicationPriority))),
      updateNodeResource: (request) => call((state) => nodeReport(state, resizeNode(state, request))),
      changeNodeAttributes: (request) => done((state) => changeAttributes(state, request)),
      changeFaults: (request) => relay.changeFaults(request),
    });
}

function applicationHandlers(
  queries: Queries,
  relay: NodeRelay,
  files: JobFiles,
  { mostApplications }: Quotas,
): Handlers<typeof ApplicationsDefinition> {
  const { runtime } = queries;
  const call = promptCalls(queries);
  const shownTo = (principal: Principal) => new Disclosure(runtime.state, principal);
  const reportFor = (principal: Principal, application: Application) =>
    shownTo(principal).application(applicationReport(runtime.state, application));
  return {
    newApplication(_request, principal) {
      refuseFor(runtime.refusal);
      return call((state) => issueId(state, principal));
    },
    submit(submission, principal) {
      // A client that asks again about a job that was taken must not hear that it was refused.
      const taken = submittedBefore(runtime.state, principal, submission);
      if (!taken) refuseFor(runtime.refusal);
      else if (runtime.stall) throw held(taken.record.id, runtime.stall);
      return new Promise((resolve, reject) => {
        let stopWatching = () => {};
        call((state) => {
          files.requireStored(principal, submission);
          if (!taken) checkRoomForUser(state.scheduler, submission.user || principal.user, mostApplications);
          const report = reportFor(principal, submit(state, principal, submission));
          stopWatching = runtime.watchStalls((stall) => {
            if (LASTING_STALLS.includes(stall.code)) reject(held(report.id, stall));
          });
          return report;
        })
          .then(resolve, reject)
          .finally(() => stopWatching());
      });
    },
    getApplication: ({ applicationId }, principal) =>
      call((state) => reportFor(principal, findApplication(state, applicationId))),
    getSubmission: ({ applicationId }, principal) =>
      call((state) => {
        const { submission } = applicationFor(state, principal, applicationId, 'viewAcl');
        const { masterSpec } = submission;
        if (!masterSpec?.hadoop) return submission;
        return { ...submission, masterSpec: { ...masterSpec, hadoop: { credentials: new Uint8Array() } } };
      }),
    async listApplications(filter, principal) {
      const listed = await call((state) => listedApplications(state, filter));
      const reports = await queries.listings.reports(principal, listed, filter.withoutReasons);
      // Some may have moved on meanwhile.
      return {
        applications: reports.filter(({ state }) => filter.states.length === 0 || filter.states.includes(state)),
      };
    },
    async *watch({ applicationId }, principal, cancelled) {
      const shown = shownTo(principal);
      for await (const { application, containers, events } of queries.updates(applicationId, cancelled))
        yield {
          application: application && shown.application(application),
          containers: containers.map((container) => shown.container(container)),
          events: events.map((event) => shown.event(canonicalId(applicationId), event)),
        };
    },
    kill: ({ applicationId, diagnostics }, principal) =>
      call((state) => {
        const application = applicationFor(state, principal, applicationId, 'modifyAcl');
        endFor(state, application, 'KILLED', { code: 'KILLED_BY_USER', user: principal.user, diagnostics });
        return reportFor(principal, application);
      }),
    change: (request, principal) =>
      call((state) => reportFor(principal, changeApplicationFor(state, principal, request))),
    failAttempt: ({ attemptId }, principal) =>
      call((state) => reportFor(principal, failAttemptFor(state, principal, attemptId))),
    async signalContainer(signal, principal) {
      refuseFor(runtime.stall);
      // One that never existed is told from one that has ended.
      await queries.container(signal.containerId);
      await call((state) => signalContainer(state, principal, signal));
      return {};
    },
    async *listContainers({ applicationId }, principal) {
      refuseFor(runtime.stall);
      for (const container of (await queries.history(applicationId)).containers)
        yield shownTo(principal).container(container);
    },
    async getContainer({ containerId }, principal) {
      refuseFor(runtime.stall);
      return shownTo(principal).container(await queries.container(containerId));
    },
    async *listEvents({ applicationId }, principal) {
      refuseFor(runtime.stall);
      for (const event of (await queries.history(applicationId)).events)
        yield shownTo(principal).event(canonicalId(applicationId), event);
    },
    readLogs: (request, principal, cancelled) => relay.readLogs(request, principal, cancelled),
  };
}
