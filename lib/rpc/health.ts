// gRPC's standard health check. Like /health it is open to anyone, and says nothing of the cluster.
import { every } from '../clock.ts';
import type { HealthCheckRequest, HealthCheckResponse } from '../protocol/generated/grpc/health/v1/health.ts';
import { systemClock } from '../system/clock.ts';
import type { ServerCall } from './server-call.ts';
import { CallFailure, Status } from './status.ts';

const WATCH_INTERVAL_MS = 250;

export function healthHandlers(services: readonly string[], isServing: () => boolean) {
  const statusOf = ({ service }: HealthCheckRequest): HealthCheckResponse['status'] => {
    if (service !== '' && !services.includes(service)) return 'SERVICE_UNKNOWN';
    return isServing() ? 'SERVING' : 'NOT_SERVING';
  };
  const check = (call: ServerCall, request: HealthCheckRequest) => {
    const status = statusOf(request);
    if (status === 'SERVICE_UNKNOWN') return call.end(new CallFailure(Status.NOT_FOUND, 'unknown service'));
    call.write({ status });
    call.end();
  };
  const watch = (call: ServerCall, request: HealthCheckRequest) => {
    let told: string | undefined;
    const tell = () => {
      const status = statusOf(request);
      if (status !== told) call.write({ status });
      told = status;
    };
    tell();
    call.whenOver(every(systemClock, WATCH_INTERVAL_MS, tell));
  };
  return { check, watch };
}
