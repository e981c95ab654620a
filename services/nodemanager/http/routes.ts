// Everything on the NodeManager's web port but /health.
import type { RequestListener } from 'node:http';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { createApp, listenerOf } from '../../../lib/http/app.ts';
import type { Log } from '../../../lib/log.ts';
import { serveMetrics } from '../../../lib/metrics/route.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';

export interface Site {
  operations: Operations;
  configuration: Configuration;
  log: Log;
}

export function routesOf(site: Site): Promise<RequestListener> {
  const app = createApp(site.operations, site.log);
  serveMetrics(app, site.operations);
  return listenerOf(app);
}
