// Everything on the ResourceManager's web port but /health.

import type { RequestListener } from 'node:http';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { API_PREFIX } from '../../../lib/dashboard/api.ts';
import { createApp, listenerOf } from '../../../lib/http/app.ts';
import { countRequests } from '../../../lib/http/quotas.ts';
import type { Log } from '../../../lib/log.ts';
import { serveMetrics } from '../../../lib/metrics/route.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';
import { dashboardRoutes } from './dashboard/routes.ts';
import { heddleRoutes } from './heddle/routes.ts';
import { restRoutes } from './rest/routes.ts';
import { orStandby, type Standby } from './standby.ts';

export interface Site {
  operations: Operations;
  configuration: Configuration;
  log: Log;
  /** Undefined unless claimed names are believed. */
  claimSecret(): Uint8Array | undefined;
  /** Undefined while it is active. */
  standby(): Standby | undefined;
}

export async function routesOf(site: Site): Promise<RequestListener> {
  const app = createApp(site.operations, site, site.claimSecret);
  countRequests(app, site.operations.quotas);
  restRoutes(app, site);
  app.register(heddleRoutes, { ...site, prefix: API_PREFIX });
  app.register(dashboardRoutes);
  serveMetrics(app, site.operations);
  return orStandby(site, await listenerOf(app));
}
