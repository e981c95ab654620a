import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import * as grpc from '@grpc/grpc-js';
import { authorize } from '../auth/access.ts';
import type { Principal } from '../auth/tokens.ts';
import type { Log } from '../log.ts';
import { Reason } from '../protocol/messages.ts';
import { explain, HeddleError, type ReasonCode, reasonOf } from '../reasons/reasons.ts';
import type { Frame, Wire, WireListener } from '../stream/wire.ts';
import {
  type BodyOf,
  grpcMethod,
  type Method,
  REASON_TRAILER,
  type RequestOf,
  type ResponseOf,
  type Service,
  TRANSPORT_OPTIONS,
  toBuffer,
} from './definitions.ts';
import { type Endpoint, listen } from './listen.ts';

type Unary<Request, Response> = (request: Request, principal: Principal) => Response | Promise<Response>;
type Streaming<Request, Response> = (
  request: Request,
  principal: Principal,
  cancelled: AbortSignal,
) => AsyncIterable<Response> | Iterable<Response>;
type Duplex<In, Out> = (wire: Wire<Out>, principal: Principal) => WireListener<In>;

type Handler<M extends Method> = M['requestStream'] extends true
  ? Duplex<BodyOf<RequestOf<M>>, BodyOf<ResponseOf<M>>>
  : M['responseStream'] extends true
    ? Streaming<RequestOf<M>, ResponseOf<M>>
    : Unary<RequestOf<M>, ResponseOf<M>>;

export type Handlers<S extends Service> = { [Name in keyof S['methods']]: Handler<S['methods'][Name]> };

/** Throws a HeddleError unless the token, or its absence, stands for someone. */
export type Authenticate = (token: string | undefined) => Principal;

const STATUS_OF_REASON: Partial<Record<ReasonCode, grpc.status>> = {
  NO_TOKEN: grpc.status.UNAUTHENTICATED,
  BAD_TOKEN: grpc.status.UNAUTHENTICATED,
  TOKEN_EXPIRED: grpc.status.UNAUTHENTICATED,
  ROLE_DENIED: grpc.status.PERMISSION_DENIED,
  NOT_OWNER: grpc.status.PERMISSION_DENIED,
  INTERNAL_ERROR: grpc.status.INTERNAL,
};

/** A gRPC server on which every call is authenticated and authorised before its handler sees it. */
export class RpcServer {
  private readonly server = new grpc.Server(TRANSPORT_OPTIONS);
  // Our own socket, because grpc-js reports a failed bind as prose, and logs it too.
  private readonly socket = createServer({ noDelay: true });
  private readonly connections = new Set<Socket>();

  constructor(
    private readonly authenticate: Authenticate,
    private readonly log: Log,
    /** While it is false, calls that were admitted hear and are told nothing. Whoever says so then hangs up. */
    private readonly isInService = () => true,
  ) {}

  serve<S extends Service>(service: S, handlers: Handlers<S>): this {
    for (const [name, method] of Object.entries(service.methods)) {
      const admit = (metadata: grpc.Metadata) => {
        const [header] = metadata.get('authorization');
        const principal = this.authenticate(header?.toString().replace(/^bearer\s+/i, ''));
        authorize(principal, `${service.name}/${method.name}`);
        return principal;
      };
      const handle = this.adapt(method, handlers[name], admit);
      const definition = { [name]: grpcMethod(service, method) };
      this.server.removeService(definition);
      this.server.addService(definition, { [name]: handle });
    }
    return this;
  }

  /** Leaves the service known but without handlers, for as long as `authenticate` refuses everyone. */
  withdraw(service: Service): void {
    this.serve(service, {});
  }

  /** Returns the port that was bound. */
  listen(endpoint: Endpoint): Promise<number> {
    const injector = this.server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
    this.socket.on('connection', (connection) => {
      this.connections.add(connection.once('close', () => this.connections.delete(connection)));
      injector.injectConnection(connection);
    });
    return listen(this.socket, endpoint);
  }

  close(): void {
    this.socket.close();
    this.server.forceShutdown();
    // That does not reach injected connections.
    this.hangUp();
  }

  /** Breaks every connection, and goes on listening. */
  hangUp(): void {
    for (const connection of this.connections) connection.destroy();
  }

  private adapt(method: Method, handler: unknown, admit: Admit): grpc.UntypedHandleCall {
    if (method.requestStream) return this.duplex(handler as Duplex<unknown, unknown>, admit);
    if (method.responseStream) return this.streaming(handler as Streaming<unknown, unknown>, admit);
    return this.unary(handler as Unary<unknown, unknown>, admit);
  }

  private unary(handler: Unary<unknown, unknown>, admit: Admit): grpc.handleUnaryCall<unknown, unknown> {
    return async (call, reply) => {
      let principal: Principal | undefined;
      try {
        principal = admit(call.metadata);
        const response = await handler(call.request, principal);
        if (this.isInService()) reply(null, response);
      } catch (error) {
        if (!principal || this.isInService()) reply(this.failure(error));
      }
    };
  }

  private streaming(
    handler: Streaming<unknown, unknown>,
    admit: Admit,
  ): grpc.handleServerStreamingCall<unknown, unknown> {
    return async (call) => {
      const cancellation = new AbortController();
      const { signal } = cancellation;
      call.once('cancelled', () => cancellation.abort());
      let principal: Principal | undefined;
      try {
        principal = admit(call.metadata);
        for await (const response of handler(call.request, principal, signal)) {
          if (signal.aborted || !this.isInService()) return;
          if (!call.write(response)) await once(call, 'drain', { signal });
        }
        if (this.isInService()) call.end();
      } catch (error) {
        if (!signal.aborted && (!principal || this.isInService())) call.emit('error', this.failure(error));
      }
    };
  }

  private duplex(
    handler: Duplex<unknown, unknown>,
    admit: Admit,
  ): grpc.handleBidiStreamingCall<Frame<unknown>, Frame<unknown>> {
    return (call) => {
      let listener: WireListener<unknown> | undefined;
      const wire: Wire<unknown> = {
        write: (frame) => this.isInService() && call.write(frame),
        close: (reason) => {
          listener = undefined;
          if (!this.isInService()) return;
          if (reason) call.emit('error', statusOf(reason));
          else call.end();
        },
      };
      const gone = () => {
        if (!this.isInService()) return;
        listener?.closed(explain({ code: 'STREAM_BROKEN', detail: 'the peer hung up' }));
        if (listener) wire.close();
      };
      try {
        listener = handler(wire, admit(call.metadata));
      } catch (error) {
        call.emit('error', this.failure(error));
        return;
      }
      call.on('data', (frame: Frame<unknown>) => this.isInService() && listener?.frame(frame));
      call.on('drain', () => listener?.drained());
      call.on('end', gone).on('close', gone);
    };
  }

  private failure(error: unknown): Partial<grpc.StatusObject> {
    if (!(error instanceof HeddleError)) this.log.error({ err: error }, 'a call failed');
    return statusOf(reasonOf(error));
  }
}

type Admit = (metadata: grpc.Metadata) => Principal;

// HTTP/2 peers drop trailers that are too long, and the call's status with them.
const MOST_TRAILER_BYTES = 6000;

function statusOf(reason: Reason): Partial<grpc.StatusObject> {
  const encode = (sent: Reason) => toBuffer(Reason.encode(sent).finish());
  const whole = encode(reason);
  const metadata = new grpc.Metadata();
  metadata.set(REASON_TRAILER, whole.length <= MOST_TRAILER_BYTES ? whole : encode({ ...reason, facts: {} }));
  const usual = reason.retryable ? grpc.status.UNAVAILABLE : grpc.status.FAILED_PRECONDITION;
  return {
    code: STATUS_OF_REASON[reason.code as ReasonCode] ?? usual,
    details: reason.message.slice(0, 1000),
    metadata,
  };
}
