// Heddle's own additions to YARN's REST API. They speak the protocol's messages as JSON, and refuse with a reason.

import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ANONYMOUS, mayCall } from '../../../../lib/auth/access.ts';
import type { Acl } from '../../../../lib/auth/acl.ts';
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { decodeText } from '../../../../lib/config/text-file.ts';
import type { Identity } from '../../../../lib/dashboard/api.ts';
import { applicationIdIn } from '../../../../lib/ids.ts';
import {
  AdminDefinition,
  ApplicationsDefinition,
  ClusterDefinition,
  type ContainerReport,
  type FaultRequest,
  OverviewDefinition,
} from '../../../../lib/protocol/messages.ts';
import { parseJson } from '../json.ts';
import type { Site } from '../routes.ts';
import { faultBody, HEDDLE_JSON, killBody, read, readQuery, searchOf, searchQuery } from './inputs.ts';
import { liveRoute } from './live.ts';
import { logRoutes } from './logs.ts';
import { shellJobIn } from './shell-job.ts';

/** `id` is whatever the path names: an application, a container or a node. */
type Request = FastifyRequest<{ Params: { id: string } }>;
type Route = [method: string, url: string, operation: string, answer: (request: Request) => unknown];

/** A note is for the AppMaster, and may be 32 KiB. */
const withoutNote = (container: ContainerReport): ContainerReport => ({ ...container, note: undefined });

export async function heddleRoutes(app: FastifyInstance, site: Site): Promise<void> {
  app.removeAllContentTypeParsers();
  // Whatever the content type says, since `curl -d` calls everything a form.
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (_: FastifyRequest, body: Buffer) =>
    parseJson(decodeText(body), HEDDLE_JSON),
  );
  app.addHook('onSend', async (_request, reply) => void reply.header('cache-control', 'no-store'));
  for (const [method, url, operation, answer] of [...clusterRoutes(site), ...applicationRoutes(site)]) {
    const status = url === '/jobs' ? 201 : 200;
    app.route<{ Params: { id: string } }>({
      method,
      url,
      config: { operation },
      handler: async (request, reply) => reply.status(status).send(await answer(request)),
    });
  }
  liveRoute(app, site);
  logRoutes(app, site);
}

function clusterRoutes({ operations }: Site): Route[] {
  const overview = ({ caller }: Request) => operations.stub(OverviewDefinition, caller);
  const cluster = ({ caller }: Request) => operations.stub(ClusterDefinition, caller);
  const changeFaults = ({ caller, params }: Request, change: FaultRequest['change']) =>
    operations.stub(AdminDefinition, caller).changeFaults({ node: params.id, change });
  const storage = async (request: Request) => ({
    nodes: (await cluster(request).listNodes()).nodes.map(({ description, state }) => ({
      name: description?.name,
      state,
      localDirectories: description?.localDirectories,
      logDirectories: description?.logDirectories,
    })),
  });
  const inject = (request: Request) => changeFaults(request, { $case: 'inject', value: read(faultBody, request.body) });
  const clear = (request: Request) => changeFaults(request, { $case: 'clear', value: {} });
  const node = (request: Request) => overview(request).getNodeDetail({ node: request.params.id });
  return [
    ['GET', '/whoami', 'Cluster/GetCluster', ({ caller }) => identityOf(caller, operations.admins())],
    ['GET', '/summary', 'Overview/GetSummary', (request) => overview(request).getSummary()],
    ['GET', '/layout', 'Overview/GetLayout', (request) => overview(request).getLayout()],
    ['GET', '/queues', 'Cluster/ListQueues', (request) => cluster(request).listQueues()],
    ['GET', '/history', 'Overview/GetQueueHistory', (request) => overview(request).getQueueHistory()],
    ['GET', '/storage', 'Cluster/ListNodes', storage],
    ['GET', '/nodes/:id', 'Overview/GetNodeDetail', node],
    ['POST', '/nodes/:id/faults', 'Admin/ChangeFaults', inject],
    ['DELETE', '/nodes/:id/faults', 'Admin/ChangeFaults', clear],
  ];
}

function applicationRoutes({ operations, configuration }: Site): Route[] {
  const calls = ({ caller }: Request) => operations.stub(ApplicationsDefinition, caller);
  const named = ({ params }: Request) => ({ applicationId: applicationIdIn(params.id) });
  const search = ({ caller, query }: Request) =>
    operations.stub(OverviewDefinition, caller).searchApplications(searchOf(readQuery(searchQuery, query)));
  const report = (request: Request) => calls(request).getApplication(named(request));
  const reasons = async (request: Request) => ({ reasons: (await report(request)).reasons });
  const events = async (request: Request) => ({ events: await all(calls(request).listEvents(named(request))) });
  const containers = async (request: Request) => ({
    containers: (await all(calls(request).listContainers(named(request)))).map(withoutNote),
  });
  const container = async (request: Request) =>
    withoutNote(await calls(request).getContainer({ containerId: request.params.id }));
  const kill = (request: Request) => calls(request).kill({ ...named(request), ...read(killBody, request.body) });
  const submit = (request: Request) => calls(request).submit(shellJobIn(request.body, configuration));
  return [
    ['GET', '/apps', 'Overview/SearchApplications', search],
    ['GET', '/apps/:id', 'Applications/GetApplication', report],
    ['GET', '/apps/:id/reasons', 'Applications/GetApplication', reasons],
    ['GET', '/apps/:id/events', 'Applications/ListEvents', events],
    ['GET', '/apps/:id/containers', 'Applications/ListContainers', containers],
    ['GET', '/containers/:id', 'Applications/GetContainer', container],
    ['POST', '/apps/:id/kill', 'Applications/Kill', kill],
    ['POST', '/jobs', 'Applications/Submit', submit],
  ];
}

function identityOf(caller: Principal, admins: Acl): Identity {
  return {
    user: caller.user,
    role: caller.role,
    signedIn: caller !== ANONYMOUS,
    may: {
      submit: mayCall(caller, 'Applications/Submit'),
      kill: mayCall(caller, 'Applications/Kill'),
      readLogs: mayCall(caller, 'Applications/ReadLogs'),
      changeFaults: mayCall(caller, 'Admin/ChangeFaults', admins),
    },
  };
}

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}
