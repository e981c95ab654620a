// What the front ends may ask of a term. Each handler hands its request to the core, and answers once the result is durable.

import type { Configuration } from '../../lib/config/configuration.ts';
import { schedulerKeys } from '../../lib/config/keys/scheduler.ts';
import { formatProblem } from '../../lib/config/problems.ts';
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
} from '../../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import type { Handlers, Operations } from '../../lib/rpc/operations.ts';
import { backupItems } from './backup/items.ts';
import { issueId } from './core/application-ids.ts';
import { findApplication, ownApplication, submit, submittedBefore } from './core/applications.ts';
import { endFor } from './core/attempts.ts';
import { changeAttributes, listAttributes } from './core/attributes.ts';
import { refreshHosts } from './core/decommission.ts';
import { failAttemptFor, signalContainer } from './core/interventions.ts';
import { addLabels, removeLabels, replaceLabels } from './core/labels.ts';
import { metricsOf } from './core/metrics.ts';
import { queueReports } from './core/queue-reports.ts';
import { changeApplication, refreshMaximumPriority, refreshQueues } from './core/queues.ts';
import { applicationReport, applicationReports, clusterReport, nodeReport } from './core/reports.ts';
import { resizeNode } from './core/resizing.ts';
import type { JobFiles } from './files/job-files.ts';
import { readHostLists } from './host-files.ts';
import type { NodeRelay } from './node-relay.ts';
import type { Queries } from './queries.ts';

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
  operations
    .serve(ResourceTrackerDefinition, { heartbeat: (wire, principal) => runtime.acceptNode(wire, principal) })
    .serve(AllocatorDefinition, { allocate: (wire, principal) => runtime.acceptMaster(wire, principal) })
    .serve(ApplicationsDefinition, applicationHandlers(queries, relay, files))
    .serve(OutputsDefinition, {
      watchOutputs: (_request, { subject = '' }, cancelled) => queries.outputs(subject, cancelled),
    })
    .serve(FilesDefinition, {
      upload(chunk, principal) {
        refuseFor(runtime.refusal);
        return files.upload(chunk, principal);
      },
      fetch: (request) => files.fetch(request),
    })
    .serve(BackupsDefinition, {
      take: () =>
        backupItems({ store: runtime.store, secret: runtime.state.secret, fetch: (request) => files.fetch(request) }),
    })
    // It does not wait for the store, since a stall is when metrics are wanted most.
    .serve(MetricsDefinition, { getMetrics: () => ({ metrics: runtime.run(metricsOf) }) })
    .serve(ClusterDefinition, {
      listQueues: () => call(queueReports),
      listNodeAttributes: () => call((state) => ({ attributes: listAttributes(state) })),
      getCluster: () => call(clusterReport),
      listNodes: () => call((state) => ({ nodes: [...state.nodes.values()].map((node) => nodeReport(state, node)) })),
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
): Handlers<typeof ApplicationsDefinition> {
  const { runtime } = queries;
  const call = promptCalls(queries);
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
          const report = applicationReport(state, submit(state, principal, submission));
          stopWatching = runtime.watchStalls((stall) => {
            if (LASTING_STALLS.includes(stall.code)) reject(held(report.id, stall));
          });
          return report;
        })
          .then(resolve, reject)
          .finally(() => stopWatching());
      });
    },
    getApplication: ({ applicationId }) =>
      call((state) => applicationReport(state, findApplication(state, applicationId))),
    getSubmission: ({ applicationId }, principal) =>
      call((state) => ownApplication(state, principal, applicationId).submission),
    listApplications: (filter) => call((state) => ({ applications: applicationReports(state, filter) })),
    watch: ({ applicationId }, _principal, cancelled) => queries.updates(applicationId, cancelled),
    kill: ({ applicationId, diagnostics }, principal) =>
      call((state) => {
        const application = ownApplication(state, principal, applicationId);
        endFor(state, application, 'KILLED', { code: 'KILLED_BY_USER', user: principal.user, diagnostics });
        return applicationReport(state, application);
      }),
    change: (request, principal) =>
      call((state) => {
        const application = ownApplication(state, principal, request.applicationId);
        changeApplication(state, application, request);
        return applicationReport(state, application);
      }),
    failAttempt: ({ attemptId }, principal) =>
      call((state) => applicationReport(state, failAttemptFor(state, principal, attemptId))),
    async signalContainer(signal, principal) {
      refuseFor(runtime.stall);
      // One that never existed is told from one that has ended.
      await queries.container(signal.containerId);
      await call((state) => signalContainer(state, principal, signal));
      return {};
    },
    async *listContainers({ applicationId }) {
      refuseFor(runtime.stall);
      yield* (await queries.history(applicationId)).containers;
    },
    getContainer({ containerId }) {
      refuseFor(runtime.stall);
      return queries.container(containerId);
    },
    async *listEvents({ applicationId }) {
      refuseFor(runtime.stall);
      yield* (await queries.history(applicationId)).events;
    },
    readLogs: (request, principal, cancelled) => relay.readLogs(request, principal, cancelled),
  };
}
