import type { Clock } from '../lib/clock.ts';
import type { Reason } from '../lib/protocol/messages.ts';
import { explain, reasonOf } from '../lib/reasons/reasons.ts';
import type { Accept, Dial, Wire, WireListener } from '../lib/stream/wire.ts';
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
      const near = new End<Down>(this, client, listener);
      const far = new End<Up>(this, server?.process, undefined);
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
      if (server) far.open(() => server.accept(far.wireTo(near, forget)), near);
      else cut();
      return near.wireTo(far, forget);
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
  carry(arrive: () => void): void {
    const delayMs = this.latencyMs();
    if (delayMs === 0) this.clock.soon(arrive);
    else this.clock.after(delayMs, arrive);
  }
}

/** The receiving side of one direction of a connection. */
class End<In> {
  private inFlight: (() => void)[] = [];
  private isOpen = true;

  constructor(
    private readonly network: Network,
    private readonly process: SimulatedProcess | undefined,
    private listener: WireListener<In> | undefined,
  ) {}

  open<Out>(accept: () => WireListener<In>, other: End<Out>): void {
    this.send(() => {
      try {
        this.listener = accept();
      } catch (error) {
        this.isOpen = false;
        other.send(() => other.close(reasonOf(error)));
      }
    });
  }

  wireTo<Out>(other: End<Out>, hungUp: () => void): Wire<Out> {
    return {
      write: (frame) => {
        if (this.isOpen) other.send(() => other.isOpen && other.listener?.frame(frame));
        return true;
      },
      close: (reason = LOST) => {
        this.isOpen = false;
        hungUp();
        other.send(() => other.close(reason));
      },
    };
  }

  sever(): void {
    this.inFlight = [];
    const close = () => this.close(LOST);
    this.network.carry(() => (this.process ? this.process.deliver(close) : close()));
    this.send = () => {};
  }

  private close(reason: Reason): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.listener?.closed(reason);
  }

  /** Whichever trip ends first brings the oldest item, which keeps them in order. */
  private send = (item: () => void): void => {
    this.inFlight.push(item);
    this.network.carry(this.arrive);
  };

  private readonly takeOldest = () => this.inFlight.shift()?.();

  private readonly arrive = () => (this.process ? this.process.deliver(this.takeOldest) : this.takeOldest());
}
