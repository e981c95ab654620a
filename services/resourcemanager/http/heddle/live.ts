// One stream of server-sent events carries all that a page shows, as a browser has only six connections to a host.
import type { FastifyInstance } from 'fastify';
import type { z } from 'zod';
import { authorize } from '../../../../lib/auth/access.ts';
import type { Principal } from '../../../../lib/auth/tokens.ts';
import { BEAT_MS, type Topic, type Topics } from '../../../../lib/dashboard/api.ts';
import { applicationIdIn } from '../../../../lib/ids.ts';
import { ApplicationsDefinition, ClusterDefinition, OverviewDefinition } from '../../../../lib/protocol/messages.ts';
import { HeddleError, reasonOf } from '../../../../lib/reasons/reasons.ts';
import type { Operations } from '../../../../lib/rpc/operations.ts';
import { changedTiles } from '../../overview/layout.ts';
import type { Site } from '../routes.ts';
import { applicationFeed } from './application-feed.ts';
import { liveQuery, readQuery, searchOf } from './inputs.ts';
import { eventOf, pause, Snapshots, type Subject } from './snapshots.ts';
import { StreamedReply } from './streaming.ts';

const RETRY_MS = 1000;

/** A shared snapshot is taken in one viewer's name, so each is checked against these first. */
const OPERATION_OF: Record<Topic, string> = {
  summary: 'Overview/GetSummary',
  layout: 'Overview/GetLayout',
  node: 'Overview/GetNodeDetail',
  queues: 'Cluster/ListQueues',
  history: 'Overview/GetQueueHistory',
  apps: 'Overview/SearchApplications',
  app: 'Applications/Watch',
};

type Source = (over: AbortSignal) => AsyncIterable<Buffer>;

export function liveRoute(app: FastifyInstance, { operations, log }: Site): void {
  const snapshots = new Snapshots();
  app.get('/live', { config: { operation: OPERATION_OF.summary }, exposeHeadRoute: false }, (request, reply) => {
    const { caller } = request;
    const query = readQuery(liveQuery, request.query);
    const topics = new Set(query.watch);
    for (const topic of topics) {
      authorize(caller, OPERATION_OF[topic]);
      if ((topic === 'node' || topic === 'app') && query[topic] === '')
        throw new HeddleError({ code: 'BAD_API_INPUT', field: topic, expected: `given to watch ${topic}` });
    }
    const sources = sourcesFor(operations, snapshots, caller, query);
    const stream = new StreamedReply(reply, { 'content-type': 'text/event-stream; charset=utf-8' });
    operations.streams.watch(caller, stream.over, () => stream.cut());
    void beat(stream);
    for (const topic of topics)
      void relay(topic, sources[topic], stream, (err) => log.error({ err, topic }, 'a live feed failed'));
  });
}

function sourcesFor(
  operations: Operations,
  snapshots: Snapshots,
  caller: Principal,
  query: z.output<typeof liveQuery>,
): Record<Topic, Source> {
  const overview = operations.stub(OverviewDefinition, caller);
  const shared =
    <Name extends Topic>(name: Name, read: () => Promise<Topics[Name]>, ...variant: unknown[]): Source =>
    (over) =>
      snapshots.follow<Topic>({ name, variant: JSON.stringify(variant), read }, over);
  // What names applications is shared only among one person's viewers, since handlers may go by who asks.
  const person = [caller.user, caller.groups, caller.role, caller.claimed];
  const search = searchOf(query);
  return {
    summary: shared('summary', () => overview.getSummary()),
    layout: (over) =>
      snapshots.follow(
        layoutSubject(() => overview.getLayout()),
        over,
      ),
    queues: shared('queues', () => operations.stub(ClusterDefinition, caller).listQueues()),
    history: shared('history', () => overview.getQueueHistory()),
    node: shared('node', () => overview.getNodeDetail({ node: query.node }), person, query.node),
    apps: shared('apps', () => overview.searchApplications(search), person, search),
    async *app(over) {
      const applicationId = applicationIdIn(query.app);
      yield* applicationFeed(operations.stub(ApplicationsDefinition, caller).watch({ applicationId }, over), over);
    },
  };
}

/** The whole is 2 MB at 5,000 nodes. */
export const layoutSubject = (read: () => Promise<Topics['layout']>): Subject<'layout'> => ({
  name: 'layout',
  variant: '',
  read,
  changes(before, after) {
    const tiles = changedTiles(before, after);
    return tiles && (tiles.length > 0 ? [eventOf('tiles', tiles)] : []);
  },
});

async function beat(stream: StreamedReply): Promise<void> {
  while (!stream.over.aborted) {
    await stream.send(eventOf('beat', { nowMs: Date.now() }));
    await pause(BEAT_MS, stream.over);
  }
}

async function relay(topic: Topic, source: Source, stream: StreamedReply, onBug: (error: unknown) => void) {
  while (!stream.over.aborted) {
    try {
      for await (const event of source(stream.over)) await stream.send(event);
      return;
    } catch (error) {
      if (!(error instanceof HeddleError)) onBug(error);
      const reason = reasonOf(error);
      await stream.send(eventOf('problem', { topic, error: reason }));
      if (!reason.retryable) return;
      await pause(RETRY_MS, stream.over);
    }
  }
}
