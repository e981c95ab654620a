// One application's news, as events. Unlike a snapshot it adds up, so each viewer has a feed of its own.
import type { ContainerBrief } from '../../../../lib/dashboard/api.ts';
import type { ApplicationUpdate, ContainerReport } from '../../../../lib/protocol/messages.ts';
import { Slice } from '../../../../lib/system/slices.ts';
import { ITEMS_PER_UPDATE } from '../../operations/watches.ts';
import { eventOf, pause, SHORTEST_PERIOD_MS } from './snapshots.ts';

const REST_MS_PER_CONTAINER = 4;
const LONGEST_PERIOD_MS = 2000;

function briefOf(container: ContainerReport): ContainerBrief {
  const { id, node, isAppMaster, tag, state, exitStatus, diagnostics, grantedMs, startedMs, finishedMs } = container;
  return { id, node, isAppMaster, tag, state, exitStatus, diagnostics, grantedMs, startedMs, finishedMs };
}

/** A container's changes merge while this rests, so it rests longer the more there were. */
export async function* applicationFeed(
  updates: AsyncIterable<ApplicationUpdate>,
  over: AbortSignal,
  rest = pause,
): AsyncIterable<Buffer> {
  let [sent, slice] = [0, new Slice()];
  for await (const { application, containers, events } of updates) {
    yield eventOf('app', { application, containers: containers.map(briefOf), events });
    sent += containers.length;
    // A full update is part of a backlog, which goes on at once.
    if (Math.max(containers.length, events.length) < ITEMS_PER_UPDATE) {
      await rest(Math.min(Math.max(REST_MS_PER_CONTAINER * sent, SHORTEST_PERIOD_MS), LONGEST_PERIOD_MS), over);
      [sent, slice] = [0, new Slice()];
    } else if (slice.isOver) await slice.next();
  }
}
