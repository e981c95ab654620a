import {
  createServer as createPlainServer,
  createSecureServer,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import { createServer, type Socket } from 'node:net';
import type { Principal } from '../auth/tokens.ts';
import type { Log } from '../log.ts';
import type { Reason } from '../protocol/messages.ts';
import { explain, HeddleError, reasonOf } from '../reasons/reasons.ts';
import type { Frame, Wire, WireListener } from '../stream/wire.ts';
import { type Method, pathOf, type Service } from './definitions.ts';
import { readOne } from './gate.ts';
import { Gathering } from './gathering.ts';
import { Keepalive } from './keepalive.ts';
import { type Endpoint, listen } from './listen.ts';
import type { Duplex, Operations, Streaming, Unary } from './operations.ts';
import type { Pass } from './quotas.ts';
import { refuse, ServerCall } from './server-call.ts';
import { standardMethods } from './standard-services.ts';
import { CallFailure, Status } from './status.ts';

const GATHERS_FROM_CONNECTIONS = 1000;
const METHOD_NOT_ALLOWED = 405;
const UNSUPPORTED_MEDIA_TYPE = 415;
/** Not grpc-web or grpc+json, whose bytes would be misread. */
const GRPC_CONTENT_TYPE = /^application\/grpc(\+proto)?\s*(;|$)/i;
// Quotas bound what a caller holds. At Node's own bound, one large answer would have the connection's other calls refused.
const HTTP2_OPTIONS = { maxSessionMemory: Number.MAX_SAFE_INTEGER };

const ignore = () => {};
/** The same for a socket and for the session over it, which does not give its socket away. */
const nameOf = (ends: Socket) => `${ends.localAddress} ${ends.remoteAddress} ${ends.remotePort}`;

interface Served {
  method: Method;
  /** It takes no token. */
  isOpen: boolean;
  serve(call: ServerCall, pass: Pass, token: string | undefined): void;
}

type Admit<Handler> = () => { principal: Principal; handler: Handler };

/** The gRPC front end of a daemon's operations. */
export class RpcServer {
  private readonly socket = createServer({ noDelay: true });
  private readonly connections = new Map<string, Socket>();
  private readonly keepalive = new Keepalive();
  private readonly gathering = new Gathering();
  /** By path. */
  private readonly served = new Map<string, Served>();

  constructor(
    private readonly operations: Operations,
    private readonly log: Log,
    /** What the health check answers. */
    isServing = operations.isInService,
  ) {
    for (const { path, method, serve } of standardMethods(operations, isServing))
      this.served.set(path, { method, isOpen: true, serve });
    for (const service of operations.services)
      for (const [name, method] of Object.entries(service.methods))
        this.served.set(pathOf(service, method), { method, isOpen: false, serve: this.adapt(service, name) });
  }

  /** Returns the port that was bound. */
  async listen(endpoint: Endpoint): Promise<number> {
    const { identity } = endpoint;
    const server = identity
      ? createSecureServer({ ...HTTP2_OPTIONS, cert: identity.cert, key: identity.key })
      : createPlainServer(HTTP2_OPTIONS);
    server.on('secureConnection', (socket: Socket) => socket.on('error', ignore));
    server.on('session', (session) => {
      const connection = this.connections.get(nameOf(session.socket));
      this.keepalive.watch(session, () => connection?.destroy());
    });
    server.on('stream', (stream, headers) => this.onCall(stream, headers));
    this.socket.on('connection', (connection) => {
      const name = nameOf(connection);
      this.connections.set(name, connection);
      connection.once('close', () => {
        if (this.connections.get(name) === connection) this.connections.delete(name);
      });
      this.operations.quotas.accept(connection);
      // Node accepts one connection in each round of its loop, and thousands may be waiting.
      this.gathering.hurry();
      server.emit('connection', connection);
    });
    const port = await listen(this.socket, endpoint);
    this.socket.on('error', (error) => this.log.error({ err: error }, 'a connection could not be accepted'));
    return port;
  }

  close(): void {
    this.socket.close();
    for (const session of this.keepalive.sessions) session.destroy();
    this.hangUp();
  }

  /** Breaks every connection, and goes on listening. */
  hangUp(): void {
    for (const connection of this.connections.values()) connection.destroy();
  }

  private isInService(): boolean {
    return this.operations.isInService();
  }

  /** Decides on a call from its headers, before any of its request is read. */
  private onCall(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
    stream.on('error', ignore);
    if (!stream.session || stream.closed) return;
    if (!GRPC_CONTENT_TYPE.test(headers['content-type'] ?? '')) {
      stream.respond({ ':status': UNSUPPORTED_MEDIA_TYPE }, { endStream: true });
      return;
    }
    if (headers[':method'] !== 'POST') {
      stream.respond({ ':status': METHOD_NOT_ALLOWED, allow: 'POST' }, { endStream: true });
      return;
    }
    const served = this.served.get(headers[':path'] ?? '');
    if (!served) {
      refuse(
        stream,
        new CallFailure(Status.UNIMPLEMENTED, `The server does not implement the method ${headers[':path']}`),
      );
      return;
    }
    const { operations } = this;
    const { quotas } = operations;
    const ends = stream.session.socket;
    const token = headers.authorization?.replace(/^bearer\s+/i, '');
    const call = new ServerCall(stream, headers, served.method);
    try {
      quotas.heard(ends);
      const pass = served.isOpen
        ? quotas.admitGuest(ends)
        : quotas.admit(operations.authenticate(token), ends, served.method.requestStream);
      call.whenOver(pass.end);
      call.keepDeadline();
      if (call.isOpen) served.serve(call, pass, token);
    } catch (error) {
      call.end(this.reasonFor(error));
    }
  }

  private adapt(service: Service, name: string): Served['serve'] {
    const { operations } = this;
    return (call, pass, token) => {
      const admit = <Handler>() => {
        // A term or a token may have ended while the request arrived.
        const principal = operations.authenticate(token);
        return { principal, handler: operations.handlerFor<Handler>(principal, service, name) };
      };
      const answer = (request: unknown) =>
        call.method.responseStream ? this.streaming(call, request, admit) : this.unary(call, request, admit);
      if (call.method.requestStream) this.duplex(call, pass, admit);
      else readOne(call, pass, operations.quotas.requestTimeoutMs, answer);
    };
  }

  private async unary(call: ServerCall, request: unknown, admit: Admit<Unary<unknown, unknown>>): Promise<void> {
    let admitted = false;
    try {
      const { principal, handler } = admit();
      admitted = true;
      const response = await handler(request, principal);
      if (!this.isInService()) return;
      call.write(response);
      call.end();
    } catch (error) {
      if (!admitted || this.isInService()) call.end(this.reasonFor(error));
    }
  }

  private async streaming(
    call: ServerCall,
    request: unknown,
    admit: Admit<Streaming<unknown, unknown>>,
  ): Promise<void> {
    const cancellation = new AbortController();
    call.whenOver(() => cancellation.abort());
    let admitted = false;
    try {
      const { principal, handler } = admit();
      admitted = true;
      for await (const response of handler(request, principal, cancellation.signal)) {
        if (!this.isInService()) return;
        await call.send(response);
        if (!call.isOpen) return;
      }
      if (this.isInService()) call.end();
    } catch (error) {
      if (call.isOpen && (!admitted || this.isInService())) call.end(this.reasonFor(error));
    }
  }

  private duplex(call: ServerCall, pass: Pass, admit: Admit<Duplex<unknown, unknown>>): void {
    let listener: WireListener<unknown> | undefined;
    const wire: Wire<unknown> = {
      write: (frame) => this.isInService() && call.write(frame),
      close: (reason) => {
        listener = undefined;
        if (this.isInService()) call.end(reason);
      },
    };
    const gone = () => {
      if (!this.isInService()) return;
      listener?.closed(explain({ code: 'STREAM_BROKEN', detail: 'the peer hung up' }));
      if (listener) wire.close();
    };
    const { principal, handler } = admit();
    listener = handler(wire, principal);
    call.whenDrained(() => listener?.drained());
    call.whenOver(gone);
    const message = (frame: unknown) => {
      try {
        if (this.isInService()) listener?.frame(frame as Frame<unknown>);
      } catch (error) {
        // A frame that cannot be handled costs its sender the stream, and not the daemon its life.
        const reason = this.reasonFor(error);
        if (this.isInService()) call.end(reason);
      }
      if (this.connections.size >= GATHERS_FROM_CONNECTIONS) this.gathering.waitForMore();
    };
    call.read(pass.mostRequestBytes, { message, end: gone });
  }

  private reasonFor(error: unknown): Reason {
    if (!(error instanceof HeddleError)) this.log.error({ err: error }, 'a call failed');
    return reasonOf(error);
  }
}
