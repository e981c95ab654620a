// Snapshots that are taken only while someone watches, once for all who watch, and less often the more they cost.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveEvents } from '../../../../lib/dashboard/api.ts';

export const SHORTEST_PERIOD_MS = 400;
/** Of the ResourceManager's time, for all snapshots together. */
const TIME_SHARE = 0.012;
/** A first snapshot is taken to cost no more, since its code may still have to be compiled. */
const FIRST_COST_MS = 10;

export const eventOf = <Name extends keyof LiveEvents>(name: Name, data: LiveEvents[Name]): Buffer =>
  Buffer.from(`event: ${name}\ndata: ${JSON.stringify(data)}\n\n`);

export const pause = (delayMs: number, signal: AbortSignal): Promise<void> =>
  sleep(delayMs, undefined, { signal }).catch(() => {});

export interface Subject<Name extends keyof LiveEvents> {
  name: Name;
  /** Viewers with the same name and variant get the same bytes, so it holds all that the answer depends on. */
  variant: string;
  /** Its cost is taken to be the time until it returns its promise, which is when a handler does its work. */
  read(): Promise<LiveEvents[Name]>;
  /** The events that bring a viewer from one reading to the next. Undefined if only the whole will do. */
  changes?(before: LiveEvents[Name], after: LiveEvents[Name]): Buffer[] | undefined;
}

/** It keeps its number while nothing changes. */
interface Snapshot<Data> {
  number: number;
  data: Data;
  /** Where there are changes, it is written only for a viewer who is new or has fallen behind. */
  whole?: Buffer;
  /** From the number before. */
  changes?: Buffer[];
}

function successorOf<Name extends keyof LiveEvents>(
  last: Snapshot<LiveEvents[Name]> | undefined,
  data: LiveEvents[Name],
  subject: Subject<Name>,
): Snapshot<LiveEvents[Name]> {
  const number = (last?.number ?? 0) + 1;
  const changes = last && subject.changes?.(last.data, data);
  if (changes) return changes.length > 0 ? { number, data, changes } : last;
  const whole = eventOf(subject.name, data);
  return last?.whole?.equals(whole) ? last : { number, data, whole };
}

interface Feed<Data> {
  viewers: number;
  dueMs: number;
  lastCostMs: number;
  /** The square root of its usual cost. Sharing time by this keeps the mean age of snapshots least. */
  weight: number;
  latest?: Promise<Snapshot<Data>>;
  last?: Snapshot<Data>;
}

export class Snapshots {
  private readonly feeds = new Map<string, Feed<unknown>>();

  /** Yields at once, and then on each change. A slow viewer skips what it missed. */
  async *follow<Name extends keyof LiveEvents>(subject: Subject<Name>, over: AbortSignal): AsyncIterable<Buffer> {
    const key = `${subject.name} ${subject.variant}`;
    const fresh = { viewers: 0, dueMs: 0, lastCostMs: FIRST_COST_MS, weight: 0 };
    const feed = (this.feeds.get(key) ?? fresh) as Feed<LiveEvents[Name]>;
    this.feeds.set(key, feed);
    feed.viewers++;
    try {
      for (let sent = 0; !over.aborted; ) {
        if (performance.now() >= feed.dueMs) feed.latest = this.take(feed, subject);
        const snapshot = await feed.latest;
        if (snapshot?.changes && snapshot.number === sent + 1) yield* snapshot.changes;
        else if (snapshot && snapshot.number !== sent) {
          snapshot.whole ??= eventOf(subject.name, snapshot.data);
          yield snapshot.whole;
        }
        sent = snapshot?.number ?? sent;
        await pause(Math.min(Math.max(feed.dueMs - performance.now(), 1), SHORTEST_PERIOD_MS), over);
      }
    } finally {
      if (--feed.viewers === 0) this.feeds.delete(key);
    }
  }

  private async take<Name extends keyof LiveEvents>(feed: Feed<LiveEvents[Name]>, subject: Subject<Name>) {
    feed.dueMs = Number.POSITIVE_INFINITY;
    let costMs = 0;
    const timed = <Result>(work: () => Result): Result => {
      const startMs = performance.now();
      const result = work();
      costMs += performance.now() - startMs;
      return result;
    };
    try {
      const data = await timed(subject.read);
      feed.last = timed(() => successorOf(feed.last, data, subject));
      return feed.last;
    } finally {
      // One slow turn is more likely a garbage collection than the work itself.
      feed.weight = Math.sqrt(Math.min(costMs, feed.lastCostMs));
      feed.lastCostMs = costMs;
      const weights = [...this.feeds.values()].reduce((sum, { weight }) => sum + weight, 0);
      feed.dueMs = performance.now() + Math.max(SHORTEST_PERIOD_MS, (feed.weight * weights) / TIME_SHARE);
    }
  }
}
