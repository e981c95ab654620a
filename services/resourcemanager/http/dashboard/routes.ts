// The dashboard's page, at Hadoop's paths. It shows nothing of the cluster until it calls the API, so it is public.
import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { API_PREFIX } from '../../../../lib/dashboard/api.ts';
import { PUBLIC } from '../../../../lib/http/app.ts';
import { applicationIdIn, parseAttemptId, parseContainerId } from '../../../../lib/ids.ts';
import { PAGE_DIRECTORY } from '../../../../lib/page-directory.ts';
import { explain } from '../../../../lib/reasons/reasons.ts';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.map': 'application/json',
};

const GUARDS = {
  'content-security-policy':
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

/** What a mistyped path is compared with. */
const LANDMARKS = [
  '/cluster',
  '/metrics',
  '/health',
  ...['info', 'metrics', 'scheduler', 'apps', 'nodes'].map((name) => `/ws/v1/cluster/${name}`),
  ...['summary', 'layout', 'queues', 'history', 'storage', 'apps', 'jobs', 'live', 'whoami'].map(
    (name) => `${API_PREFIX}/${name}`,
  ),
];

const pageOf = (applicationId: string) => `/cluster/app/${applicationId}`;
const pageOfApplication = (id: string) => pageOf(applicationIdIn(id));

/** Pages that Hadoop has apart, and that are here part of an application's. */
const FORWARDS: Record<string, (id: string) => string> = {
  '/proxy/:id': pageOfApplication,
  '/proxy/:id/*': pageOfApplication,
  '/proxy/redirect/:id': pageOfApplication,
  '/cluster/appattempt/:id': (id) => pageOf(parseAttemptId(id).applicationId),
  '/cluster/container/:id': (id) => `${pageOf(parseContainerId(id).applicationId)}?container=${id}`,
};

export async function dashboardRoutes(app: FastifyInstance): Promise<void> {
  const open = { config: { operation: PUBLIC } };
  app.addHook('onRequest', async (_request, reply) => void reply.headers(GUARDS));
  for (const path of ['/', '/cluster', '/cluster/*']) {
    app.get(path, open, async (request, reply) => {
      const page = await asset('index.html');
      if (page) return sendAsset(request, reply, page);
      return reply.status(500).send(`${explain({ code: 'DASHBOARD_NOT_BUILT', directory: PAGE_DIRECTORY }).message}\n`);
    });
  }
  app.get<{ Params: { '*': string } }>('/static/*', open, async (request, reply) => {
    const file = await asset(request.params['*']);
    return file ? sendAsset(request, reply, file) : notFound(request, reply);
  });
  for (const [path, targetOf] of Object.entries(FORWARDS))
    app.get<{ Params: { id: string } }>(path, open, (request, reply) => reply.redirect(targetOf(request.params.id)));
  app.setNotFoundHandler(notFound);
}

interface Asset {
  type: string;
  content: Buffer;
  etag: string;
}

/** Those that were found. Reading one takes several turns of the event loop, and under load each turn is long. */
const assets = new Map<string, Asset>();

/** Only a name from the folder's own listing is ever opened, so no path leads out of it. */
async function asset(name: string): Promise<Asset | undefined> {
  if (assets.has(name)) return assets.get(name);
  const type = TYPES[extname(name)];
  const names = await readdir(PAGE_DIRECTORY, { recursive: true }).catch((): string[] => []);
  if (!type || !names.includes(name)) return undefined;
  const content = await readFile(join(PAGE_DIRECTORY, name));
  assets.set(name, { type, content, etag: `"${createHash('sha256').update(content).digest('base64url')}"` });
  return assets.get(name);
}

/** A browser keeps its copy but asks each time, so an upgrade shows at once. */
function sendAsset(request: FastifyRequest, reply: FastifyReply, { type, content, etag }: Asset): FastifyReply {
  reply.headers({ etag, 'cache-control': 'no-cache' });
  return request.headers['if-none-match']?.includes(etag) ? reply.status(304).send() : reply.type(type).send(content);
}

function notFound({ method, url }: FastifyRequest, reply: FastifyReply): FastifyReply {
  const [path = ''] = url.split('?');
  const known = LANDMARKS.filter((landmark) => landmark !== path);
  const error = explain({ code: 'NOTHING_AT_PATH', method, path, known });
  return reply.status(404).send(path.startsWith('/ws/') ? { error } : `${error.message}\n`);
}
