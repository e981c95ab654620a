// Health and reflection, which tools such as grpcurl and Kubernetes' probes expect of any gRPC server.

import { isPublic } from '../auth/access.ts';
import { type HealthCheckRequest, HealthDefinition } from '../protocol/generated/grpc/health/v1/health.ts';
import {
  ServerReflectionDefinition,
  type ServerReflectionRequest,
} from '../protocol/generated/grpc/reflection/v1/reflection.ts';
import { reasonOf } from '../reasons/reasons.ts';
import { pathOf, type Service } from './definitions.ts';
import { readOne } from './gate.ts';
import { healthHandlers } from './health.ts';
import type { Operations } from './operations.ts';
import type { Pass } from './quotas.ts';
import type { ServerCall } from './server-call.ts';

// Older clients know only this name, for the same messages.
const OLD_REFLECTION = { ...ServerReflectionDefinition, fullName: 'grpc.reflection.v1alpha.ServerReflection' };

type Serve = (call: ServerCall, pass: Pass) => void;

export function standardMethods({ services, quotas }: Operations, isServing: () => boolean) {
  const names = [...services, HealthDefinition, ServerReflectionDefinition].map(({ fullName }) => fullName);
  const health = healthHandlers(names, isServing);
  const ofHealth =
    (handler: typeof health.check): Serve =>
    (call, pass) =>
      readOne(call, pass, quotas.requestTimeoutMs, (request) => handler(call, request as HealthCheckRequest));
  const serverReflectionInfo: Serve = (call, pass) => {
    const answer = async (request: unknown) => {
      const { reflect } = await import('./reflection.ts');
      await call.send(reflect(request as ServerReflectionRequest, names));
    };
    call.read(pass.mostRequestBytes, {
      message: (request) => void call.pauseFor(answer(request).catch((error) => call.end(reasonOf(error)))),
      end: () => call.end(),
    });
  };
  return [
    ...methodsOf(HealthDefinition, { check: ofHealth(health.check), watch: ofHealth(health.watch) }),
    ...[ServerReflectionDefinition, OLD_REFLECTION].flatMap((service) => methodsOf(service, { serverReflectionInfo })),
  ];
}

/** These check no token, so only what the access table opens to anyone is served. */
function methodsOf(service: Service, handlers: Record<string, Serve>) {
  return Object.entries(service.methods).flatMap(([name, method]) => {
    const serve = handlers[name];
    return serve && isPublic(`${service.name}/${method.name}`)
      ? [{ path: pathOf(service, method), method, serve }]
      : [];
  });
}
