// What the routes of both daemons share: who is calling, whether they may, and how a refusal is sent.
import type { RequestListener } from 'node:http';
import Fastify, { type FastifyInstance } from 'fastify';
import { authorize } from '../auth/access.ts';
import type { Principal } from '../auth/tokens.ts';
import type { Log } from '../log.ts';
import { HeddleError, reasonOf } from '../reasons/reasons.ts';
import type { Operations } from '../rpc/operations.ts';
import { httpStatusOf } from './status.ts';

/** Stands for the operation of a route that shows nothing of the cluster, such as the dashboard's script. */
export const PUBLIC = 'public';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Its row in the access table. A route that names none is denied. */
    operation?: string;
  }
  interface FastifyRequest {
    /** Unset on a public route. */
    caller: Principal;
  }
}

export function createApp(operations: Operations, log: Log): FastifyInstance {
  const app = Fastify({ routerOptions: { ignoreTrailingSlash: true } });
  app.decorateRequest('caller');
  app.addHook('onRequest', async (request) => {
    const { config, url = '' } = request.routeOptions;
    if (request.is404 || config.operation === PUBLIC) return;
    request.caller = operations.authenticate(request.headers.authorization?.replace(/^bearer\s+/i, ''));
    authorize(request.caller, config.operation ?? url);
  });
  app.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof HeddleError)) log.error({ err: error }, 'a request failed');
    const reason = reasonOf(error);
    return reply.status(httpStatusOf(reason)).send({ error: reason });
  });
  return app;
}

export async function listenerOf(app: FastifyInstance): Promise<RequestListener> {
  await app.ready();
  return app.routing;
}
