import { FrameHeader } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import type { Frame, Wire } from './wire.ts';

// Keeps a frame far below the transport's limit, which would otherwise refuse it at every resumption.
const MESSAGES_PER_FRAME = 200;
// Acknowledgements ride on other messages, unless this many have gone without one.
const ACKNOWLEDGE_AFTER = 2000;
// The client's frames get one answer for this many, since a write costs far more than what it carries.
export const FRAMES_PER_ANSWER = 16;
// Above the largest full state. Past it, a new session is cheaper than the backlog.
export const MOST_UNACKNOWLEDGED = 500_000;

/** One side of a session: numbers what it sends, keeps it until it is acknowledged, and drops repeats. */
export class Session<Out, In> {
  /** The server has ended or replaced it. */
  isOver = false;
  private wire: Wire<Out> | undefined;
  private blocked = false;
  private kept: Out[] = [];
  /** The number of `kept[0]`. */
  private keptFrom = 0;
  private acknowledged = 0;
  private written = 0;
  private received = 0;
  private receivedAndSaid = 0;
  /** The messages from this number on can wait for a frame that goes anyway. */
  private due = 0;
  private unansweredFrames = 0;

  constructor(readonly id: string) {}

  get connected(): boolean {
    return this.wire !== undefined;
  }

  get overflowing(): boolean {
    return this.queued - this.acknowledged > MOST_UNACKNOWLEDGED;
  }

  private get queued(): number {
    return this.keptFrom + this.kept.length;
  }

  opening(fields: Partial<FrameHeader>): Frame<Out> {
    return { header: FrameHeader.create({ ...fields, session: this.id, received: this.received }), messages: [] };
  }

  /** Carries on over `wire`, from the first message that the other side lacks. */
  attach(wire: Wire<Out>, theyReceived: number): void {
    this.acknowledge(theyReceived);
    this.written = this.acknowledged;
    this.wire = wire;
    this.blocked = false;
  }

  detach(): Wire<Out> | undefined {
    const { wire } = this;
    this.wire = undefined;
    return wire;
  }

  queue(message: Out, canWait = false): void {
    this.kept.push(message);
    if (!canWait) this.due = this.queued;
  }

  /** The messages of `frame` that are new. Throws if it skips any. */
  receive({ header, messages }: Frame<In>): In[] {
    if (!header || header.first > this.received) throw broken('a frame skipped messages');
    this.acknowledge(header.received);
    const fresh: In[] = [];
    for (; this.received < header.first + messages.length; this.received++) {
      const body = messages[this.received - header.first]?.body;
      if (body !== undefined) fresh.push(body);
    }
    return fresh;
  }

  drained(): void {
    this.blocked = false;
    this.flush();
  }

  /** Returns whether it wrote any message. */
  flush(): boolean {
    const before = this.written;
    while (this.wire && !this.blocked && this.written < this.due) this.write();
    if (this.received - this.receivedAndSaid >= ACKNOWLEDGE_AFTER) this.beat();
    return this.written > before;
  }

  /** Writes a frame, even an empty one. It takes along what has waited. */
  beat(): void {
    if (!this.blocked) this.write();
  }

  /** Call for each of the client's frames. */
  answerSometimes(): void {
    const isOwed = this.received > this.receivedAndSaid || this.written < this.queued;
    if (isOwed && ++this.unansweredFrames >= FRAMES_PER_ANSWER) this.beat();
  }

  private write(): void {
    if (!this.wire) return;
    const count = Math.min(this.queued - this.written, MESSAGES_PER_FRAME);
    const start = this.written - this.keptFrom;
    const messages: Frame<Out>['messages'] = [];
    for (let index = start; index < start + count; index++) messages.push({ body: this.kept[index] });
    const header = {
      peer: '',
      session: '',
      epoch: 0,
      clusterId: 0,
      beatMs: 0,
      first: this.written,
      received: this.received,
    };
    this.written += count;
    this.receivedAndSaid = this.received;
    this.unansweredFrames = 0;
    this.blocked = !this.wire.write({ header, messages });
  }

  private acknowledge(count: number): void {
    if (count > this.queued) throw broken('a frame acknowledged messages never sent');
    this.acknowledged = Math.max(this.acknowledged, count);
    this.written = Math.max(this.written, this.acknowledged);
    // Dropping only when half can go keeps the cost per message constant.
    const done = this.acknowledged - this.keptFrom;
    if (done === 0 || done * 2 < this.kept.length) return;
    this.kept = this.kept.slice(done);
    this.keptFrom = this.acknowledged;
  }
}

const broken = (detail: string) => new HeddleError({ code: 'STREAM_BROKEN', detail });
