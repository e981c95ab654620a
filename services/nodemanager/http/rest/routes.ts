// Hadoop's /ws/v1/node.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { answer, failAsHadoop } from '../../../../lib/http/hadoop/replies.ts';
import { choiceOf, firstOf } from '../../../../lib/http/query.ts';
import { formatApplicationId, formatContainerId, parseApplicationId, parseContainerId } from '../../../../lib/ids.ts';
import { type ContainerOnNode, type NodeInventory, NodeManagerDefinition } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { systemClock } from '../../../../lib/system/clock.ts';
import { hadoopDate } from '../../../../lib/text/hadoop-date.ts';
import type { Site } from '../routes.ts';
import { type LogRequest, logFilesOf, READING_LOGS, refuseAsText, sendLogs } from './logs.ts';
import { APPLICATION_STATES, applicationInfo, containerInfo, descriptionOf, nodeInfo } from './reports.ts';

type ById = FastifyRequest<{ Params: { id: string } }>;

const READING = { config: { operation: 'NodeManager/GetNode' } };

function found<Held extends { id: string }>(all: readonly Held[], kind: 'app' | 'container', id: string): Held {
  const held = all.find((each) => each.id === id);
  if (!held) throw new HeddleError({ code: 'NOT_FOUND', kind, id });
  return held;
}

export async function nodeRoutes(routes: FastifyInstance, { operations, log }: Site): Promise<void> {
  failAsHadoop(routes, log);
  const inventoryFor = ({ caller }: FastifyRequest) => operations.stub(NodeManagerDefinition, caller).getNode();
  /** Only those who may read a container's logs are told their names. */
  const describe = async (request: FastifyRequest, inventory: NodeInventory, container: ContainerOnNode) => {
    const files = await logFilesOf(operations, request, container.id).catch((error) => {
      if (error instanceof HeddleError) return [];
      throw error;
    });
    return containerInfo(
      container,
      descriptionOf(inventory),
      files.map(({ file }) => file),
    );
  };

  for (const path of ['/', '/info'])
    routes.get(path, READING, async (request, reply) =>
      answer(reply, 'nodeInfo', nodeInfo(await inventoryFor(request), systemClock.now())),
    );

  routes.get('/apps', READING, async (request: FastifyRequest<{ Querystring: { user?: string } }>, reply) => {
    if (request.query.user === '') throw new HeddleError({ code: 'BAD_USER_NAME', user: '' });
    const [given, user] = [firstOf(request, 'state'), firstOf(request, 'user')];
    const state = given && choiceOf('state', given, APPLICATION_STATES);
    const inventory = await inventoryFor(request);
    const app = inventory.applications
      .map((application) => applicationInfo(application, inventory))
      .filter((each) => (!state || each.state === state) && (!user || each.user === user));
    return answer(reply, 'apps', { app });
  });

  routes.get('/apps/:id', READING, async (request: ById, reply) => {
    const id = formatApplicationId(parseApplicationId(request.params.id));
    const inventory = await inventoryFor(request);
    return answer(reply, 'app', applicationInfo(found(inventory.applications, 'app', id), inventory));
  });

  routes.get('/containers', READING, async (request, reply) => {
    const inventory = await inventoryFor(request);
    const container = await Promise.all(inventory.containers.map((each) => describe(request, inventory, each)));
    return answer(reply, 'containers', { container });
  });

  routes.get('/containers/:id', READING, async (request: ById, reply) => {
    const id = formatContainerId(parseContainerId(request.params.id));
    const inventory = await inventoryFor(request);
    return answer(reply, 'container', await describe(request, inventory, found(inventory.containers, 'container', id)));
  });

  routes.get('/containers/:id/logs', READING_LOGS, async (request: ById, reply) => {
    const containerId = formatContainerId(parseContainerId(request.params.id));
    const files = await logFilesOf(operations, request, containerId);
    const containerLogInfo = files.map(({ file, fileBytes, modifiedMs }) => {
      return { fileName: file, fileSize: String(fileBytes), lastModifiedTime: hadoopDate(modifiedMs) };
    });
    const nodeId = descriptionOf(await inventoryFor(request)).name;
    return answer(
      reply,
      'containerLogsInfoes',
      { containerLogsInfo: [{ containerLogInfo, logAggregationType: 'LOCAL', containerId, nodeId }] },
      'strings',
    );
  });

  const asText = { ...READING_LOGS, errorHandler: refuseAsText(log) };
  for (const path of ['/containers/:id/logs/:file', '/containerlogs/:id/:file'])
    routes.get(path, asText, (request: LogRequest, reply) => sendLogs(operations, request, reply));
}
