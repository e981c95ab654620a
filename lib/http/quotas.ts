// Counts HTTP requests against their callers' quotas.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Pass, Quotas } from '../rpc/quotas.ts';

const BODY_HEADERS = ['content-length', 'transfer-encoding'];

/** Call it before any route is added. It runs once the caller is known, and before the body is read. */
export function countRequests(app: FastifyInstance, quotas: Quotas): void {
  const passes = new WeakMap<FastifyRequest, Pass>();
  app.addHook('onRequest', async (request, reply) => {
    const { caller, raw } = request;
    // Fastify would read a stranger's body only to say that there is no such route.
    if (request.is404) for (const name of [...BODY_HEADERS, 'content-type']) delete raw.headers[name];
    if (!caller || raw.socket.destroyed) return;
    // It stays only if the request is refused.
    reply.header('retry-after', 1);
    const pass = quotas.admit(caller, raw.socket);
    reply.removeHeader('retry-after');
    // A pipelined request that is never answered closes without its reply.
    const end = () => {
      pass.end();
      raw.socket.off('close', end);
    };
    raw.socket.setMaxListeners(0).once('close', end);
    reply.raw.once('close', end);
    if (!BODY_HEADERS.some((name) => name in raw.headers)) return;
    passes.set(request, pass);
    await new Promise<void>((read) => pass.inTurn(read));
  });
  app.addHook('preValidation', async (request) => passes.get(request)?.arrived());
}
