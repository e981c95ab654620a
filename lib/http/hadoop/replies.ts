// How Hadoop's routes answer: in the format and encoding that the caller prefers, and with a RemoteException on failure.
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Log } from '../../log.ts';
import { HeddleError } from '../../reasons/reasons.ts';
import { inSlices } from '../../system/slices.ts';
import { refusalOf } from '../status.ts';
import { type Dialect, type Fields, toJson, toXml } from './wire.ts';

const compress = promisify(gzip);

/** How much an `Accept` or `Accept-Encoding` header wants `name` itself, from 0 to 1. */
function qualityOf(header: string | undefined, name: string): number {
  const choices = (header ?? '').toLowerCase().replaceAll(' ', '').split(',');
  const choice = choices.find((each) => each.split(';')[0] === name);
  return choice === undefined ? 0 : Number(/;q=([\d.]+)/.exec(choice)?.[1] ?? 1);
}

/** `root` names the XML document's element, and the wrapped dialect's only key. */
export async function answer(
  reply: FastifyReply,
  root: string,
  fields: Fields,
  dialect: Dialect = 'wrapped',
): Promise<FastifyReply> {
  const { accept, 'accept-encoding': encodings } = reply.request.headers;
  const isXml = qualityOf(accept, 'application/xml') > qualityOf(accept, 'application/json');
  const parts: Buffer[] = [];
  const pieces = isXml ? toXml(root, fields) : toJson(root, fields, dialect);
  await inSlices(pieces, (piece) => parts.push(Buffer.from(piece)));
  const body = Buffer.concat(parts);
  reply.type(`application/${isXml ? 'xml' : 'json'};charset=utf-8`).header('vary', 'Accept, Accept-Encoding');
  if (qualityOf(encodings, 'gzip') > 0) return reply.header('content-encoding', 'gzip').send(await compress(body));
  return reply.send(body);
}

const WEBAPP = 'org.apache.hadoop.yarn.webapp';
const EXCEPTIONS: Record<number, string> = {
  400: `${WEBAPP}.BadRequestException`,
  401: 'org.apache.hadoop.security.authorize.AuthorizationException',
  403: `${WEBAPP}.ForbiddenException`,
  404: `${WEBAPP}.NotFoundException`,
};

/** For a plugin. The header `heddle-reason` has the code, for which Hadoop's body has no place. */
export function failAsHadoop(routes: FastifyInstance, log: Log): void {
  routes.setNotFoundHandler(({ method, url }) => {
    throw new HeddleError({ code: 'NO_SUCH_ROUTE', method, path: url.replace(/\?.*/, '') });
  });
  routes.setErrorHandler((error, _request, reply) => {
    const { status: usual, reason } = refusalOf(error, log);
    const isLabelChange = reason.code === 'ROLE_DENIED' && reason.facts.operation?.includes('Labels');
    const status = isLabelChange ? 401 : usual;
    const javaClassName = EXCEPTIONS[status] ?? 'org.apache.hadoop.yarn.exceptions.YarnException';
    reply.status(status === 500 ? 503 : status).header('heddle-reason', reason.code);
    if (reason.code === 'NOT_OWNER') return reply.type('text/plain;charset=utf-8').send(reason.message);
    const exception = javaClassName.split('.').at(-1);
    return answer(reply, 'RemoteException', { exception, message: reason.message, javaClassName });
  });
}
