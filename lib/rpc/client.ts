import * as grpc from '@grpc/grpc-js';
import { Reason } from '../protocol/messages.ts';
import { explain, HeddleError } from '../reasons/reasons.ts';
import type { Dial, Frame } from '../stream/wire.ts';
import {
  type BodyOf,
  grpcMethod,
  type Method,
  MOST_MESSAGE_BYTES,
  REASON_TRAILER,
  type RequestOf,
  type ResponseOf,
  type Service,
  TRANSPORT_OPTIONS,
} from './definitions.ts';

const CALL_TIMEOUT_MS = 30_000;

const CLIENT_OPTIONS: grpc.ChannelOptions = {
  ...TRANSPORT_OPTIONS,
  // The defaults take up to half a minute to notice that a restarted server is back.
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 1000,
  // http_proxy would capture even 127.0.0.1.
  'grpc.enable_http_proxy': 0,
  // Retries buffer without regard to back-pressure.
  'grpc.enable_retries': 0,
  'grpc.per_rpc_retry_buffer_size': 0,
  'grpc.service_config_disable_resolution': 1,
  'grpc.dns_min_time_between_resolutions_ms': 1000,
  'grpc.use_local_subchannel_pool': 1,
};

/** A request with any of its fields left out. */
type Given<M extends Method> = Parameters<M['requestType']['create']>[0];

type Call<M extends Method> = M['requestStream'] extends true
  ? Dial<BodyOf<RequestOf<M>>, BodyOf<ResponseOf<M>>>
  : M['responseStream'] extends true
    ? (request: Given<M>, cancel?: AbortSignal) => AsyncIterable<ResponseOf<M>>
    : (request?: Given<M>) => Promise<ResponseOf<M>>;

/** A service's methods as functions. They fail only with a HeddleError, or an AbortError once cancelled. */
export type Stub<S extends Service> = { [Name in keyof S['methods']]: Call<S['methods'][Name]> };

type Definition = grpc.MethodDefinition<unknown, unknown>;

/** A connection to one daemon. It connects on first use, and again whenever it must. */
export class RpcChannel {
  private readonly client: grpc.Client;

  constructor(
    private readonly service: 'ResourceManager' | 'NodeManager',
    readonly address: string,
  ) {
    this.client = new grpc.Client(`dns:${address}`, grpc.credentials.createInsecure(), CLIENT_OPTIONS);
  }

  stub<S extends Service>(service: S, token: string | undefined): Stub<S> {
    // Metadata refuses other characters by throwing.
    if (token && !/^[\x21-\x7e]+$/.test(token)) throw new HeddleError({ code: 'BAD_TOKEN' });
    const metadata = new grpc.Metadata();
    if (token) metadata.set('authorization', `Bearer ${token}`);
    const calls = Object.entries(service.methods).map(([name, method]) => {
      const definition = grpcMethod(service, method);
      if (method.requestStream) return [name, this.duplex(definition, metadata)];
      const request = (given: never) => method.requestType.create(given);
      if (!method.responseStream) return [name, (given: never) => this.unary(definition, metadata, request(given))];
      return [
        name,
        (given: never, cancel?: AbortSignal) => this.streaming(definition, metadata, request(given), cancel),
      ];
    });
    return Object.fromEntries(calls) as Stub<S>;
  }

  close(): void {
    this.client.close();
  }

  private unary(method: Definition, metadata: grpc.Metadata, request: unknown): Promise<unknown> {
    const { path, requestSerialize, responseDeserialize } = method;
    const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
    return new Promise((resolve, reject) => {
      this.client.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        metadata,
        options,
        (error, reply) => (error ? reject(new HeddleError(this.reasonFor(error))) : resolve(reply)),
      );
    });
  }

  private async *streaming(method: Definition, metadata: grpc.Metadata, request: unknown, cancel?: AbortSignal) {
    cancel?.throwIfAborted();
    const { path, requestSerialize, responseDeserialize } = method;
    const call = this.client.makeServerStreamRequest(path, requestSerialize, responseDeserialize, request, metadata);
    const abandon = () => call.cancel();
    cancel?.addEventListener('abort', abandon);
    // Cancelling raises an error, which may come after the reader has left.
    call.on('error', () => {});
    try {
      yield* call;
    } catch (error) {
      cancel?.throwIfAborted();
      throw new HeddleError(this.reasonFor(error as grpc.ServiceError));
    } finally {
      cancel?.removeEventListener('abort', abandon);
      abandon();
    }
  }

  private duplex({ path, requestSerialize, responseDeserialize }: Definition, metadata: grpc.Metadata) {
    const dial: Dial<unknown, unknown> = (listener) => {
      const call = this.client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
      let open = true;
      call.on('data', (frame: Frame<unknown>) => open && listener.frame(frame));
      call.on('drain', () => open && listener.drained());
      // `status` follows every ending, an error included.
      call.on('error', () => {});
      call.on('status', (status: grpc.StatusObject) => {
        if (open) listener.closed(this.reasonFor(status));
        open = false;
      });
      return {
        write: (frame) => call.write(frame),
        close() {
          open = false;
          call.end();
        },
      };
    };
    return dial;
  }

  private reasonFor({ code, details, metadata }: grpc.StatusObject): Reason {
    const [trailer] = metadata?.get(REASON_TRAILER) ?? [];
    if (trailer instanceof Buffer) return Reason.decode(trailer);
    const { service, address } = this;
    if (code === grpc.status.UNIMPLEMENTED) return explain({ code: 'CALL_UNSUPPORTED', service, address });
    if (code === grpc.status.RESOURCE_EXHAUSTED && details.includes('larger than max')) {
      return explain({ code: 'MESSAGE_TOO_LARGE', limitBytes: MOST_MESSAGE_BYTES });
    }
    if (code === grpc.status.INTERNAL && /parsing|serializ/i.test(details))
      return explain({ code: 'INTERNAL_ERROR', detail: details });
    return explain({ code: 'UNREACHABLE', service, address, detail: transportTrouble(code, details) });
  }
}

function transportTrouble(code: grpc.status, details: string): string {
  if (code === grpc.status.DEADLINE_EXCEEDED) return `no answer in ${CALL_TIMEOUT_MS / 1000} s`;
  if (details.includes('ECONNREFUSED')) return 'connection refused';
  if (details.includes('Name resolution failed')) return 'unknown host';
  return /\bE[A-Z]{4,}\b/.exec(details)?.[0] ?? 'connection lost';
}
