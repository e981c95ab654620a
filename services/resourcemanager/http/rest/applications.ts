// Reading applications.
import type { FastifyRequest } from 'fastify';
import { deferred, type Fields } from '../../../../lib/http/hadoop/wire.ts';
import { choiceOf, firstOf, integerOf, listOf } from '../../../../lib/http/query.ts';
import {
  type ApplicationReport,
  ApplicationState,
  FinalStatus,
  type QueueReport,
} from '../../../../lib/protocol/messages.ts';
import { isWithin } from '../../../../lib/queues/reported.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import { applicationInfo, surroundingsOf, timeoutInfo } from './application-info.ts';
import { applicationOf, isOver } from './lookups.ts';
import type { Answering, Call, Route } from './route.ts';

const STATES = Object.values(ApplicationState);
const DESELECTABLE = [
  'resourceRequests',
  'timeouts',
  'appNodeLabelExpression',
  'amNodeLabelExpression',
  'resourceInfo',
];

export const stateIn = (text: string): ApplicationState => choiceOf('application-state', text, STATES);

const statesOf = (request: FastifyRequest) => [...listOf(request, 'states'), ...listOf(request, 'state')].map(stateIn);

/** Tests a time against `NAMEBegin` and `NAMEEnd`, both inclusive. */
function rangeOf(request: FastifyRequest, name: string): (timeMs: number) => boolean {
  const begin = integerOf(request, `${name}Begin`, 0) ?? 0;
  const end = integerOf(request, `${name}End`, begin) ?? Number.POSITIVE_INFINITY;
  return (timeMs) => timeMs >= begin && timeMs <= end;
}

/** A parent stands for the queues below it. */
function queueTestOf(request: FastifyRequest, queues: QueueReport[]): (path: string) => boolean {
  const queue = firstOf(request, 'queue');
  if (queue === undefined) return () => true;
  const named = queues.filter(({ path, name }) => queue === path || queue === name);
  if (named.length > 0) return (path) => named.some((each) => isWithin(path, each));
  throw new HeddleError({
    code: 'UNKNOWN_QUEUE',
    queue,
    leaves: queues.filter(({ leaf }) => leaf).map(({ path }) => path),
  });
}

function deselectionOf(request: FastifyRequest): Fields {
  return Object.fromEntries(
    listOf(request, 'deSelects').map((name) => [choiceOf('deSelects', name, DESELECTABLE), undefined]),
  );
}

async function listApplications(call: Call): Promise<Fields> {
  const { request } = call;
  const [user, name, status] = ['user', 'name', 'finalStatus'].map((parameter) => firstOf(request, parameter));
  const finalStatus = status && choiceOf('finalStatus', status, [...Object.values(FinalStatus), 'ENDED']);
  const [started, finished] = [rangeOf(request, 'startedTime'), rangeOf(request, 'finishedTime')];
  const limit = integerOf(request, 'limit', 1);
  const deselection = deselectionOf(request);
  const [types, tags] = [listOf(request, 'applicationTypes'), listOf(request, 'applicationTags')];
  const [{ applications }, surroundings] = await Promise.all([
    call.applications.listApplications({ states: statesOf(request), types, tags, withoutReasons: true }),
    surroundingsOf(call),
  ]);
  const isInQueue = queueTestOf(request, surroundings.queues);
  const chosen = applications
    .filter((each) => each.user === (user ?? each.user) && each.name === (name ?? each.name) && isInQueue(each.queue))
    .filter((each) => started(each.startedMs) && finished(each.finishedMs))
    // Hadoop too applies the limit before the final status.
    .slice(0, limit)
    .filter((each) => each.finalStatus === (finalStatus ?? each.finalStatus));
  const explained = await withDiagnostics(call, chosen);
  return { app: deferred(explained, (each) => Object.assign(applicationInfo(each, surroundings), deselection)) };
}

/** Working out why an application waits is dear, so it is done only for those in the answer. */
async function withDiagnostics(call: Call, listed: ApplicationReport[]): Promise<ApplicationReport[]> {
  const ids = listed.filter((each) => !isOver(each)).map(({ id }) => id);
  if (ids.length === 0) return listed;
  const { applications } = await call.applications.listApplications({ ids });
  const diagnosticsOf = new Map(applications.map(({ id, diagnostics }) => [id, diagnostics]));
  return listed.map((each) => {
    const diagnostics = diagnosticsOf.get(each.id);
    return diagnostics === undefined ? each : { ...each, diagnostics };
  });
}

async function statistics({ request, applications }: Call): Promise<Fields> {
  const asked = [...new Set(statesOf(request))];
  const types = [...new Set(listOf(request, 'applicationTypes').map((type) => type.toLowerCase()))];
  if (types.length > 1) throw new HeddleError({ code: 'BAD_REQUEST', detail: 'it may name only one application type' });
  const { applications: found } = await applications.listApplications({ states: asked, types, withoutReasons: true });
  const statItem = (asked.length > 0 ? asked : STATES).map((state) => ({
    state,
    type: types[0] ?? '*',
    count: found.filter((each) => each.state === state).length,
  }));
  return { statItem };
}

const partOfApplication = (
  part: string,
  answers: Answering['answers'],
  fieldsOf: (application: ApplicationReport, call: Call) => Fields | Promise<Fields>,
): Route => ({
  at: `GET /apps/:app${part}`,
  operation: 'Applications/GetApplication',
  answers,
  handle: async (call) => fieldsOf(await applicationOf(call), call),
});

export const applicationRoutes: Route[] = [
  {
    at: 'GET /apps',
    operation: 'Applications/ListApplications',
    answers: ['apps', 'wrapped'],
    handle: listApplications,
  },
  {
    at: 'GET /appstatistics',
    operation: 'Applications/ListApplications',
    answers: ['appStatInfo', 'wrapped'],
    handle: statistics,
  },
  partOfApplication('', ['app', 'wrapped'], async (application, call) => ({
    ...applicationInfo(application, await surroundingsOf(call)),
    ...deselectionOf(call.request),
  })),
  partOfApplication('/state', ['appstate', 'strings'], ({ state }) => ({ state })),
  partOfApplication('/queue', ['appqueue', 'bare'], ({ queue }) => ({ queue })),
  partOfApplication('/priority', ['applicationpriority', 'bare'], ({ priority }) => ({ priority })),
  partOfApplication('/timeouts', ['timeouts', 'wrapped'], (application) => ({ timeout: [timeoutInfo(application)] })),
  partOfApplication('/timeouts/:type', ['timeout', 'wrapped'], (application, { param }) => {
    choiceOf('timeout type', param('type'), ['LIFETIME']);
    return timeoutInfo(application);
  }),
];
