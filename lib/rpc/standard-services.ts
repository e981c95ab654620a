// Health and reflection, which tools such as grpcurl and Kubernetes' probes expect of any gRPC server.

import { type Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type * as grpc from '@grpc/grpc-js';
import { isPublic } from '../auth/access.ts';
import { HealthDefinition } from '../protocol/generated/grpc/health/v1/health.ts';
import {
  ServerReflectionDefinition,
  type ServerReflectionRequest,
} from '../protocol/generated/grpc/reflection/v1/reflection.ts';
import { grpcMethod, type Service } from './definitions.ts';
import { healthHandlers } from './health.ts';

// Older clients know only this name, for the same messages.
const OLD_REFLECTION = { ...ServerReflectionDefinition, fullName: 'grpc.reflection.v1alpha.ServerReflection' };

export function addStandardServices(server: grpc.Server, own: readonly Service[], isServing: () => boolean): void {
  const names = [...own, HealthDefinition, ServerReflectionDefinition].map(({ fullName }) => fullName);
  const add = (service: Service, handlers: grpc.UntypedServiceImplementation) => {
    // These check no token, so only what the access table opens to anyone is served.
    const methods = Object.entries(service.methods)
      .filter(([, method]) => isPublic(`${service.name}/${method.name}`))
      .map(([name, method]) => [name, grpcMethod(service, method)]);
    server.addService(Object.fromEntries(methods), handlers);
  };
  async function* answer(requests: AsyncIterable<ServerReflectionRequest>) {
    const { reflect } = await import('./reflection.ts');
    for await (const request of requests) yield reflect(request, names);
  }
  // Left to itself, the iterator would destroy the call at its last request, before the status is sent.
  const serverReflectionInfo = (call: Readable) =>
    void pipeline(Readable.from(answer(call.iterator({ destroyOnReturn: false }))), call as Duplex).catch(() => {});
  add(HealthDefinition, healthHandlers(names, isServing));
  for (const service of [ServerReflectionDefinition, OLD_REFLECTION]) add(service, { serverReflectionInfo });
}
