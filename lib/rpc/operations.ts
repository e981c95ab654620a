// What a daemon can be asked to do, apart from any transport. Every front end calls these, and nothing behind them.

import { authorize } from '../auth/access.ts';
import { type Acl, NOBODY } from '../auth/acl.ts';
import type { Principal } from '../auth/tokens.ts';
import { HeddleError } from '../reasons/reasons.ts';
import type { Wire, WireListener } from '../stream/wire.ts';
import type { Stub } from './client.ts';
import type { BodyOf, Method, RequestOf, ResponseOf, Service } from './definitions.ts';
import { OpenStreams } from './open-streams.ts';
import { Quotas } from './quotas.ts';

export type Unary<Request, Response> = (request: Request, principal: Principal) => Response | Promise<Response>;
export type Streaming<Request, Response> = (
  request: Request,
  principal: Principal,
  cancelled: AbortSignal,
) => AsyncIterable<Response> | Iterable<Response>;
export type Duplex<In, Out> = (wire: Wire<Out>, principal: Principal) => WireListener<In>;

type Handler<M extends Method> = M['requestStream'] extends true
  ? Duplex<BodyOf<RequestOf<M>>, BodyOf<ResponseOf<M>>>
  : M['responseStream'] extends true
    ? Streaming<RequestOf<M>, ResponseOf<M>>
    : Unary<RequestOf<M>, ResponseOf<M>>;

export type Handlers<S extends Service> = { [Name in keyof S['methods']]: Handler<S['methods'][Name]> };

/** A service's calls, made within the daemon. The two-way streams are not among them. */
export type LocalStub<S extends Service> = {
  [Name in keyof S['methods'] as S['methods'][Name]['requestStream'] extends true ? never : Name]: Stub<S>[Name];
};

export const termIsOver = (): HeddleError => new HeddleError({ code: 'LEADERSHIP_LOST', detail: 'its term is over' });

export class Operations {
  /** yarn.admin.acl, as it is now. */
  admins = (): Acl => NOBODY;
  readonly streams = new OpenStreams();
  private readonly served = new Map<Service, Record<string, unknown>>();
  private readonly withdrawalListeners: (() => void)[] = [];

  constructor(
    readonly services: readonly Service[],
    /** Throws a HeddleError unless the token, or its absence, stands for someone. */
    readonly authenticate: (token: string | undefined) => Principal,
    /** While it is false, calls that were admitted hear and are told nothing. Whoever says so then hangs up. */
    readonly isInService = () => true,
    /** A front end asks it once for each connection, and for each request that comes from outside. */
    readonly quotas = new Quotas(),
  ) {}

  serve<S extends Service>(service: S, handlers: Handlers<S>): this {
    this.served.set(service, handlers);
    return this;
  }

  /** Lets go of the handlers, for as long as `authenticate` refuses everyone. */
  withdraw(): void {
    this.served.clear();
    this.streams.clear();
    this.admins = () => NOBODY;
    for (const listener of this.withdrawalListeners) listener();
  }

  /** For a front end that keeps a stream open across its connections. */
  whenWithdrawn(listener: () => void): void {
    this.withdrawalListeners.push(listener);
  }

  /** The only way to a handler, so that no front end can skip the access table. */
  handlerFor<Kind>(principal: Principal, service: Service, name: string): Kind {
    authorize(principal, `${service.name}/${service.methods[name]?.name}`, this.admins());
    const handler = this.served.get(service)?.[name];
    if (!handler) throw termIsOver();
    const { requestStream, responseStream } = service.methods[name] as Method;
    if (requestStream) return this.streams.duplex(handler as Duplex<unknown, unknown>) as Kind;
    return (responseStream ? this.streams.streaming(handler as Streaming<unknown, unknown>) : handler) as Kind;
  }

  /** Replies may share objects with the core, so a caller only reads them. */
  stub<S extends Service>(service: S, principal: Principal): LocalStub<S> {
    const calls = Object.entries(service.methods).map(([name, method]) => [
      name,
      (given: never, cancelled = new AbortController().signal) => {
        const request = method.requestType.create(given);
        return method.responseStream
          ? this.stream(principal, service, name, request, cancelled)
          : this.call(principal, service, name, request);
      },
    ]);
    return Object.fromEntries(calls) as LocalStub<S>;
  }

  private async call(principal: Principal, service: Service, name: string, request: unknown): Promise<unknown> {
    const response = await this.handlerFor<Unary<unknown, unknown>>(principal, service, name)(request, principal);
    if (!this.isInService()) throw termIsOver();
    return response;
  }

  private async *stream(principal: Principal, service: Service, name: string, request: unknown, stop: AbortSignal) {
    const handler = this.handlerFor<Streaming<unknown, unknown>>(principal, service, name);
    for await (const response of handler(request, principal, stop)) {
      if (!this.isInService()) throw termIsOver();
      yield response;
    }
  }
}
