import type { FrameHeader, Reason } from '../protocol/messages.ts';
import { explain, HeddleError } from '../reasons/reasons.ts';
import { Session } from './session.ts';
import type { Frame, Wire, WireListener } from './wire.ts';

/** `sessionStarted` and `received` may throw a HeddleError, which ends the session and goes to the peer. */
export interface StreamServerHandler<In> {
  /** A new session began, and the peer's full state follows. */
  sessionStarted(peer: string): void;
  /** The session lost its connection, or resumed on a new one. */
  connectionChanged?(peer: string, connected: boolean): void;
  /** A peer acts for good on a refusal that is not retryable, so one is held until its grounds are durable. */
  whenDurable?(refuse: () => void): void;
  /** No messages means a beat. */
  received(peer: string, messages: readonly In[]): void;
}

export interface StreamServerOptions {
  /** Differs at every start, so that no session of an earlier process is resumed. */
  clusterId: number;
  epoch: number;
  beatMs: number;
}

/** The ResourceManager's end of every stream of one kind. A session outlives its connections. */
export class StreamServer<Out, In> {
  private readonly sessions = new Map<string, Session<Out, In>>();
  /** One may be here twice, which is cheaper than a set. */
  private unflushed: Session<Out, In>[] = [];
  private started = 0;

  constructor(
    private readonly options: StreamServerOptions,
    private readonly handler: StreamServerHandler<In>,
  ) {}

  /** `admit` throws unless the caller may speak as that peer. `opened` follows once the session is this caller's. */
  accept(wire: Wire<Out>, admit: (peer: string) => void, opened?: (peer: string) => void): WireListener<In> {
    let peer = '';
    let isRefused = false;
    let session: Session<Out, In> | undefined;
    return {
      frame: (frame) => {
        if (isRefused || session?.isOver) return;
        try {
          if (session) {
            this.deliver(peer, session, frame);
          } else if (frame.header) {
            peer = frame.header.peer;
            admit(peer);
            session = this.open(wire, frame.header);
            opened?.(peer);
          }
        } catch (error) {
          // Anything else is a bug that may have left the books half changed. A restart rebuilds them; going on would not.
          if (!(error instanceof HeddleError)) throw error;
          isRefused = true;
          if (session) this.end(peer, error.reason);
          else this.refuse(wire, error.reason);
        }
      },
      drained: () => session?.drained(),
      closed: () => {
        if (session?.detach()) this.handler.connectionChanged?.(peer, false);
      },
    };
  }

  /**
   * Binds a message to the peer's present session, to be queued later. A newer session never gets it.
   * One that can wait goes with the next frame, which is at most `FRAMES_PER_ANSWER` beats away.
   */
  prepare(peer: string, message: Out, canWait = false): () => void {
    const session = this.sessions.get(peer);
    return () => {
      if (!session || session.isOver) return;
      session.queue(message, canWait);
      if (!canWait) this.unflushed.push(session);
      if (session.overflowing) this.end(peer, explain({ code: 'STREAM_BROKEN', detail: 'too far behind' }));
    };
  }

  flush(): void {
    if (this.unflushed.length === 0) return;
    for (const session of this.unflushed) session.flush();
    this.unflushed = [];
  }

  /** Forgets the session. If the peer comes back, it starts a new one. */
  end(peer: string, reason: Reason): void {
    const wire = this.sessions.get(peer)?.detach();
    this.forget(peer);
    if (!wire) return;
    this.refuse(wire, reason);
    this.handler.connectionChanged?.(peer, false);
  }

  private forget(peer: string): void {
    const session = this.sessions.get(peer);
    if (session) session.isOver = true;
    this.sessions.delete(peer);
  }

  private refuse(wire: Wire<Out>, reason: Reason): void {
    if (reason.retryable || !this.handler.whenDurable) wire.close(reason);
    else this.handler.whenDurable(() => wire.close(reason));
  }

  private open(wire: Wire<Out>, { peer, session: id, received }: FrameHeader): Session<Out, In> {
    const known = this.sessions.get(peer);
    const resumed = known?.id === id ? known : undefined;
    if (!resumed && known?.connected) throw new HeddleError({ code: 'PEER_CONNECTED', peer });
    resumed?.detach()?.close();
    if (!resumed) this.handler.sessionStarted(peer);
    const session = resumed ?? new Session<Out, In>(`${this.options.clusterId}.${++this.started}`);
    session.attach(wire, resumed ? received : 0);
    if (!resumed) this.forget(peer);
    this.sessions.set(peer, session);
    wire.write(session.opening(this.options));
    session.flush();
    if (resumed) this.handler.connectionChanged?.(peer, true);
    return session;
  }

  private deliver(peer: string, session: Session<Out, In>, frame: Frame<In>): void {
    this.handler.received(peer, session.receive(frame));
    session.answerSometimes();
    if (frame.messages.length > 0) this.unflushed.push(session);
  }
}
