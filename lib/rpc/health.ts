import { createServer } from 'node:http';
import { type Endpoint, listen } from './listen.ts';

export interface HttpServer {
  port: number;
  close(): void;
}

/** Serves `GET /health`, to anyone: 200 while there is no `problem`, else 503. The text is the role and the problem. */
export async function serveHealth(
  endpoint: Endpoint,
  problem: () => string | undefined,
  role?: () => string,
): Promise<HttpServer> {
  const server = createServer((request, response) => {
    const trouble = problem();
    const news = [role?.(), trouble].filter(Boolean).join(': ');
    const [status, text] =
      request.url === '/health' ? [trouble ? 503 : 200, news || 'ok'] : [404, 'Only /health is served here.'];
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
  });
  const port = await listen(server, endpoint);
  return { port, close: () => server.close().closeAllConnections() };
}
