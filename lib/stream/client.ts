import { type Cancel, type Clock, coalesced } from '../clock.ts';
import type { FrameHeader, Reason } from '../protocol/messages.ts';
import { explain, reasonOf } from '../reasons/reasons.ts';
import { Session } from './session.ts';
import type { Dial, Frame, Wire } from './wire.ts';

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 1000;

export interface StreamClientHandler<In> {
  /** A new session began. Whatever was sent before is void: send the full state now. */
  sessionStarted(epoch: number): void;
  received(message: In): void;
  /** The stream is down, and has been for `downMs`: 0 at the break. It is tried again unless the client is closed. */
  interrupted(reason: Reason, downMs: number): void;
  /** The server will never have this client. It is closed. */
  refused(reason: Reason): void;
}

/** The NodeManager's and AppMaster's end of a stream: stays connected, and resumes where it can. */
export class StreamClient<Out, In> {
  private session = new Session<Out, In>('');
  private wire: Wire<Out> | undefined;
  private cancelTimer: Cancel = () => {};
  private newest = { epoch: 0, clusterId: 0 };
  private retryMs = FIRST_RETRY_MS;
  private downSinceMs: number | undefined;
  private spokeMs = 0;
  private readonly flushSoon: () => void;

  constructor(
    private readonly peer: string,
    private readonly dial: Dial<Out, In>,
    private readonly clock: Clock,
    private readonly handler: StreamClientHandler<In>,
  ) {
    this.flushSoon = coalesced(clock, () => {
      if (this.session.flush()) this.spokeMs = clock.now();
    });
  }

  get connected(): boolean {
    return this.session.connected;
  }

  connect(): void {
    const wire = this.dial({
      frame: (frame) => this.onFrame(wire, frame),
      drained: () => this.session.drained(),
      closed: (reason) => this.onClosed(reason),
    });
    this.wire = wire;
    wire.write(this.session.opening({ peer: this.peer }));
  }

  /** Before the first session there is nothing to add to: the full state will cover it. */
  send(message: Out): void {
    if (this.session.id === '') return;
    this.session.queue(message);
    if (this.session.overflowing) this.abandonSession(explain({ code: 'STREAM_BROKEN', detail: 'too far behind' }));
    else this.flushSoon();
  }

  close(): void {
    this.session.flush();
    this.hangUp();
  }

  private onFrame(wire: Wire<Out>, frame: Frame<In>): void {
    if (!this.session.connected && frame.header && this.isStale(frame.header)) {
      const reason = explain({ code: 'STALE_RESOURCEMANAGER', epoch: frame.header.epoch, newest: this.newest.epoch });
      wire.close(reason);
      this.onClosed(reason);
      return;
    }
    let messages: In[] = [];
    const isNewSession = !this.session.connected && frame.header?.session !== this.session.id;
    try {
      if (this.session.connected) messages = this.session.receive(frame);
      else if (frame.header) this.onOpened(wire, frame.header);
    } catch (error) {
      this.abandonSession(reasonOf(error));
      return;
    }
    if (isNewSession && frame.header) this.handler.sessionStarted(frame.header.epoch);
    for (const message of messages) if (this.wire === wire) this.handler.received(message);
    this.flushSoon();
  }

  /** One that began afresh on a new store has a low epoch too, but a later start. */
  private isStale({ epoch, clusterId }: FrameHeader): boolean {
    return epoch < this.newest.epoch && clusterId < this.newest.clusterId;
  }

  private onOpened(wire: Wire<Out>, header: FrameHeader): void {
    this.newest = header;
    if (header.session !== this.session.id) this.session = new Session(header.session);
    this.session.attach(wire, header.received);
    this.retryMs = FIRST_RETRY_MS;
    this.downSinceMs = undefined;
    this.spokeMs = this.clock.now();
    this.beatIfSilent(header.beatMs);
  }

  /** Any frame proves that this side is alive, so a beat goes only after `beatMs` without one. */
  private beatIfSilent(beatMs: number): void {
    const silentMs = this.clock.now() - this.spokeMs;
    const isDue = silentMs >= beatMs || silentMs < 0;
    this.cancelTimer = this.clock.after(isDue ? beatMs : beatMs - silentMs, () => this.beatIfSilent(beatMs));
    if (isDue) this.session.beat();
  }

  private abandonSession(reason: Reason): void {
    this.hangUp();
    this.session = new Session('');
    this.onClosed(reason);
  }

  private onClosed(reason: Reason): void {
    this.wire = undefined;
    this.hangUp();
    if (!reason.retryable) {
      this.handler.refused(reason);
      return;
    }
    const nowMs = this.clock.now();
    this.downSinceMs ??= nowMs;
    this.cancelTimer = this.clock.after(this.retryMs, () => this.connect());
    this.retryMs = Math.min(this.retryMs * 2, LONGEST_RETRY_MS);
    this.handler.interrupted(reason, nowMs - this.downSinceMs);
  }

  private hangUp(): void {
    this.cancelTimer();
    this.session.detach();
    this.wire?.close();
    this.wire = undefined;
  }
}
