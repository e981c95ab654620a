import * as grpc from '@grpc/grpc-js';
import { Reason } from '../protocol/messages.ts';
import { explain, HeddleError, hasCode } from '../reasons/reasons.ts';
import type { Dial, Frame } from '../stream/wire.ts';
import { withoutPins } from '../tls/target.ts';
import {
  type BodyOf,
  grpcMethod,
  type Method,
  REASON_TRAILER,
  type RequestOf,
  type ResponseOf,
  type Service,
} from './definitions.ts';
import { callWithinQuota, streamWithinQuota } from './patience.ts';
import { CONNECT_TIMEOUT_MS, Route } from './route.ts';

const CALL_TIMEOUT_MS = 30_000;
const RELAY_OPTIONS: grpc.ChannelOptions = { 'grpc-node.flow_control_window': 128 * 1024 };

/** grpc-js reads 16 messages ahead, whatever their size, and has no option for it. The tests of limits guard this name. */
interface ReadAhead {
  _readableState: { highWaterMark: number };
}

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

/**
 * A connection to one daemon, or to whichever of several ResourceManagers is active. It connects on first use, and
 * again whenever it must. A call that may have been acted on is never repeated here.
 */
export class RpcChannel {
  private readonly route: Route;

  constructor(
    private readonly service: 'ResourceManager' | 'NodeManager',
    readonly address: string,
    /** A relay's streams go at their readers' pace, and any number may stall, so they read little ahead. */
    private readonly purpose?: 'relay',
  ) {
    this.route = new Route(address, purpose && RELAY_OPTIONS);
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
      if (!method.responseStream)
        return [name, (given: never) => callWithinQuota(() => this.unary(definition, metadata, request(given)))];
      return [
        name,
        (given: never, cancel?: AbortSignal) =>
          streamWithinQuota(() => this.streaming(definition, metadata, request(given), cancel), cancel),
      ];
    });
    return Object.fromEntries(calls) as Stub<S>;
  }

  close(): void {
    this.route.close();
  }

  private async unary(method: Definition, metadata: grpc.Metadata, request: unknown): Promise<unknown> {
    const { path, requestSerialize, responseDeserialize } = method;
    let refusal: unknown;
    for await (const client of this.route.connected()) {
      const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
      try {
        return await new Promise((resolve, reject) => {
          client.makeUnaryRequest(
            path,
            requestSerialize,
            responseDeserialize,
            request,
            metadata,
            options,
            (error, reply) =>
              error ? this.failureOf(client, error).then((reason) => reject(new HeddleError(reason))) : resolve(reply),
          );
        });
      } catch (error) {
        if (!hasCode(error, 'STANDBY')) throw error;
        refusal = error;
      }
    }
    throw refusal ?? new HeddleError((await this.route.mismatch()) ?? this.unreachable('none answers'));
  }

  private async *streaming(method: Definition, metadata: grpc.Metadata, request: unknown, cancel?: AbortSignal) {
    const { path, requestSerialize, responseDeserialize } = method;
    let refusal: unknown;
    for await (const client of this.route.connected()) {
      cancel?.throwIfAborted();
      const call = client.makeServerStreamRequest(path, requestSerialize, responseDeserialize, request, metadata);
      if (this.purpose === 'relay') (call as unknown as ReadAhead)._readableState.highWaterMark = 1;
      const abandon = () => call.cancel();
      cancel?.addEventListener('abort', abandon);
      // Cancelling raises an error, which may come after the reader has left.
      call.on('error', () => {});
      try {
        return yield* call;
      } catch (error) {
        cancel?.throwIfAborted();
        refusal = new HeddleError(await this.failureOf(client, error as grpc.ServiceError));
        if (call.readableDidRead || !hasCode(refusal, 'STANDBY')) throw refusal;
      } finally {
        cancel?.removeEventListener('abort', abandon);
        abandon();
      }
    }
    throw refusal ?? new HeddleError((await this.route.mismatch()) ?? this.unreachable('none answers'));
  }

  /** Its user dials again when it closes, and so comes to the next server. */
  private duplex({ path, requestSerialize, responseDeserialize }: Definition, metadata: grpc.Metadata) {
    const dial: Dial<unknown, unknown> = (listener) => {
      const client = this.route.first;
      const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
      const isConnected = () => client.getChannel().getConnectivityState(false) === grpc.connectivityState.READY;
      const impatience = this.route.hasAlternatives
        ? setTimeout(() => isConnected() || call.cancel(), CONNECT_TIMEOUT_MS).unref()
        : undefined;
      let open = true;
      call.on('data', (frame: Frame<unknown>) => open && listener.frame(frame));
      call.on('drain', () => open && listener.drained());
      // `status` follows every ending, an error included.
      call.on('error', () => {});
      call.on('status', async (status: grpc.StatusObject) => {
        clearTimeout(impatience);
        if (!open) return;
        const reason = await this.failureOf(client, status);
        if (open) listener.closed(reason);
        open = false;
      });
      return {
        write: (frame) => call.write(frame),
        close: (reason) => {
          open = false;
          if (reason?.code === 'STALE_RESOURCEMANAGER') this.route.passOver(client);
          call.end();
        },
      };
    };
    return dial;
  }

  private async failureOf(client: grpc.Client, status: grpc.StatusObject): Promise<Reason> {
    const reason = this.reasonFor(status);
    // A ResourceManager may itself say that a node is unreachable.
    const isAway = reason.code === 'UNREACHABLE' && reason.facts.service === this.service;
    if (isAway || reason.code === 'STANDBY') this.route.passOver(client);
    const mayBeTls = isAway && !/ECONNREFUSED|UNREACH|ETIMEDOUT|Name resolution/.test(status.details);
    const mismatch = mayBeTls ? await this.route.mismatch([client]) : undefined;
    if (!mismatch) return reason;
    // Nobody gave a node's pin by hand, so the node has gone and something else has its port.
    return this.service === 'NodeManager' ? this.unreachable('another server has its port') : explain(mismatch);
  }

  private unreachable(detail: string): Reason {
    return explain({ code: 'UNREACHABLE', service: this.service, address: withoutPins(this.address), detail });
  }

  private reasonFor({ code, details, metadata }: grpc.StatusObject): Reason {
    const [trailer] = metadata?.get(REASON_TRAILER) ?? [];
    if (trailer instanceof Buffer) return Reason.decode(trailer);
    const [service, address] = [this.service, withoutPins(this.address)];
    if (code === grpc.status.UNIMPLEMENTED) return explain({ code: 'CALL_UNSUPPORTED', service, address });
    const [, limit] = /larger than max \(\d+ vs\.? (\d+)/.exec(details) ?? [];
    if (code === grpc.status.RESOURCE_EXHAUSTED && limit)
      return explain({ code: 'MESSAGE_TOO_LARGE', limitBytes: Number(limit) });
    if (code === grpc.status.INTERNAL && /parsing|serializ/i.test(details))
      return explain({ code: 'INTERNAL_ERROR', detail: details });
    return this.unreachable(transportTrouble(code, details));
  }
}

function transportTrouble(code: grpc.status, details: string): string {
  if (code === grpc.status.DEADLINE_EXCEEDED) return `no answer in ${CALL_TIMEOUT_MS / 1000} s`;
  if (details.includes('ECONNREFUSED')) return 'connection refused';
  if (details.includes('Name resolution failed')) return 'unknown host';
  return /\bE[A-Z]{4,}\b/.exec(details)?.[0] ?? 'connection lost';
}
