// The services that the ResourceManager serves, and the handlers of each.
import {
  AdminDefinition,
  AllocatorDefinition,
  ApplicationsDefinition,
  BackupsDefinition,
  CallersDefinition,
  ClusterDefinition,
  FilesDefinition,
  MetricsDefinition,
  OutputsDefinition,
  OverviewDefinition,
  ResourceTrackerDefinition,
  TokensDefinition,
} from '../../../lib/protocol/messages.ts';
import type { Service } from '../../../lib/rpc/definitions.ts';
import type { Handlers, Operations } from '../../../lib/rpc/operations.ts';
import { backupItems } from '../backup/items.ts';
import { viewerVerdict } from '../core/access/rights.ts';
import { requireNewestKey } from '../core/access/tokens.ts';
import { metricsOf } from '../core/reports/metrics.ts';
import { adminHandlers } from './admin.ts';
import { applicationHandlers } from './applications.ts';
import type { Backend } from './backend.ts';
import { refuseFor } from './calls.ts';
import { clusterHandlers } from './cluster.ts';
import { overviewHandlers } from './overview.ts';
import { tokenHandlers } from './tokens.ts';
import { watchOutputs } from './watches.ts';

function row<S extends Service>(service: S, handlersOf: (backend: Backend) => Handlers<S>) {
  return {
    service,
    serve: (operations: Operations, backend: Backend) => operations.serve(service, handlersOf(backend)),
  };
}

const ROWS = [
  row(CallersDefinition, ({ runtime, verdictOn }) => ({
    identify: ({ token }) => verdictOn(token),
    checkViewer: (request) => viewerVerdict(runtime.state, request),
  })),
  row(AdminDefinition, adminHandlers),
  row(AllocatorDefinition, ({ runtime }) => ({ allocate: (wire, caller) => runtime.acceptMaster(wire, caller) })),
  row(ApplicationsDefinition, applicationHandlers),
  row(BackupsDefinition, ({ runtime: { store, state }, files }) => ({
    take(_request, caller) {
      requireNewestKey(state, caller);
      return backupItems({ store, secret: state.secret, fetch: (request) => files.fetch(request) });
    },
  })),
  row(ClusterDefinition, clusterHandlers),
  row(FilesDefinition, ({ runtime, files }) => ({
    upload(chunk, caller) {
      refuseFor(runtime.refusal);
      return files.upload(chunk, caller);
    },
    fetch(request, node) {
      files.requireNeeded(node, request);
      return files.fetch(request);
    },
  })),
  // It does not wait for the store, since a stall is when metrics are wanted most.
  row(MetricsDefinition, ({ runtime }) => ({ getMetrics: () => ({ metrics: runtime.run(metricsOf) }) })),
  row(OutputsDefinition, ({ calls }) => ({
    watchOutputs: (_request, { subject = '' }, cancelled) => watchOutputs(calls, subject, cancelled),
  })),
  row(OverviewDefinition, overviewHandlers),
  row(ResourceTrackerDefinition, ({ runtime }) => ({ heartbeat: (wire, caller) => runtime.acceptNode(wire, caller) })),
  row(TokensDefinition, tokenHandlers),
];

export const SERVICES: readonly Service[] = ROWS.map(({ service }) => service);

export function serveAll(operations: Operations, backend: Backend): void {
  operations.admins = () => backend.runtime.state.admins;
  for (const { serve } of ROWS) serve(operations, backend);
}
