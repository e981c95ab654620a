import type { Clock } from '../lib/clock.ts';
import type { Reason } from '../lib/protocol/messages.ts';
import { explain, reasonOf } from '../lib/reasons/reasons.ts';
import type { Accept, Dial, Frame, Wire, WireListener } from '../lib/stream/wire.ts';
import type { SimulatedProcess } from './process.ts';

const LOST = explain({ code: 'STREAM_BROKEN', detail: 'connection lost' });

export interface Server<Out, In> {
  process: SimulatedProcess;
  accept: Accept<Out, In>;
}

/** Streams between hosts and the ResourceManager. Frames arrive in order; a cut loses those in flight. */
export class Network {
  /** Drawn for each frame. */
  latencyMs: () => number = () => 0;
  private readonly cuts = new Map<string, Set<() => void>>();
  private readonly isolated = new Set<string>();

  constructor(private readonly clock: Clock) {}

  /** `client` is the process that dials, if it can die without hanging up. */
  dial<Up, Down>(host: string, find: () => Server<Down, Up> | undefined, client?: SimulatedProcess): Dial<Up, Down> {
    return (listener) => {
      const server = this.isolated.has(host) ? undefined : find();
      const near = new End<Down, Up>(this, client, listener);
      const far = new End<Up, Down>(this, server?.process, undefined);
      const cut = () => {
        forget();
        near.sever();
        far.sever();
      };
      const cuts = this.cuts.get(host) ?? new Set();
      this.cuts.set(host, cuts.add(cut));
      const watches = [client?.whenKilled(cut), server?.process.whenKilled(cut)];
      const forget = () => {
        cuts.delete(cut);
        for (const cancel of watches) cancel?.();
      };
      [near.other, far.other] = [far, near];
      near.hungUp = forget;
      far.hungUp = forget;
      if (server) far.open(server.accept);
      else cut();
      return near;
    };
  }

  /** Breaks the host's connections. It may make new ones. */
  cut(host: string): void {
    for (const cut of this.cuts.get(host) ?? []) cut();
  }

  isolate(host: string): void {
    this.isolated.add(host);
    this.cut(host);
  }

  rejoin(host: string): void {
    this.isolated.delete(host);
  }

  reaches(from: string, to: string): boolean {
    return from === to || !(this.isolated.has(from) || this.isolated.has(to));
  }

  /** Runs `arrive` after one trip. */
  carry(arrive: () => void, delayMs = this.latencyMs()): void {
    if (delayMs === 0) this.clock.soon(arrive);
    else this.clock.after(delayMs, arrive);
  }
}

/** One end of a connection: it writes to the other, and hands what arrives to its listener. */
class End<In, Out> implements Wire<Out> {
  other: End<Out, In> | undefined;
  hungUp = () => {};
  /** Only while something is on a trip that takes time. */
  private inFlight: (() => void)[] | undefined;
  private isOpen = true;
  private isSevered = false;

  constructor(
    private readonly network: Network,
    private readonly process: SimulatedProcess | undefined,
    private listener: WireListener<In> | undefined,
  ) {}

  open(accept: Accept<Out, In>): void {
    this.send(() => {
      try {
        this.listener = accept(this);
      } catch (error) {
        this.isOpen = false;
        this.other?.sendClosing(reasonOf(error));
      }
    });
  }

  write(frame: Frame<Out>): boolean {
    const { other } = this;
    if (this.isOpen) other?.send(() => other.isOpen && other.listener?.frame(frame));
    return true;
  }

  close(reason = LOST): void {
    this.isOpen = false;
    this.hungUp();
    this.other?.sendClosing(reason);
  }

  sever(): void {
    this.isSevered = true;
    this.network.carry(() => this.deliver(() => this.onClosed(LOST)));
  }

  private sendClosing(reason: Reason): void {
    this.send(() => this.onClosed(reason));
  }

  private onClosed(reason: Reason): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.listener?.closed(reason);
  }

  /** Whichever trip ends first brings the oldest item, which keeps them in order. */
  private send(item: () => void): void {
    if (this.isSevered) return;
    const delayMs = this.network.latencyMs();
    if (delayMs > 0) this.inFlight ??= [];
    const isQueued = this.inFlight?.push(item) !== undefined;
    const take = () => this.isSevered || (isQueued ? this.takeOldest() : item());
    this.network.carry(() => this.deliver(take), delayMs);
  }

  private takeOldest(): void {
    const item = this.inFlight?.shift();
    if (this.inFlight?.length === 0) this.inFlight = undefined;
    item?.();
  }

  private deliver(run: () => void): void {
    if (this.process) this.process.deliver(run);
    else run();
  }
}
