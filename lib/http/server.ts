import type { RequestListener } from 'node:http';
import { isPublic } from '../auth/access.ts';
import { messageOf } from '../reasons/reasons.ts';
import { type Endpoint, listen } from '../rpc/listen.ts';
import type { Quotas } from '../rpc/quotas.ts';
import { createWebServer } from '../tls/web-server.ts';

export interface HttpServer {
  port: number;
  /** Breaks every connection, and goes on listening. */
  hangUp(): void;
  close(): void;
}

interface Site {
  quotas: Quotas;
  problem(): string | undefined;
  role?: (() => string) | undefined;
  /** Called at the first request for anything but /health, so that a daemon starts without its web framework. */
  loadRoutes(): Promise<RequestListener>;
}

/** `GET /health` is open to anyone: 200 while there is no `problem`, else 503. The text is the role and the problem. */
export async function serveHttp(endpoint: Endpoint, { quotas, problem, role, loadRoutes }: Site): Promise<HttpServer> {
  let routes: Promise<RequestListener> | undefined;
  const { requestTimeoutMs: requestTimeout } = quotas;
  const timeouts = {
    requestTimeout,
    headersTimeout: requestTimeout,
    connectionsCheckingInterval: Math.ceil(requestTimeout / 4),
  };
  const server = createWebServer(endpoint.identity, timeouts, (request, response) => {
    quotas.heard(request.socket);
    const say = (status: number, text: string) =>
      response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
    if (request.url === '/health' && isPublic('Web/GetHealth')) {
      const trouble = problem();
      say(trouble ? 503 : 200, [role?.(), trouble].filter(Boolean).join(': ') || 'ok');
      return;
    }
    routes ??= loadRoutes();
    routes.then(
      (route) => route(request, response),
      (error) => say(500, messageOf(error)),
    );
  });
  server.prependListener('connection', (socket) => quotas.accept(socket));
  const port = await listen(server, endpoint);
  return { port, hangUp: () => server.closeAllConnections(), close: () => server.close().closeAllConnections() };
}
