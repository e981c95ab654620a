// A container's log files, listed or as framed text.
import { Readable } from 'node:stream';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { integerOf } from '../../../../lib/http/query.ts';
import { refusalOf } from '../../../../lib/http/status.ts';
import type { Log } from '../../../../lib/log.ts';
import { type LogChunk, NodeManagerDefinition } from '../../../../lib/protocol/messages.ts';
import type { Operations } from '../../../../lib/rpc/operations.ts';
import { logFrameEnd, logFrameStart } from '../../../../lib/text/log-frames.ts';
import { descriptionOf } from './reports.ts';

export type LogRequest = FastifyRequest<{ Params: { id: string; file?: string } }>;

export const READING_LOGS = { config: { operation: 'NodeManager/ReadLogs' } };

const asText = (reply: FastifyReply) =>
  reply.type('text/plain;charset=utf-8').header('x-content-type-options', 'nosniff');

export const refuseAsText = (log: Log) => (error: unknown, _request: FastifyRequest, reply: FastifyReply) => {
  const { status, reason } = refusalOf(error, log);
  return asText(reply).status(status).header('heddle-reason', reason.code).send(`${reason.message}\n`);
};

/** One empty chunk for each file, which has its name, size and time. */
export async function logFilesOf(operations: Operations, { caller }: FastifyRequest, containerId: string) {
  const files: LogChunk[] = [];
  for await (const file of operations.stub(NodeManagerDefinition, caller).readLogs({ containerId, maxBytes: 0 }))
    files.push(file);
  return files;
}

/**
 * Sends the file that the route names, or all of them. `size` keeps the first bytes of each, or the last if negative.
 * `start`, as in Spark's links, is an offset, from the end if negative.
 */
export async function sendLogs(operations: Operations, request: LogRequest, reply: FastifyReply) {
  const { id: containerId, file } = request.params;
  const size = integerOf(request, 'size', Number.MIN_SAFE_INTEGER);
  const start = integerOf(request, 'start', Number.MIN_SAFE_INTEGER);
  const node = operations.stub(NodeManagerDefinition, request.caller);
  const files =
    file === undefined ? (await logFilesOf(operations, request, containerId)).map((each) => each.file) : [file];
  const chunks = node.readLogs({
    containerId,
    files,
    offsets: Object.fromEntries(files.map((name) => [name, start ?? Math.min(size ?? 0, 0)])),
    maxBytes: size === undefined ? undefined : Math.min(Math.abs(size), Number.MAX_SAFE_INTEGER),
  });
  const text = framed(containerId, descriptionOf(await node.getNode()).name, chunks);
  // A refusal comes with the first chunk, and must come before the headers.
  const first = await text.next();
  const body = Readable.from(text, { objectMode: false });
  if (!first.done) body.unshift(first.value);
  return asText(reply).send(body);
}

async function* framed(containerId: string, node: string, chunks: AsyncIterable<LogChunk>) {
  const text = (lines: string[]) => Buffer.from(`${lines.join('\n')}\n`);
  let open: string | undefined;
  for await (const chunk of chunks) {
    if (chunk.file !== open) {
      if (open !== undefined) yield text(logFrameEnd(open));
      yield text(logFrameStart(containerId, node, chunk));
      open = chunk.file;
    }
    if (chunk.data.length > 0) yield chunk.data;
  }
  if (open !== undefined) yield text(logFrameEnd(open));
}
