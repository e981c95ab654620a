// A reducer's decisions: what to fetch next, and when to give up. It does no I/O, and is handed the time.
import { parseTaskAttemptId } from '../../lib/ids.ts';
import type { Output, OutputNode, OutputUpdate } from '../../lib/protocol/messages.ts';

const OUTPUTS_PER_CALL = 20;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;
/** One failure may be an accident, or a pause of the reducer's own. */
const LEAST_FAILURES = 2;
/** They must fit in a note. The rest take their place as those maps are fetched. */
export const MOST_UNFETCHABLE = 64;

export interface Limits {
  parallelCopies: number;
  stallMs: number;
  patienceMs: number;
}

/** One call to one node. */
export interface Fetch {
  node: OutputNode;
  attemptIds: string[];
}

interface Backoff {
  failures: number;
  retryAtMs: number;
}

interface Attempt extends Backoff {
  id: string;
  map: number;
  source: Source;
  knownSinceMs: number;
}

interface Source extends Backoff {
  node: OutputNode;
  failingSinceMs: number;
  /** Those of maps that are still lacking. */
  attempts: Set<Attempt>;
  isBusy: boolean;
}

interface Call {
  source: Source;
  awaited: Map<string, Attempt>;
  heardMs: number;
}

const isGone = ({ state }: OutputNode) => state === 'LOST' || state === 'SHUTDOWN' || state === 'DECOMMISSIONED';

function backOff(backoff: Backoff, nowMs: number): void {
  backoff.retryAtMs = nowMs + Math.min(FIRST_DELAY_MS * 2 ** backoff.failures++, LONGEST_DELAY_MS);
}

export class FetchPlan {
  /** The one that has waited longest for a call comes first. */
  private readonly sources = new Map<string, Source>();
  private readonly attemptsByMap = new Map<number, Attempt[]>();
  private readonly calls = new Map<Fetch, Call>();
  private readonly claimedMaps = new Set<number>();
  /** Those that the job does without count among them. */
  private readonly fetchedMaps: Set<number>;
  private readonly givenUp = new Set<Attempt>();
  /** Unset while the ResourceManager is away. */
  private informedSinceMs: number | undefined;

  constructor(
    private readonly mapCount: number,
    private readonly limits: Limits,
    skippedMaps: readonly number[] = [],
  ) {
    this.fetchedMaps = new Set(skippedMaps.filter((map) => map < mapCount));
  }

  get isComplete(): boolean {
    return this.fetchedMaps.size === this.mapCount;
  }

  /** They are still tried, until some attempt of their map has been fetched. */
  get unfetchable(): string[] {
    const ids: string[] = [];
    for (const { id } of this.givenUp) if (ids.push(id) === MOST_UNFETCHABLE) break;
    return ids;
  }

  /** Hearing the same again is harmless. */
  learn({ nodes, outputs }: OutputUpdate, nowMs: number): void {
    this.informedSinceMs ??= nowMs;
    for (const node of nodes) {
      const source = this.sources.get(node.name);
      if (source) Object.assign(source, { node, retryAtMs: 0 });
      else {
        const fresh = { failures: 0, retryAtMs: 0, failingSinceMs: 0, isBusy: false };
        this.sources.set(node.name, { node, attempts: new Set(), ...fresh });
      }
    }
    for (const output of outputs) this.add(output, nowMs);
  }

  /** Meanwhile no node is blamed for silence: one that restarts cannot check a token, or tell its new address. */
  loseResourceManager(): void {
    this.informedSinceMs = undefined;
  }

  /** The calls to make now. Each must be followed by `end`. */
  start(nowMs: number): Fetch[] {
    const started: Fetch[] = [];
    for (const source of [...this.sources.values()]) {
      if (this.calls.size >= this.limits.parallelCopies) break;
      if (source.isBusy || source.retryAtMs > nowMs) continue;
      const awaited = this.claim(source, nowMs);
      if (awaited.size === 0) continue;
      const fetch = { node: source.node, attemptIds: [...awaited.keys()] };
      source.isBusy = true;
      this.sources.delete(source.node.name);
      this.sources.set(source.node.name, source);
      this.calls.set(fetch, { source, awaited, heardMs: nowMs });
      started.push(fetch);
    }
    return started;
  }

  /** The calls to break off: silent for too long, or made to a node that has since moved or left. */
  stalled(nowMs: number): Fetch[] {
    const isStalled = ([{ node: called }, { source, heardMs }]: [Fetch, Call]) =>
      nowMs - heardMs >= this.limits.stallMs ||
      source.node.address !== called.address ||
      (isGone(source.node) && !isGone(called));
    return [...this.calls].filter(isStalled).map(([fetch]) => fetch);
  }

  heard(fetch: Fetch, nowMs: number): void {
    const call = this.calls.get(fetch);
    if (call) call.heardMs = nowMs;
  }

  fetched(fetch: Fetch, attemptId: string): void {
    const attempt = this.settle(fetch, attemptId);
    if (!attempt) return;
    this.fetchedMaps.add(attempt.map);
    for (const each of this.attemptsByMap.get(attempt.map) ?? []) {
      each.source.attempts.delete(each);
      this.givenUp.delete(each);
    }
    this.attemptsByMap.delete(attempt.map);
  }

  /** The node answered, but this output is missing or damaged. Waiting would not mend it. */
  spoiled(fetch: Fetch, attemptId: string, nowMs: number): void {
    const attempt = this.settle(fetch, attemptId);
    if (!attempt) return;
    backOff(attempt, nowMs);
    if (attempt.failures >= LEAST_FAILURES) this.givenUp.add(attempt);
  }

  /** If any of its outputs is unsettled, the node has failed. */
  end(fetch: Fetch, nowMs: number): void {
    const call = this.calls.get(fetch);
    if (!call) return;
    const { source, awaited, heardMs } = call;
    this.calls.delete(fetch);
    source.isBusy = false;
    if (awaited.size === 0) return;
    for (const { map } of awaited.values()) this.claimedMaps.delete(map);
    if (source.failures === 0) source.failingSinceMs = heardMs;
    backOff(source, nowMs);
    if (this.informedSinceMs === undefined || source.failures < LEAST_FAILURES) return;
    const sinceMs = Math.max(source.failingSinceMs, this.informedSinceMs);
    for (const attempt of source.attempts) {
      if (nowMs - Math.max(sinceMs, attempt.knownSinceMs) >= this.limits.patienceMs) this.givenUp.add(attempt);
    }
  }

  private add({ tag, node }: Output, nowMs: number): void {
    const parts = parseTaskAttemptId(tag);
    const source = this.sources.get(node);
    if (!source || parts?.type !== 'm' || parts.task >= this.mapCount || this.fetchedMaps.has(parts.task)) return;
    const known = this.attemptsByMap.get(parts.task) ?? [];
    if (known.some((each) => each.id === tag && each.source === source)) return;
    const attempt = { id: tag, map: parts.task, source, knownSinceMs: nowMs, failures: 0, retryAtMs: 0 };
    this.attemptsByMap.set(attempt.map, [...known, attempt]);
    source.attempts.add(attempt);
  }

  private claim(source: Source, nowMs: number): Map<string, Attempt> {
    const claimed = new Map<string, Attempt>();
    for (const attempt of source.attempts) {
      if (attempt.retryAtMs > nowMs || this.claimedMaps.has(attempt.map) || this.hasBetter(attempt)) continue;
      this.claimedMaps.add(attempt.map);
      if (claimed.set(attempt.id, attempt).size === OUTPUTS_PER_CALL) break;
    }
    return claimed;
  }

  /** A doubtful attempt must not keep its map claimed, perhaps for a whole stall, while a sound one waits. */
  private hasBetter(attempt: Attempt): boolean {
    const isSound = ({ failures, source }: Attempt) => failures + source.failures === 0 && !isGone(source.node);
    return !isSound(attempt) && (this.attemptsByMap.get(attempt.map) ?? []).some(isSound);
  }

  private settle(fetch: Fetch, attemptId: string): Attempt | undefined {
    const call = this.calls.get(fetch);
    const attempt = call?.awaited.get(attemptId);
    if (!call || !attempt) return undefined;
    call.awaited.delete(attemptId);
    call.source.failures = 0;
    this.claimedMaps.delete(attempt.map);
    return attempt;
  }
}
