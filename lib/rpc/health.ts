import { createServer } from 'node:http';
import { type Endpoint, listen } from './listen.ts';

export interface HttpServer {
  port: number;
  close(): void;
}

/** Serves `GET /health`: 200 while `problem` returns nothing, else 503 with its text. It needs no token. */
export async function serveHealth(endpoint: Endpoint, problem: () => string | undefined): Promise<HttpServer> {
  const server = createServer((request, response) => {
    const trouble = problem();
    const [status, text] =
      request.url === '/health' ? [trouble ? 503 : 200, trouble || 'ok'] : [404, 'Only /health is served here.'];
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
  });
  const port = await listen(server, endpoint);
  return { port, close: () => server.close().closeAllConnections() };
}
