// The tab's one stream from the ResourceManager, which follows what the open view shows.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { BEAT_MS, type LiveEvents, type Topic, type Topics, withTiles } from '../../lib/dashboard/api.ts';
import type { ClusterSummary, Reason } from '../../lib/protocol/messages.ts';
import { chunksOf, messageOf, pause, Refused, request, token } from './api.ts';
import { Cell, useCell } from './cell.ts';
import { identify, identity } from './session.ts';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
/** After a drawing the page rests this many times as long, so that a flood of changes leaves it responsive. */
const REST_FACTOR = 3;

/** Every view follows it, since the frame and the queues' colours come from it. */
export const summary = new Cell<ClusterSummary | undefined>(undefined);

/** Set while the stream is broken. */
export const outage = new Cell<{ sinceMs: number; why: string } | undefined>(undefined);

/** A browser allows six connections to a host, so a tab that nobody sees holds none. */
export const isVisible = new Cell(!document.hidden);
document.addEventListener('visibilitychange', () => isVisible.set(!document.hidden));

let clockOffsetMs = 0;

/** The ResourceManager's time, which stands still while it cannot be reached. */
const clusterNow = (): number => (outage.value?.sinceMs ?? Date.now()) + clockOffsetMs;

/** Redraws every second while `isTicking`. */
export function useNow(isTicking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return clusterNow();
}

type LiveEvent = { [Name in keyof LiveEvents]: { name: Name; data: LiveEvents[Name] } }[keyof LiveEvents];

async function readStream(query: string, signal: AbortSignal, take: (event: LiveEvent) => void): Promise<void> {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), 2 * BEAT_MS);
  let watchdog = watch();
  const either = AbortSignal.any([signal, silence.signal]);
  try {
    // Who the reader is may have changed with the token, or with a restart of the cluster. Both are asked at once.
    const opening = request(`/live?${query}`, { signal: either });
    opening.catch(() => {});
    await identify(either);
    if (typeof identity.value !== 'object') return;
    const decoder = new TextDecoder();
    let name = '';
    let unfinished = '';
    for await (const chunk of chunksOf(await opening)) {
      clearTimeout(watchdog);
      watchdog = watch();
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        if (line.startsWith('event: ')) name = line.slice('event: '.length);
        if (line.startsWith('data: ')) take({ name, data: JSON.parse(line.slice('data: '.length)) } as LiveEvent);
      }
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}

/** Goes on until `signal` aborts, or resolves with why the query itself is wrong, which no retry can mend. */
async function follow(
  query: string,
  signal: AbortSignal,
  take: (event: LiveEvent) => void,
): Promise<Refused | undefined> {
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    try {
      await readStream(query, signal, (event) => {
        retryMs = FIRST_RETRY_MS;
        if (outage.value) outage.set(undefined);
        if (event.name === 'beat') clockOffsetMs = event.data.nowMs - Date.now();
        else if (event.name === 'summary') summary.set(event.data);
        else take(event);
      });
      if (identity.value === 'nobody') outage.set(undefined);
    } catch (error) {
      if (error instanceof Refused && error.status === 400) {
        outage.set(undefined);
        return error;
      }
      if (!signal.aborted) outage.set({ sinceMs: outage.value?.sinceMs ?? Date.now(), why: messageOf(error) });
    }
    await pause(retryMs, signal);
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
  }
  return undefined;
}

export interface Live extends Partial<Topics> {
  problem?: { topic: Topic; error: Pick<Reason, 'message'> };
}

/**
 * The latest of each topic. When `parameters` change, the old values stay until new ones come, so that nothing
 * flickers. `onUpdate` sees every `app` event, even those that are replaced before the next drawing.
 */
export function useLive(
  topics: readonly Topic[],
  parameters: Record<string, string> = {},
  onUpdate?: (update: Topics['app']) => void,
): Live {
  const [live, setLive] = useState<Live>({});
  const bearer = useCell(token);
  const isSeen = useCell(isVisible);
  const listener = useRef(onUpdate);
  const given = Object.entries(parameters).filter(([, value]) => value !== '');
  const query = String(new URLSearchParams([['watch', ['summary', ...topics].join(',')], ...given]));

  const [pace] = useState(() => ({ latest: live, isDue: false, startedMs: 0, restsUntilMs: 0 }));

  useLayoutEffect(() => {
    const nowMs = performance.now();
    if (pace.startedMs > 0) pace.restsUntilMs = nowMs + Math.min(1000, REST_FACTOR * (nowMs - pace.startedMs));
  }, [live]);

  function take({ name, data }: LiveEvent): void {
    if (name === 'app') listener.current?.(data);
    const { problem, layout } = pace.latest;
    if (name !== 'tiles') draw({ problem: problem?.topic === name ? undefined : problem, [name]: data });
    else if (layout) draw({ layout: withTiles(layout, data) });
  }

  function draw(changes: Live): void {
    pace.latest = { ...pace.latest, ...changes };
    if (pace.isDue) return;
    pace.isDue = true;
    setTimeout(() => {
      pace.isDue = false;
      pace.startedMs = performance.now();
      setLive(pace.latest);
    }, pace.restsUntilMs - performance.now());
  }

  useEffect(() => {
    const leaving = new AbortController();
    const [topic = 'summary'] = topics;
    if (isSeen) void follow(query, leaving.signal, take).then((error) => error && draw({ problem: { topic, error } }));
    return () => leaving.abort();
  }, [query, bearer, isSeen]);
  return live;
}
