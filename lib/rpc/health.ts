// gRPC's standard health check. Like /health it is open to anyone, and says nothing of the cluster.
import * as grpc from '@grpc/grpc-js';
import { every } from '../clock.ts';
import type { HealthCheckRequest, HealthCheckResponse } from '../protocol/generated/grpc/health/v1/health.ts';
import { systemClock } from '../system/clock.ts';

const WATCH_INTERVAL_MS = 250;

export function healthHandlers(services: readonly string[], isServing: () => boolean) {
  const statusOf = ({ service }: HealthCheckRequest): HealthCheckResponse['status'] => {
    if (service !== '' && !services.includes(service)) return 'SERVICE_UNKNOWN';
    return isServing() ? 'SERVING' : 'NOT_SERVING';
  };
  const check: grpc.handleUnaryCall<HealthCheckRequest, HealthCheckResponse> = ({ request }, reply) => {
    const status = statusOf(request);
    if (status === 'SERVICE_UNKNOWN') reply({ code: grpc.status.NOT_FOUND, details: 'unknown service' });
    else reply(null, { status });
  };
  const watch: grpc.handleServerStreamingCall<HealthCheckRequest, HealthCheckResponse> = (call) => {
    let told: string | undefined;
    const tell = () => {
      const status = statusOf(call.request);
      if (status !== told) call.write({ status });
      told = status;
    };
    tell();
    call.once('cancelled', every(systemClock, WATCH_INTERVAL_MS, tell));
  };
  return { check, watch };
}
