// The runtime as front ends use it: with promises, and with history read from the store where memory no longer has it.

import { formatContainerId, parseContainerId } from '../../../lib/ids.ts';
import { MOST_EVENTS } from '../../../lib/protocol/limits.ts';
import type { ApplicationUpdate, ContainerReport, JobEvent, OutputUpdate } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { batchesOf, inSlices } from '../../../lib/system/slices.ts';
import { findApplication } from '../core/applications/submit.ts';
import { applicationReport } from '../core/reports/applications.ts';
import { OutputCursor } from '../core/reports/outputs.ts';
import { isFinished, type State } from '../core/state.ts';
import type { Runtime } from '../runtime.ts';
import { records } from '../store/records.ts';
import { type History, historyOf } from '../store/snapshot.ts';
import { read, type Store } from '../store/store.ts';
import { Listings } from './listings.ts';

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

/** Each id is parsed once, since there may be 200,000. */
async function oldestFirst(containers: readonly ContainerReport[]): Promise<ContainerReport[]> {
  const aged: { attempt: number; epoch: number; sequence: number; container: ContainerReport }[] = [];
  await inSlices(batchesOf(containers, ITEMS_PER_UPDATE), (batch) => {
    for (const container of batch) {
      const { attempt, epoch, sequence } = parseContainerId(container.id);
      aged.push({ attempt, epoch, sequence, container });
    }
  });
  aged.sort((a, b) => a.attempt - b.attempt || a.epoch - b.epoch || a.sequence - b.sequence);
  return aged.map(({ container }) => container);
}

export class Queries {
  readonly listings = new Listings((input) => this.call(input));
  private readonly waiting = new Set<(error: Error) => void>();
  private closed: Error | undefined;

  constructor(
    readonly runtime: Runtime,
    private readonly store: Store,
  ) {}

  /** Runs `input` on the core, and resolves once what it saw and did is durable. */
  async call<Result>(input: (state: State) => Result): Promise<Result> {
    if (this.closed) throw this.closed;
    const result = this.runtime.run(input);
    await new Promise<void>((resolve, reject) => {
      this.waiting.add(reject);
      this.runtime.whenDurable(() => {
        this.waiting.delete(reject);
        resolve();
      });
    });
    return result;
  }

  /** Fails the calls that wait, which would otherwise hold on to the stopped core for good. */
  close(): void {
    this.closed = new HeddleError({ code: 'LEADERSHIP_LOST', detail: 'its term is over' });
    for (const reject of this.waiting) reject(this.closed);
  }

  async history(applicationId: string): Promise<History> {
    const { id, inMemory } = await this.call((state) => {
      const application = findApplication(state, applicationId);
      const { record, finished, live, events } = application;
      const containers = [...finished.values(), ...[...live].map(({ report }) => report)];
      return {
        id: record.id,
        inMemory: state.retired.has(application) ? undefined : { containers, events: [...events.values()] },
      };
    });
    const { containers, events } = inMemory ?? (await read(this.store, historyOf(id)));
    return { containers: await oldestFirst(containers), events };
  }

  async container(containerId: string): Promise<ContainerReport> {
    const parts = parseContainerId(containerId);
    const id = formatContainerId(parts);
    const live = await this.call((state) => state.containers.get(id)?.report);
    const report = live ?? (await read(this.store, records.containers.under(parts.applicationId, id)))[0];
    if (!report) throw new HeddleError({ code: 'UNKNOWN_CONTAINER', containerId });
    return report;
  }

  /** A slow reader gets each container's latest state, so it costs no more memory than the history does. */
  async *updates(applicationId: string, cancelled: AbortSignal): AsyncIterable<ApplicationUpdate> {
    const { state } = this.runtime;
    const application = findApplication(state, applicationId);
    const containers = new Map<string, ContainerReport>();
    let events: JobEvent[] = [];
    let changed = false;
    let wake = () => {};
    let stopGathering = () => {};
    const stopWatching = this.runtime.watch(application.record.id, ({ container, event }) => {
      if (container) containers.set(container.id, container);
      if (event && events.push(event) > 2 * MOST_EVENTS) events = events.slice(-MOST_EVENTS);
      changed = true;
      wake();
      if (isFinished(application)) stopGathering();
    });
    const refresher = setInterval(
      () => wake(),
      Math.max(REASON_REFRESH_MS, REASON_REFRESH_MS_PER_NODE * state.nodes.size),
    );
    try {
      let past: History | undefined = await this.history(applicationId);
      let lastReasons = '';
      for (let round = 1; !cancelled.aborted; round++) {
        const hadNews = changed || past !== undefined;
        changed = false;
        const [report, isOver] = await this.call(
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
        if (!changed)
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
      }
    } finally {
      clearInterval(refresher);
      stopWatching();
    }
  }

  /** The first update comes at once, even if it is empty, so that the reader knows that it is heard. */
  async *outputs(applicationId: string, cancelled: AbortSignal): AsyncIterable<OutputUpdate> {
    const { state } = this.runtime;
    const cursor = new OutputCursor(state, findApplication(state, applicationId));
    let wake = () => {};
    const stopWatching = this.runtime.watch(applicationId, ({ container }) => container?.exitStatus === 0 && wake());
    const refresher = setInterval(() => wake(), NODE_REFRESH_MS);
    try {
      for (let isFirst = true; !cancelled.aborted; isFirst = false) {
        const update = await this.call(() => cursor.next());
        if (isFirst || update.nodes.length + update.outputs.length > 0) yield update;
        if (cursor.isBehind) continue;
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    } finally {
      clearInterval(refresher);
      stopWatching();
    }
  }
}

function* inChunks({ application, containers, events }: ApplicationUpdate): Iterable<ApplicationUpdate> {
  for (let from = 0; from === 0 || from < Math.max(containers.length, events.length); from += ITEMS_PER_UPDATE) {
    const to = from + ITEMS_PER_UPDATE;
    yield { application, containers: containers.slice(from, to), events: events.slice(from, to) };
  }
}
