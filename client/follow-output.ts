// Copies tasks' stdout and stderr as they are written, each byte once, across restarts of any daemon.
import pLimit from 'p-limit';
import { toBuffer } from '../lib/protocol/codec.ts';
import type { ContainerReport, Reason } from '../lib/protocol/messages.ts';
import { explain, reasonOf } from '../lib/reasons/reasons.ts';
import { type HeddleClient, type Patience, patiently } from './client.ts';

export type OutputFile = 'stdout' | 'stderr';

export interface OutputSink<File extends string = OutputFile> {
  /** No more is read from this container until the promise settles. */
  output(container: ContainerReport, file: File, data: Buffer): Promise<void>;
  /** `loss` says why the end of its output may be missing. */
  outputEnded(container: ContainerReport, loss: Reason | undefined): Promise<void>;
}

export const OUTPUT_LIMITS = {
  /** A task that ends sooner costs one call, or none if it printed nothing. */
  followAfterMs: 100,
  /** Once this many in a row have printed nothing, the next likely will not, and are left alone for `pollMs`. */
  silentInARow: 4,
  /** Open streams. Further running tasks are read every `pollMs` until one is free. */
  mostFollowed: 256,
  mostReads: 32,
  pollMs: 1000,
  /** How long a node may send nothing of a task that has ended, which allows for the node's restart. */
  nodePatienceMs: 15_000,
};

const FILES: OutputFile[] = ['stdout', 'stderr'];

class Source {
  /** The application is over, though no end was reported for this container. */
  orphaned = false;
  reading: AbortController | undefined;
  wake = () => {};

  constructor(
    public container: ContainerReport,
    readonly offsets: Map<string, number>,
  ) {}

  get ended(): boolean {
    return this.container.state === 'COMPLETE' || this.orphaned;
  }

  get isWhole(): boolean {
    const { state, outputBytes, startedMs } = this.container;
    const size = startedMs === 0 ? 0 : (outputBytes ?? Number.POSITIVE_INFINITY);
    return state === 'COMPLETE' && FILES.reduce((sum, file) => sum + (this.offsets.get(file) ?? 0), 0) >= size;
  }

  /** Only the node knows the size, so it is missing from an ending that the ResourceManager had to declare. */
  get nodeIsLost(): boolean {
    return this.container.state === 'COMPLETE' && this.container.outputBytes === undefined;
  }

  /** Cut short when the container ends. */
  pause(delayMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, delayMs);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

const silenceOf = ({ container }: Source): Reason => explain({ code: 'NODE_SILENT', node: container.node });

export class OutputFollower<File extends string = OutputFile> {
  private readonly sources = new Map<string, Source>();
  private readonly copied = new Set<string>();
  private readonly copies = new Map<string, Promise<void>>();
  /** By node. */
  private readonly failingSinceMs = new Map<string, number>();
  private readonly inTurn;
  private followed = 0;
  private silentInARow = 0;
  private closed = false;

  constructor(
    private readonly client: HeddleClient,
    private readonly sink: OutputSink<File>,
    private readonly patience: Patience,
    private readonly limits = OUTPUT_LIMITS,
    /** None means every file. */
    private readonly files = FILES as File[],
  ) {
    this.inTurn = pLimit(limits.mostReads);
  }

  update(container: ContainerReport): void {
    if (!container.isAppMaster) this.include(container);
  }

  /** As `update`, but of any container. `offsets` say where to start in its files. */
  include(container: ContainerReport, offsets: Record<string, number> = {}): void {
    if (container.state === 'NEW' || this.copied.has(container.id)) return;
    const known = this.sources.get(container.id);
    if (known?.ended || known?.container.state === container.state) return;
    if (container.outputBytes !== undefined) this.failingSinceMs.delete(container.node);
    if (container.state === 'COMPLETE') this.silentInARow = container.outputBytes === 0 ? this.silentInARow + 1 : 0;
    if (!known) this.begin(new Source(container, new Map(Object.entries(offsets))));
    else {
      known.container = container;
      this.noticeEnd(known);
    }
  }

  /** Resolves once the output of a container that has ended has been handed over, and at once for any other. */
  async restOf(containerId: string): Promise<void> {
    if (this.sources.get(containerId)?.ended) await this.copies.get(containerId);
  }

  /** Call once no more updates will come. Resolves when all that can be copied has been. */
  async drain(): Promise<void> {
    for (const source of this.sources.values()) {
      if (source.ended) continue;
      source.orphaned = true;
      this.noticeEnd(source);
    }
    await Promise.all(this.copies.values());
  }

  close(): void {
    this.closed = true;
    for (const source of this.sources.values()) {
      source.reading?.abort();
      source.wake();
    }
  }

  private begin(source: Source): void {
    const { id } = source.container;
    this.sources.set(id, source);
    const copy = this.copy(source).then(async (loss) => {
      await this.sink.outputEnded(source.container, loss);
      this.copied.add(id);
      this.sources.delete(id);
      this.copies.delete(id);
    });
    this.copies.set(id, copy);
  }

  /** What is left is fetched by a plain read, since a stream that follows might never end. */
  private noticeEnd(source: Source): void {
    source.reading?.abort();
    source.wake();
  }

  private async copy(source: Source): Promise<Reason | undefined> {
    const { followAfterMs, silentInARow, pollMs } = this.limits;
    if (!source.ended) await source.pause(this.silentInARow < silentInARow ? followAfterMs : pollMs);
    while (!source.ended && !this.closed) {
      // Whatever goes wrong while it runs, its output is still there to be read later.
      await this.readRunning(source).catch(() => {});
      if (!source.ended && !this.closed) await source.pause(this.limits.pollMs);
    }
    // The node reports the size of stdout and stderr only.
    return (this.files === FILES && source.isWhole) || this.closed ? undefined : this.copyRest(source);
  }

  private async readRunning(source: Source): Promise<void> {
    if (this.followed >= this.limits.mostFollowed) {
      return this.inTurn(() => (source.ended ? undefined : this.read(source, false)));
    }
    this.followed++;
    await this.read(source, true).finally(() => this.followed--);
  }

  private async copyRest(source: Source): Promise<Reason | undefined> {
    if (source.nodeIsLost) return silenceOf(source);
    for (;;) {
      const failure = await this.inTurn(() => this.readEnded(source));
      if (!failure?.retryable || this.hasGivenUpOn(source)) return failure;
      await source.pause(this.limits.pollMs / 4);
    }
  }

  /**
   * Patience is spent by node, so that a dead one costs the same however many tasks it ran. It starts afresh after
   * an outage of the ResourceManager, through which the reads go.
   */
  private async readEnded(source: Source): Promise<Reason | undefined> {
    if (this.hasGivenUpOn(source)) return silenceOf(source);
    const { node } = source.container;
    try {
      await patiently(() => this.read(source, false), {
        ...this.patience,
        onOutage: () => this.failingSinceMs.clear(),
      });
      return undefined;
    } catch (error) {
      if (this.closed) return undefined;
      const timedOut = source.reading?.signal.aborted;
      const reason = timedOut ? silenceOf(source) : reasonOf(error);
      if (timedOut && (await this.wasResourceManagerSilent())) return reason;
      const sinceMs = performance.now() - (timedOut ? this.limits.nodePatienceMs : 0);
      if (reason.retryable && (timedOut || !this.failingSinceMs.has(node))) this.failingSinceMs.set(node, sinceMs);
      return reason;
    }
  }

  /** Waits until it answers. A paused one keeps its connections, so its silence looks like a node's. */
  private async wasResourceManagerSilent(): Promise<boolean> {
    const askedMs = performance.now();
    const wasSilent = await patiently(() => this.client.cluster.getCluster(), this.patience).then(
      () => performance.now() - askedMs > this.limits.pollMs,
      () => false,
    );
    if (wasSilent) this.failingSinceMs.clear();
    return wasSilent;
  }

  private hasGivenUpOn({ container }: Source): boolean {
    const sinceMs = this.failingSinceMs.get(container.node);
    return sinceMs !== undefined && performance.now() - sinceMs >= this.limits.nodePatienceMs;
  }

  private async read(source: Source, follow: boolean): Promise<void> {
    if (this.closed) return;
    const reading = new AbortController();
    source.reading = reading;
    const request = {
      containerId: source.container.id,
      files: this.files,
      offsets: Object.fromEntries(source.offsets),
      follow,
      skipMissing: true,
    };
    const giveUpLater = () => (follow ? undefined : setTimeout(() => reading.abort(), this.limits.nodePatienceMs));
    let timer = giveUpLater();
    try {
      for await (const { file, offset, data } of this.client.applications.readLogs(request, reading.signal)) {
        this.failingSinceMs.delete(source.container.node);
        if (data.length === 0) continue;
        // Time spent on a slow sink is not the node's fault.
        clearTimeout(timer);
        source.offsets.set(file, offset + data.length);
        await this.sink.output(source.container, file as File, toBuffer(data));
        timer = giveUpLater();
      }
    } finally {
      clearTimeout(timer);
    }
  }
}
