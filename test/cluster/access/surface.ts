// Every method and route that the product has, and how to knock on each.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import * as grpc from '@grpc/grpc-js';
import { Configuration } from '../../../lib/config/configuration.ts';
import { Reason } from '../../../lib/protocol/messages.ts';
import { grpcMethod, REASON_TRAILER } from '../../../lib/rpc/definitions.ts';

const generated = import.meta.glob('../../../lib/protocol/generated/**/*.ts', { eager: true });

/** By `Service/Method`, from all of proto/. */
export const ALL_METHODS = new Map(
  Object.values(generated)
    .flatMap((module) => Object.values(module))
    .filter((exported) => exported.fullName && exported.methods)
    .flatMap((service) =>
      Object.values(service.methods).map((method) => [`${service.name}/${method.name}`, { service, method }]),
    ),
);

/** What `routesOf` registers, as `METHOD /path`: one list for each Fastify application that it makes. */
export async function registeredBy(routesOf) {
  const applications = [];
  const listen = ({ fastify }) => {
    const routes = [];
    applications.push(routes);
    fastify.addHook('onRoute', ({ method, url }) => {
      routes.push(...[method].flat().map((each) => `${each} ${url.replace(/(.)\/$/, '$1')}`));
    });
  };
  subscribe('fastify.initialization', listen);
  try {
    await routesOf({ operations: {}, callers: {}, configuration: new Configuration() });
  } finally {
    unsubscribe('fastify.initialization', listen);
  }
  return applications;
}

/** `unknown` for want of a good token, `refused`, `absent`, `admitted` (if only to be told what is wrong with the request), or a fault. */
export function knockByGrpc(client, name, token, fields) {
  const { service, method } = ALL_METHODS.get(name);
  const { path, requestSerialize, responseDeserialize } = grpcMethod(service, method);
  const metadata = new grpc.Metadata();
  if (token) metadata.set('authorization', `Bearer ${token}`);
  // On the wire, every kind of call is a two-way stream.
  const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
  if (!method.requestStream) call.write(method.requestType.create(fields));
  call.end();
  return new Promise((resolve) => {
    call.on('error', () => {});
    call.on('data', () => resolve('admitted'));
    call.on('status', ({ code, details, metadata: trailers }) => {
      const [trailer] = trailers.get(REASON_TRAILER);
      const reason = trailer && Reason.decode(trailer).code;
      if (code === grpc.status.UNIMPLEMENTED) resolve('absent');
      else if (code === grpc.status.UNAUTHENTICATED) resolve('unknown');
      else if (code === grpc.status.PERMISSION_DENIED) resolve('refused');
      else resolve(code === grpc.status.OK || (reason && code !== grpc.status.INTERNAL) ? 'admitted' : details);
    });
  }).finally(() => call.cancel());
}

export async function knockByHttp(method, url, token, body) {
  const hasBody = method === 'PUT' || method === 'POST';
  const { status, headers } = await fetch(url, {
    method,
    redirect: 'manual',
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(hasBody && { 'content-type': 'application/json' }),
    },
    body: hasBody ? JSON.stringify(body) : undefined,
  }).then(async (response) => {
    await (response.headers.get('content-type')?.includes('event-stream') ? response.body.cancel() : response.text());
    return response;
  });
  // As in Hadoop, a label change is refused with 401.
  if (status === 403 || headers.get('heddle-reason') === 'ROLE_DENIED') return 'refused';
  if (status === 401) return 'unknown';
  const isFault = status >= 500 || status === 429 || headers.get('heddle-reason') === 'NO_SUCH_ROUTE';
  return isFault ? `status ${status}` : 'admitted';
}
