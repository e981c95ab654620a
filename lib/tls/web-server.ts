import { createServer, type RequestListener, type Server, type ServerOptions } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { Socket } from 'node:net';
import { explain } from '../reasons/reasons.ts';
import type { Identity } from './identity.ts';

const HANDSHAKE_RECORD = 0x16;

/** HTTPS if there is an identity. Then a plain request is told so, where Node would just hang up. */
export function createWebServer(
  identity: Identity | undefined,
  options: ServerOptions,
  serve: RequestListener,
): Server {
  if (!identity) return createServer(options, serve);
  const { cert, key } = identity;
  const server = createSecureServer({ ...options, cert, key }, serve);
  const handshakers = server.listeners('connection');
  return server.removeAllListeners('connection').on('connection', (socket: Socket) => {
    // The quotas end a connection that never comes to a request.
    socket
      .on('error', () => {})
      .once('readable', () => {
        const start: Buffer | null = socket.read();
        if (start?.[0] !== HANDSHAKE_RECORD) {
          const { message } = explain({ code: 'HTTPS_ONLY' });
          socket.resume().end(`HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n${message}\n`);
          return;
        }
        socket.unshift(start);
        for (const handshake of handshakers) handshake.call(server, socket);
      });
  });
}
