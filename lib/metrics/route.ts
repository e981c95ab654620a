// GET /metrics, for both daemons. prom-client is loaded at the first scrape.
import type { FastifyInstance } from 'fastify';
import { type Metric, MetricsDefinition } from '../protocol/messages.ts';
import { hasCode } from '../reasons/reasons.ts';
import type { Operations } from '../rpc/operations.ts';
import { activeGauge } from './metric.ts';

const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

const text = async (metrics: Metric[]) => (await import('./exposition.ts')).expose(metrics);

export function serveMetrics(app: FastifyInstance, operations: Operations): void {
  app.get(
    '/metrics',
    {
      config: { operation: 'Metrics/GetMetrics' },
      // A standby can check no token. It says only what /health does, so that it is not taken for a dead daemon.
      async errorHandler(error, _request, reply) {
        if (!hasCode(error, 'STANDBY')) throw error;
        return reply
          .status(200)
          .type(CONTENT_TYPE)
          .send(await text([activeGauge(false)]));
      },
    },
    async (request, reply) => {
      const { metrics } = await operations.stub(MetricsDefinition, request.caller).getMetrics();
      const { processMetrics } = await import('./process.ts');
      return reply.type(CONTENT_TYPE).send(await text([...metrics, ...processMetrics()]));
    },
  );
}
