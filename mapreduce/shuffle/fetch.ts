// Brings one partition of every map's output to a reducer's disk. The decisions are in plan.ts.
import { setTimeout as pause } from 'node:timers/promises';
import type { Configuration } from '../../lib/config/configuration.ts';
import { shuffleKeys } from '../../lib/config/keys/shuffle.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { type MapOutputChunk, OutputsDefinition, ShuffleDefinition } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { type Fetch, FetchPlan } from './plan.ts';
import { type Segment, SegmentFile } from './segment-file.ts';

const TICK_MS = 100;
const REWATCH_MS = 250;

export interface FetchOptions {
  /** host:port, with commas between several. */
  resourceManager: string;
  token: string;
  configuration: Configuration;
  mapCount: number;
  /** Maps that have failed for good, and are not waited for. */
  skippedMaps?: readonly number[];
  partition: number;
  /** A path for a new file, in a folder that exists. */
  place(attemptId: string): string;
  /** Totals so far. It is called while nothing arrives too, since waiting for maps is no hang. */
  progress(totals: { maps: number; bytes: number; failures: number }): void;
  /** The whole list, each time that it changes. */
  unfetchable(attemptIds: string[]): void;
  log(line: string): void;
}

/**
 * Resolves to the segments that are not empty, in the order of their maps. It waits out nodes and the ResourceManager,
 * and rejects only if the local disk fails or the ResourceManager refuses it.
 */
export async function fetchPartition(options: FetchOptions): Promise<Segment[]> {
  const fetcher = new Fetcher(options);
  try {
    return await fetcher.run();
  } finally {
    fetcher.close();
  }
}

class Fetcher {
  private readonly plan: FetchPlan;
  private readonly resourceManager: RpcChannel;
  private readonly channels = new Map<string, RpcChannel>();
  private readonly calls = new Map<Fetch, AbortController>();
  private readonly closed = new AbortController();
  private readonly segments: Segment[] = [];
  private readonly lastComplaints = new Map<string, string>();
  private maps = 0;
  private bytes = 0;
  private failures = 0;
  private reported = '';
  private failure: { error: unknown } | undefined;
  private wake = () => {};

  constructor(private readonly options: FetchOptions) {
    const { configuration, mapCount, skippedMaps, resourceManager } = options;
    const limits = {
      parallelCopies: configuration.get(shuffleKeys.parallelCopies),
      stallMs: configuration.get(shuffleKeys.stallMs),
      patienceMs: configuration.get(shuffleKeys.patienceMs),
    };
    this.plan = new FetchPlan(mapCount, limits, skippedMaps);
    this.resourceManager = new RpcChannel('ResourceManager', resourceManager);
  }

  async run(): Promise<Segment[]> {
    const { plan } = this;
    if (!plan.isComplete) this.inBackground(this.watch());
    for (this.report(); !plan.isComplete; this.report()) {
      if (this.failure) throw this.failure.error;
      for (const fetch of plan.stalled(performance.now())) this.calls.get(fetch)?.abort();
      for (const fetch of plan.start(performance.now())) this.inBackground(this.call(fetch));
      await this.news();
    }
    const mapOf = ({ attemptId }: Segment) => parseTaskAttemptId(attemptId)?.task ?? 0;
    return this.segments.sort((a, b) => mapOf(a) - mapOf(b));
  }

  close(): void {
    this.closed.abort();
    for (const call of this.calls.values()) call.abort();
    for (const channel of [this.resourceManager, ...this.channels.values()]) channel.close();
  }

  private news(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, TICK_MS);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  private inBackground(work: Promise<void>): void {
    const fail = (error: unknown) => {
      this.failure ??= { error };
    };
    void work.catch(fail).then(() => this.wake());
  }

  private report(): void {
    const { plan, options, maps, bytes, failures } = this;
    const { unfetchable } = plan;
    if (unfetchable.join() !== this.reported) options.unfetchable(unfetchable);
    this.reported = unfetchable.join();
    options.progress({ maps, bytes, failures });
  }

  private async watch(): Promise<void> {
    const { signal } = this.closed;
    const { watchOutputs } = this.resourceManager.stub(OutputsDefinition, this.options.token);
    while (!signal.aborted) {
      try {
        for await (const update of watchOutputs({}, signal)) {
          this.plan.learn(update, performance.now());
          this.wake();
        }
      } catch (error) {
        if (!(error instanceof HeddleError && error.reason.retryable)) throw error;
        this.complain(this.resourceManager.address, error.message);
      }
      this.plan.loseResourceManager();
      await pause(REWATCH_MS, undefined, { signal });
    }
  }

  private async call(fetch: Fetch): Promise<void> {
    const { node, attemptIds } = fetch;
    const cancellation = new AbortController();
    this.calls.set(fetch, cancellation);
    try {
      const channel = this.channels.get(node.address) ?? new RpcChannel('NodeManager', node.address);
      this.channels.set(node.address, channel);
      const { fetchMapOutputs } = channel.stub(ShuffleDefinition, node.token);
      const { partition } = this.options;
      await this.receive(fetch, fetchMapOutputs({ attemptIds, partition }, cancellation.signal));
    } catch (error) {
      if (this.closed.signal.aborted) return;
      const isNodes = error instanceof HeddleError && !cancellation.signal.aborted;
      if (!isNodes && error !== cancellation.signal.reason) throw error;
      this.failures++;
      this.complain(node.name, (isNodes ? error : explain({ code: 'FETCH_BROKEN_OFF', node: node.name })).message);
    } finally {
      this.calls.delete(fetch);
      this.plan.end(fetch, performance.now());
    }
  }

  private async receive(fetch: Fetch, chunks: AsyncIterable<MapOutputChunk>): Promise<void> {
    const awaited = [...fetch.attemptIds];
    let file: SegmentFile | undefined;
    try {
      for await (const chunk of chunks) {
        if (chunk.attemptId !== awaited[0] || this.closed.signal.aborted) break;
        file ??= new SegmentFile(chunk.attemptId, this.options.place);
        file.append(chunk.data);
        this.plan.heard(fetch, performance.now());
        if (!chunk.end && !chunk.problem) continue;
        this.conclude(fetch, file, chunk);
        file = undefined;
        awaited.shift();
      }
    } finally {
      file?.discard();
    }
    if (awaited.length > 0) throw new HeddleError({ code: 'FETCH_BROKEN_OFF', node: fetch.node.name });
  }

  private conclude(fetch: Fetch, file: SegmentFile, { attemptId, end, problem }: MapOutputChunk): void {
    if (end && file.matches(end)) {
      const segment = file.keep();
      if (segment) this.segments.push(segment);
      this.maps++;
      this.bytes += end.bytes;
      this.plan.fetched(fetch, attemptId);
      return;
    }
    file.discard();
    this.failures++;
    const { message } = problem ?? explain({ code: 'MAP_OUTPUT_CORRUPT', attemptId, node: fetch.node.name });
    this.complain(attemptId, message);
    this.plan.spoiled(fetch, attemptId, performance.now());
  }

  /** Once, however often a retry fails in the same way. */
  private complain(subject: string, message: string): void {
    if (this.lastComplaints.get(subject) !== message) this.options.log(message);
    this.lastComplaints.set(subject, message);
  }
}
