// The gRPC front end. Each handler hands its request to the core, and answers once the result is durable.

import type { Configuration } from '../../../lib/config/configuration.ts';
import { formatProblem } from '../../../lib/config/problems.ts';
import {
  AdminDefinition,
  AllocatorDefinition,
  ApplicationsDefinition,
  ClusterDefinition,
  FilesDefinition,
  ResourceTrackerDefinition,
} from '../../../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../../../lib/queues/scheduler-config.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import type { Handlers, RpcServer } from '../../../lib/rpc/server.ts';
import { findApplication, ownApplication, submit } from '../core/applications.ts';
import { endFor } from '../core/attempts.ts';
import { refreshHosts } from '../core/decommission.ts';
import { addLabels, removeLabels, replaceLabels } from '../core/labels.ts';
import { queueReports } from '../core/queue-reports.ts';
import { changeApplication, refreshQueues } from '../core/queues.ts';
import { applicationReport, applicationReports, clusterReport, nodeReport } from '../core/reports.ts';
import type { JobFiles } from '../files/job-files.ts';
import { readHostLists } from '../host-files.ts';
import type { Queries } from '../queries.ts';
import type { NodeRelay } from './node-relay.ts';

export function serveResourceManager(
  server: RpcServer,
  queries: Queries,
  relay: NodeRelay,
  files: JobFiles,
  load: () => Configuration,
): void {
  const { runtime } = queries;
  const done = (change: Parameters<Queries['call']>[0]) => queries.call(change).then(() => ({}));
  server
    .serve(ResourceTrackerDefinition, { heartbeat: (wire, principal) => runtime.acceptNode(wire, principal) })
    .serve(AllocatorDefinition, { allocate: (wire, principal) => runtime.acceptMaster(wire, principal) })
    .serve(ApplicationsDefinition, applicationHandlers(queries, relay, files))
    .serve(FilesDefinition, {
      upload: (chunk, principal) => files.upload(chunk, principal),
      fetch: (request) => files.fetch(request),
    })
    .serve(ClusterDefinition, {
      listQueues: () => queries.call(queueReports),
      getCluster: () => queries.call(clusterReport),
      listNodes: () =>
        queries.call((state) => ({ nodes: [...state.nodes.values()].map((node) => nodeReport(state, node)) })),
    })
    .serve(AdminDefinition, {
      async refreshQueues() {
        const { config, warnings } = schedulerConfigOf(load(), runtime.state.settings.policy);
        const queues = await queries.call((state) => refreshQueues(state, config));
        const removal = queues.length > 0 ? [explain({ code: 'QUEUES_REMOVED', queues }).message] : [];
        return { warnings: [...warnings.map(formatProblem), ...removal] };
      },
      refreshNodes(request) {
        const hosts = readHostLists(load());
        return queries.call((state) => refreshHosts(state, hosts, request));
      },
      addLabels: ({ labels }) => done((state) => addLabels(state, labels)),
      removeLabels: ({ names }) => done((state) => removeLabels(state, names)),
      replaceLabelsOnNodes: (request) => done((state) => replaceLabels(state, request)),
      changeFaults: (request) => relay.changeFaults(request),
    });
}

function applicationHandlers(
  queries: Queries,
  relay: NodeRelay,
  files: JobFiles,
): Handlers<typeof ApplicationsDefinition> {
  return {
    submit: (submission, principal) =>
      queries.call((state) => {
        files.requireStored(principal, submission);
        return applicationReport(state, submit(state, principal, submission));
      }),
    getApplication: ({ applicationId }) =>
      queries.call((state) => applicationReport(state, findApplication(state, applicationId))),
    getSubmission: ({ applicationId }, principal) =>
      queries.call((state) => ownApplication(state, principal, applicationId).submission),
    listApplications: (filter) => queries.call((state) => ({ applications: applicationReports(state, filter) })),
    watch: ({ applicationId }, _principal, cancelled) => queries.updates(applicationId, cancelled),
    kill: ({ applicationId, diagnostics }, principal) =>
      queries.call((state) => {
        const application = ownApplication(state, principal, applicationId);
        endFor(state, application, 'KILLED', { code: 'KILLED_BY_USER', user: principal.user, diagnostics });
        return applicationReport(state, application);
      }),
    change: (request, principal) =>
      queries.call((state) => {
        const application = ownApplication(state, principal, request.applicationId);
        changeApplication(state, application, request);
        return applicationReport(state, application);
      }),
    async *listContainers({ applicationId }) {
      yield* (await queries.history(applicationId)).containers;
    },
    getContainer: ({ containerId }) => queries.container(containerId),
    async *listEvents({ applicationId }) {
      yield* (await queries.history(applicationId)).events;
    },
    readLogs: (request, principal, cancelled) => relay.readLogs(request, principal, cancelled),
  };
}
