// Everything on the NodeManager's web port but /health.

import type { RequestListener } from 'node:http';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { createApp, listenerOf } from '../../../lib/http/app.ts';
import { countRequests } from '../../../lib/http/quotas.ts';
import type { Log } from '../../../lib/log.ts';
import { serveMetrics } from '../../../lib/metrics/route.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';
import type { Callers } from './callers.ts';
import { logLinkRoutes } from './rest/log-links.ts';
import { nodeRoutes } from './rest/routes.ts';

export interface Site {
  operations: Operations;
  callers: Callers;
  configuration: Configuration;
  log: Log;
}

export function routesOf(site: Site): Promise<RequestListener> {
  const app = createApp(site.callers, site, () => site.callers.claimSecret());
  countRequests(app, site.operations.quotas);
  app.register(nodeRoutes, { ...site, prefix: '/ws/v1/node' });
  app.register(logLinkRoutes, { ...site, prefix: '/node' });
  serveMetrics(app, site.operations);
  return listenerOf(app);
}
