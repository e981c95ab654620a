// What the routes of both daemons share: who is calling, whether they may, and how a refusal is sent.

import type { RequestListener } from 'node:http';
import Fastify, { type FastifyInstance } from 'fastify';
import { authorize, isPublic } from '../auth/access.ts';
import type { Acl } from '../auth/acl.ts';
import type { Principal } from '../auth/tokens.ts';
import type { Configuration } from '../config/configuration.ts';
import type { Log } from '../log.ts';
import { MOST_BODY_BYTES } from '../protocol/limits.ts';
import { claimedCaller } from './claimed-names.ts';
import { OriginGuard } from './origin.ts';
import { refusalOf } from './status.ts';

/** The row of a route that shows nothing of the cluster, such as the dashboard's script. */
export const PUBLIC = 'Web/GetPage';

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

function noSchemas(): never {
  throw new Error('Routes check their input with zod, and have no JSON Schema');
}

/** With `claimSecret`, Hadoop's `user.name` is believed. It gives what signs the cookie, or undefined while no one is let in. */
export function createApp(
  callers: { authenticate(token: string | undefined): Principal | Promise<Principal>; admins?(): Acl },
  { configuration, log }: { configuration: Configuration; log: Log },
  claimSecret?: () => Uint8Array | undefined | Promise<Uint8Array | undefined>,
): FastifyInstance {
  const app = Fastify({
    allowErrorHandlerOverride: false,
    bodyLimit: MOST_BODY_BYTES,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1024 },
    // Unless it is given others, Fastify loads its compilers of JSON Schema, which take several megabytes.
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  });
  const guard = new OriginGuard(configuration);
  app.decorateRequest('caller');
  app.addHook('onRequest', async (request, reply) => {
    const token = /^bearer\s+(.*)/i.exec(request.headers.authorization ?? '')?.[1];
    const { config, url = '' } = request.routeOptions;
    const isOpen = request.is404 || isPublic(config.operation ?? url);
    guard.requireOwnSite(request.raw);
    // A stranger's page has no token, so one that is about to be checked may come by any name.
    if (isOpen || !token) await guard.requireOwnHost(request.raw);
    const secret = token === undefined ? await claimSecret?.() : undefined;
    // Stock clients ask for their cookie at any address, even a public one.
    const claimed = secret && claimedCaller(request, reply, secret);
    if (isOpen) return;
    request.caller = claimed ?? (await callers.authenticate(token));
    authorize(request.caller, config.operation ?? url, callers.admins?.());
  });
  app.setErrorHandler((error, _request, reply) => {
    const { status, reason } = refusalOf(error, log);
    return reply.status(status).send({ error: reason });
  });
  return app;
}

export async function listenerOf(app: FastifyInstance): Promise<RequestListener> {
  await app.ready();
  return app.routing;
}
