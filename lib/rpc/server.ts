import { createServer, type Socket } from 'node:net';
import * as grpc from '@grpc/grpc-js';
import type { Principal } from '../auth/tokens.ts';
import type { Log } from '../log.ts';
import { Reason } from '../protocol/messages.ts';
import { explain, HeddleError, type ReasonCode, reasonOf } from '../reasons/reasons.ts';
import type { Frame, Wire, WireListener } from '../stream/wire.ts';
import { grpcMethod, type Method, REASON_TRAILER, type Service, TRANSPORT_OPTIONS, toBuffer } from './definitions.ts';
import { gate, tokenIn } from './gate.ts';
import { type Endpoint, listen } from './listen.ts';
import type { Duplex, Operations, Streaming, Unary } from './operations.ts';
import { addStandardServices } from './standard-services.ts';

const STATUS_OF_REASON: Partial<Record<ReasonCode, grpc.status>> = {
  NO_TOKEN: grpc.status.UNAUTHENTICATED,
  BAD_TOKEN: grpc.status.UNAUTHENTICATED,
  TOKEN_EXPIRED: grpc.status.UNAUTHENTICATED,
  TOKEN_REVOKED: grpc.status.UNAUTHENTICATED,
  KEY_RETIRED: grpc.status.UNAUTHENTICATED,
  ROLE_DENIED: grpc.status.PERMISSION_DENIED,
  QUEUE_DENIED: grpc.status.PERMISSION_DENIED,
  NOT_OWNER: grpc.status.PERMISSION_DENIED,
  OVER_QUOTA: grpc.status.RESOURCE_EXHAUSTED,
  INTERNAL_ERROR: grpc.status.INTERNAL,
};

/** The gRPC front end of a daemon's operations. */
export class RpcServer {
  private readonly server: grpc.Server;
  // Our own socket, because grpc-js reports a failed bind as prose, and logs it too.
  private readonly socket = createServer({ noDelay: true });
  private readonly connections = new Set<Socket>();

  constructor(
    private readonly operations: Operations,
    private readonly log: Log,
    /** What the health check answers. */
    isServing = operations.isInService,
  ) {
    const interceptors = [gate(operations, (error) => this.failure(error))];
    this.server = new grpc.Server({ ...TRANSPORT_OPTIONS, interceptors });
    addStandardServices(this.server, operations.services, isServing);
    for (const service of operations.services)
      for (const [name, method] of Object.entries(service.methods))
        this.server.addService({ [name]: grpcMethod(service, method) }, { [name]: this.adapt(service, name, method) });
  }

  /** Returns the port that was bound. */
  listen(endpoint: Endpoint): Promise<number> {
    const injector = this.server.createConnectionInjector(credentialsOf(endpoint));
    this.socket.on('connection', (connection) => {
      this.connections.add(connection.once('close', () => this.connections.delete(connection)));
      this.operations.quotas.accept(connection);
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

  private isInService(): boolean {
    return this.operations.isInService();
  }

  private adapt(service: Service, name: string, method: Method): grpc.UntypedHandleCall {
    const admit = <Handler>(metadata: grpc.Metadata) => {
      // The gate has let it in, but a term or a token may have ended while the request arrived.
      const principal = this.operations.authenticate(tokenIn(metadata));
      return { principal, handler: this.operations.handlerFor<Handler>(principal, service, name) };
    };
    if (method.requestStream) return this.duplex(admit);
    if (method.responseStream) return this.streaming(admit);
    return this.unary(admit);
  }

  private unary(admit: Admit<Unary<unknown, unknown>>): grpc.handleUnaryCall<unknown, unknown> {
    return async (call, reply) => {
      let admitted = false;
      try {
        const { principal, handler } = admit(call.metadata);
        admitted = true;
        const response = await handler(call.request, principal);
        if (this.isInService()) reply(null, response);
      } catch (error) {
        if (!admitted || this.isInService()) reply(this.failure(error));
      }
    };
  }

  private streaming(admit: Admit<Streaming<unknown, unknown>>): grpc.handleServerStreamingCall<unknown, unknown> {
    return async (call) => {
      const cancellation = new AbortController();
      const { signal } = cancellation;
      let wake = () => {};
      call.once('cancelled', () => {
        cancellation.abort();
        wake();
      });
      let admitted = false;
      try {
        const { principal, handler } = admit(call.metadata);
        admitted = true;
        for await (const response of handler(call.request, principal, signal)) {
          if (signal.aborted || !this.isInService()) return;
          // The stream's own buffer counts messages, and would hold megabytes for a reader that has stalled.
          await new Promise<void>((sent) => {
            wake = sent;
            call.write(response, () => sent());
          });
          if (signal.aborted) return;
        }
        if (this.isInService()) call.end();
      } catch (error) {
        if (!signal.aborted && (!admitted || this.isInService())) call.emit('error', this.failure(error));
      }
    };
  }

  private duplex(admit: Admit<Duplex<unknown, unknown>>): grpc.handleBidiStreamingCall<Frame<unknown>, Frame<unknown>> {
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
        const { principal, handler } = admit(call.metadata);
        listener = handler(wire, principal);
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

function credentialsOf({ identity }: Endpoint): grpc.ServerCredentials {
  if (!identity) return grpc.ServerCredentials.createInsecure();
  const pair = { cert_chain: Buffer.from(identity.cert), private_key: Buffer.from(identity.key) };
  return grpc.ServerCredentials.createSsl(null, [pair]);
}

type Admit<Handler> = (metadata: grpc.Metadata) => { principal: Principal; handler: Handler };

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
