import type { FastifyInstance } from 'fastify';
import { LOG_OFFSET_HEADER, type LogFiles } from '../../../../lib/dashboard/api.ts';
import { ApplicationsDefinition } from '../../../../lib/protocol/messages.ts';
import type { Site } from '../routes.ts';
import { logQuery, readQuery } from './inputs.ts';
import { StreamedReply } from './streaming.ts';

export function logRoutes(app: FastifyInstance, { operations }: Site): void {
  const options = { config: { operation: 'Applications/ReadLogs' }, exposeHeadRoute: false };

  app.get<{ Params: { id: string } }>(
    '/containers/:id/logs',
    options,
    async ({ caller, params }): Promise<LogFiles> => {
      const { readLogs } = operations.stub(ApplicationsDefinition, caller);
      const files = [];
      for await (const { file, fileBytes, modifiedMs } of readLogs({ containerId: params.id, maxBytes: 0 }))
        files.push({ name: file, bytes: fileBytes, modifiedMs });
      return { files };
    },
  );

  app.get<{ Params: { id: string; file: string } }>('/containers/:id/logs/:file', options, async (request, reply) => {
    const { id: containerId, file } = request.params;
    const { offset, follow } = readQuery(logQuery, request.query);
    const { readLogs } = operations.stub(ApplicationsDefinition, request.caller);
    const from = (place: number) => ({ containerId, files: [file], offsets: { [file]: place } });
    // A file that is followed may say nothing for long, so refusals and the true offset come from an empty read.
    let start = 0;
    for await (const chunk of readLogs({ ...from(offset), maxBytes: 0 })) start = chunk.offset;
    const stream = new StreamedReply(reply, {
      'content-type': 'text/plain; charset=utf-8',
      [LOG_OFFSET_HEADER]: start,
    });
    try {
      for await (const { data } of readLogs({ ...from(start), follow }, stream.over)) await stream.send(data);
      stream.end();
    } catch {
      stream.cut();
    }
  });
}
