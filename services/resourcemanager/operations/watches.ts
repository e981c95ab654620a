// The replies that go on for as long as an application does.

import { MOST_EVENTS } from '../../../lib/protocol/limits.ts';
import type { ApplicationUpdate, ContainerReport, JobEvent, OutputUpdate } from '../../../lib/protocol/messages.ts';
import { findApplication } from '../core/applications/find.ts';
import { applicationReport } from '../core/reports/applications.ts';
import { OutputCursor } from '../core/reports/outputs.ts';
import { isFinished } from '../core/state.ts';
import type { History } from '../store/snapshot.ts';
import type { Calls } from './calls.ts';
import { findHistory } from './history.ts';

export const ITEMS_PER_UPDATE = 200;
// Past the first few updates, changes gather for a moment, since each update carries a whole report.
const PROMPT_UPDATES = 10;
const GATHER_MS = 50;
// A reason can change with nothing happening to the application itself.
const REASON_REFRESH_MS = 500;
// Finding one may take a look at every node.
const REASON_REFRESH_MS_PER_NODE = 0.5;
// No event announces a node's change to an application's watchers.
const NODE_REFRESH_MS = 500;

/** Wakes a watch when it has news, and now and then for what nothing announces. */
class Alarm {
  private wake = () => {};
  private readonly timer: NodeJS.Timeout;

  constructor(periodMs: number) {
    this.timer = setInterval(() => this.ring(), periodMs);
  }

  ring(): void {
    this.wake();
  }

  nextRing(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  stop(): void {
    clearInterval(this.timer);
  }
}

/** A slow reader gets each container's latest state, so it costs no more memory than the history does. */
export async function* watchApplication(
  calls: Calls,
  applicationId: string,
  cancelled: AbortSignal,
): AsyncIterable<ApplicationUpdate> {
  const { state } = calls.runtime;
  const application = findApplication(state, applicationId);
  const containers = new Map<string, ContainerReport>();
  let events: JobEvent[] = [];
  let changed = false;
  const alarm = new Alarm(Math.max(REASON_REFRESH_MS, REASON_REFRESH_MS_PER_NODE * state.nodes.size));
  let stopGathering = () => {};
  const stopWatching = calls.runtime.watch(application.record.id, ({ container, event }) => {
    if (container) containers.set(container.id, container);
    if (event && events.push(event) > 2 * MOST_EVENTS) events = events.slice(-MOST_EVENTS);
    changed = true;
    alarm.ring();
    if (isFinished(application)) stopGathering();
  });
  try {
    let past: History | undefined = await findHistory(calls, applicationId);
    let lastReasons = '';
    for (let round = 1; !cancelled.aborted; round++) {
      const hadNews = changed || past !== undefined;
      changed = false;
      const [report, isOver] = await calls.patiently(
        () => [applicationReport(state, application), state.retired.has(application)] as const,
      );
      const news = {
        containers: [...(past?.containers ?? []), ...containers.values()],
        events: [...(past?.events ?? []), ...events],
      };
      [past, events] = [undefined, []];
      containers.clear();
      const hasItems = news.containers.length + news.events.length > 0;
      if (hadNews || hasItems || isOver || report.diagnostics !== lastReasons)
        yield* inChunks({ application: report, ...news });
      if (isOver) return;
      lastReasons = report.diagnostics;
      if (round >= PROMPT_UPDATES && !isFinished(application))
        await new Promise<void>((resolve) => {
          stopGathering = resolve;
          setTimeout(resolve, GATHER_MS).unref();
        });
      if (!changed) await alarm.nextRing();
    }
  } finally {
    alarm.stop();
    stopWatching();
  }
}

/** The first update comes at once, even if it is empty, so that the reader knows that it is heard. */
export async function* watchOutputs(
  calls: Calls,
  applicationId: string,
  cancelled: AbortSignal,
): AsyncIterable<OutputUpdate> {
  const { state } = calls.runtime;
  const cursor = new OutputCursor(state, findApplication(state, applicationId));
  const alarm = new Alarm(NODE_REFRESH_MS);
  const stopWatching = calls.runtime.watch(
    applicationId,
    ({ container }) => container?.exitStatus === 0 && alarm.ring(),
  );
  try {
    for (let isFirst = true; !cancelled.aborted; isFirst = false) {
      const update = await calls.patiently(() => cursor.next());
      if (isFirst || update.nodes.length + update.outputs.length > 0) yield update;
      if (cursor.isBehind) continue;
      await alarm.nextRing();
    }
  } finally {
    alarm.stop();
    stopWatching();
  }
}

function* inChunks({ application, containers, events }: ApplicationUpdate): Iterable<ApplicationUpdate> {
  for (let from = 0; from === 0 || from < Math.max(containers.length, events.length); from += ITEMS_PER_UPDATE) {
    const to = from + ITEMS_PER_UPDATE;
    yield { application, containers: containers.slice(from, to), events: events.slice(from, to) };
  }
}
