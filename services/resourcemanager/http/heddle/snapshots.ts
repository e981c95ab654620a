// Snapshots that are taken only while someone watches, once for all who watch, and less often the more they cost.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveEvents } from '../../../../lib/dashboard/api.ts';

export const SHORTEST_PERIOD_MS = 400;
/** Of the ResourceManager's time, for all snapshots together. */
const TIME_SHARE = 0.03;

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
}

interface Feed {
  viewers: number;
  dueMs: number;
  lastCostMs: number;
  /** The square root of its usual cost. Sharing time by this keeps the mean age of snapshots least. */
  weight: number;
  latest?: Promise<Buffer>;
  /** The last that was taken. It keeps its identity while nothing changes. */
  event?: Buffer;
}

export class Snapshots {
  private readonly feeds = new Map<string, Feed>();

  /** Yields at once, and then on each change. A slow viewer skips what it missed. */
  async *follow<Name extends keyof LiveEvents>(subject: Subject<Name>, over: AbortSignal): AsyncIterable<Buffer> {
    const key = `${subject.name} ${subject.variant}`;
    const feed = this.feeds.get(key) ?? { viewers: 0, dueMs: 0, lastCostMs: Number.POSITIVE_INFINITY, weight: 0 };
    this.feeds.set(key, feed);
    feed.viewers++;
    try {
      for (let sent: Buffer | undefined; !over.aborted; ) {
        if (performance.now() >= feed.dueMs) feed.latest = this.take(feed, subject);
        const event = await feed.latest;
        if (event && event !== sent) yield event;
        sent = event;
        await pause(Math.min(Math.max(feed.dueMs - performance.now(), 1), SHORTEST_PERIOD_MS), over);
      }
    } finally {
      if (--feed.viewers === 0) this.feeds.delete(key);
    }
  }

  private async take<Name extends keyof LiveEvents>(feed: Feed, { name, read }: Subject<Name>): Promise<Buffer> {
    feed.dueMs = Number.POSITIVE_INFINITY;
    let costMs = 0;
    const timed = <Result>(work: () => Result): Result => {
      const startMs = performance.now();
      const result = work();
      costMs += performance.now() - startMs;
      return result;
    };
    try {
      const data = await timed(read);
      return timed(() => {
        const event = eventOf(name, data);
        if (!feed.event?.equals(event)) feed.event = event;
        return feed.event;
      });
    } finally {
      // One slow turn is more likely a garbage collection than the work itself.
      feed.weight = Math.sqrt(Math.min(costMs, feed.lastCostMs));
      feed.lastCostMs = costMs;
      const weights = [...this.feeds.values()].reduce((sum, { weight }) => sum + weight, 0);
      feed.dueMs = performance.now() + Math.max(SHORTEST_PERIOD_MS, (feed.weight * weights) / TIME_SHARE);
    }
  }
}
