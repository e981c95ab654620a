// Where the log links in Hadoop's reports lead.
import type { FastifyInstance } from 'fastify';
import { hasCode } from '../../../../lib/reasons/reasons.ts';
import type { Site } from '../routes.ts';
import { type LogRequest, READING_LOGS, refuseAsText, sendLogs } from './logs.ts';

export async function logLinkRoutes(routes: FastifyInstance, { operations, callers, log }: Site): Promise<void> {
  routes.setErrorHandler(async (error, request: LogRequest, reply) => {
    // A browser has its token only on the dashboard's address.
    if (hasCode(error, 'NO_TOKEN') && request.headers.accept?.includes('text/html'))
      return reply.redirect(`${await callers.dashboard()}/cluster/container/${encodeURIComponent(request.params.id)}`);
    return refuseAsText(log)(error, request, reply);
  });
  // The user in the path proves nothing, and is not read.
  routes.get('/containerlogs/:id/:user/:file?', READING_LOGS, (request: LogRequest, reply) =>
    sendLogs(operations, request, reply),
  );
}
