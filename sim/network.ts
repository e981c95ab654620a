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

interface Connection {
  cut(): void;
  /** Each end gives up in its own time, unless the silence is over by then. */
  timeOut(isSilent: () => boolean): void;
}

/** Streams between hosts and the ResourceManager. Frames arrive in order; a cut loses those in flight. */
export class Network {
  /** Drawn for each frame. */
  latencyMs: () => number = () => 0;
  /** How long an end takes to notice that its connection is silent. Drawn for each. */
  keepaliveMs: () => number = () => 10_000;
  private readonly connections = new Map<string, Set<Connection>>();
  /** For each silent host, what waits to reach it or to leave it. */
  private readonly held = new Map<string, (() => void)[]>();
  private readonly isolated = new Set<string>();

  constructor(private readonly clock: Clock) {}

  /** `client` is the process that dials, if it can die without hanging up. */
  dial<Up, Down>(host: string, find: () => Server<Down, Up> | undefined, client?: SimulatedProcess): Dial<Up, Down> {
    return (listener) => {
      if (client && !client.acts()) return { write: () => false, close() {} };
      const server = this.isolated.has(host) ? undefined : find();
      const near = new End<Down, Up>(this, host, client, listener);
      const far = new End<Up, Down>(this, host, server?.process, undefined);
      const cut = () => {
        forget();
        near.sever();
        far.sever();
      };
      const timeOut = (isSilent: () => boolean) => {
        for (const end of [near, far]) this.clock.after(this.keepaliveMs(), () => isSilent() && end.giveUp());
      };
      const connection = { cut, timeOut };
      const connections = this.connections.get(host) ?? new Set();
      this.connections.set(host, connections.add(connection));
      const watches = [client?.whenKilled(() => near.close()), server?.process.whenKilled(() => far.close())];
      const forget = () => {
        connections.delete(connection);
        for (const cancel of watches) cancel?.();
      };
      [near.other, far.other] = [far, near];
      near.hungUp = forget;
      far.hungUp = forget;
      if (server) far.open(server.accept);
      else cut();
      const held = this.held.get(host);
      if (held) timeOut(() => this.held.get(host) === held);
      return near;
    };
  }

  /** Breaks the host's connections. It may make new ones. */
  cut(host: string): void {
    for (const { cut } of this.connections.get(host) ?? []) cut();
  }

  isolate(host: string): void {
    this.isolated.add(host);
    this.cut(host);
  }

  /** Unlike `isolate`, this tells neither side. What they send is delivered when the host rejoins, as TCP would. */
  silence(host: string): void {
    if (this.held.has(host)) return;
    const held: (() => void)[] = [];
    this.held.set(host, held);
    for (const { timeOut } of this.connections.get(host) ?? []) timeOut(() => this.held.get(host) === held);
  }

  rejoin(host: string): void {
    this.isolated.delete(host);
    for (const arrive of this.held.get(host) ?? []) this.carry(() => this.pass(host, arrive));
    this.held.delete(host);
  }

  reaches(from: string, to: string): boolean {
    return from === to || !(this.isCutOff(from) || this.isCutOff(to));
  }

  /** Runs `arrive` as soon as the host is not silent. */
  pass(host: string, arrive: () => void): void {
    const held = this.held.get(host);
    if (held) held.push(arrive);
    else arrive();
  }

  /** Runs `arrive` after one trip. */
  carry(arrive: () => void, delayMs = this.latencyMs()): void {
    if (delayMs === 0) this.clock.soon(arrive);
    else this.clock.after(delayMs, arrive);
  }

  private isCutOff(host: string): boolean {
    return this.isolated.has(host) || this.held.has(host);
  }
}

/** One end of a connection: it writes to the other, and hands what arrives to its listener. */
class End<In, Out> implements Wire<Out> {
  other: End<Out, In> | undefined;
  hungUp = () => {};
  private readonly inFlight: (() => void)[] = [];
  private isOpen = true;
  private isSevered = false;

  constructor(
    private readonly network: Network,
    private readonly host: string,
    private readonly process: SimulatedProcess | undefined,
    private listener: WireListener<In> | undefined,
  ) {}

  open(accept: Accept<Out, In>): void {
    this.send(() => {
      try {
        this.listener = accept(this);
      } catch (error) {
        this.close(reasonOf(error));
      }
    });
  }

  write(frame: Frame<Out>): boolean {
    const { other } = this;
    if (this.isOpen && (this.process?.acts() ?? true)) other?.send(() => other.isOpen && other.listener?.frame(frame));
    return true;
  }

  /** What it wrote before still arrives, even if its process has just died. */
  close(reason = LOST): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.hungUp();
    this.other?.sendClosing(reason);
  }

  giveUp(): void {
    this.deliver(() => {
      if (!this.isOpen) return;
      this.close();
      this.listener?.closed(LOST);
    });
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
    this.inFlight.push(item);
    this.network.carry(this.land);
  }

  private readonly land = () => this.network.pass(this.host, this.arrive);
  private readonly arrive = () => this.deliver(this.takeOldest);
  private readonly takeOldest = () => this.isSevered || this.inFlight.shift()?.();

  private deliver(run: () => void): void {
    if (this.process) this.process.deliver(run);
    else run();
  }
}
