// One client of the Hadoop port: reads its frames as fast as it may be served, and answers them.
import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import type { Principal } from '../auth/tokens.ts';
import type { Log } from '../log.ts';
import { MOST_HADOOP_CALLS, MOST_MESSAGE_BYTES, MOST_UNADMITTED_FRAME_BYTES } from '../protocol/limits.ts';
import { HeddleError, hasCode, reasonOf } from '../reasons/reasons.ts';
import type { Operations } from '../rpc/operations.ts';
import type { Pass } from '../rpc/quotas.ts';
import { exceptionOf } from './exceptions.ts';
import { CALL_IDS, type Frame, FrameReader, frameOf, IPC_VERSION, malformed } from './frames.ts';
import { CallHeader, ConnectionContext, FrameHeader, ReplyHeader, SaslStep } from './generated/hadoop/v1/ipc.ts';
import { Handshake, type Identity, type Trust } from './handshake.ts';
import { methodOf, type Protocol } from './protocols.ts';

export interface Gateway extends Trust {
  operations: Operations;
  log: Log;
  protocols: readonly Protocol[];
}

/** Time for a peer to take its refusal. Closing with bytes unread would reset the connection, and lose it. */
const LINGER_MS = 1000;
const PROTOBUF = 2;

export class Connection {
  private readonly frames = new FrameReader();
  private readonly closed = new AbortController();
  private readonly passes = new Set<Pass>();
  private handshake: Handshake | undefined;
  private identity: Identity | undefined;
  /** A large frame is admitted from its length, and read when its sender's other requests leave room. */
  private large: { pass: Pass; hasTurn: boolean } | undefined;
  private unanswered = 0;
  private lateness: NodeJS.Timeout | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly gateway: Gateway,
  ) {
    setMaxListeners(0, this.closed.signal);
    socket.on('data', (chunk) => {
      if (this.closed.signal.aborted) return;
      this.frames.push(chunk);
      this.pump();
    });
    socket.on('error', () => socket.destroy()).once('close', () => this.release());
  }

  private pump(): void {
    const isReady = () => !this.closed.signal.aborted && this.unanswered < MOST_HADOOP_CALLS;
    try {
      while (isReady() && this.advance()) this.stopClock();
    } catch (error) {
      this.fail(error);
    }
    if (this.closed.signal.aborted) return;
    if (isReady() && this.large?.hasTurn !== false) this.socket.resume();
    else this.socket.pause();
    const timeoutMs = this.gateway.operations.quotas.requestTimeoutMs;
    const tooSlow = () => this.fail(new HeddleError({ code: 'REQUEST_TOO_SLOW', timeoutMs }));
    if (isReady() && this.frames.held > 0) this.lateness ??= setTimeout(tooSlow, timeoutMs).unref();
  }

  /** False if more must arrive first. */
  private advance(): boolean {
    if (!this.handshake) {
      const greeting = this.frames.greeting();
      if (greeting) this.handshake = new Handshake(greeting.usesSasl, this.gateway, randomBytes(24).toString('base64'));
      return greeting !== undefined;
    }
    const length = this.frames.nextLength() ?? 0;
    if (length > MOST_UNADMITTED_FRAME_BYTES && !this.large) this.admitLarge(length);
    const frame = this.frames.next();
    if (!frame) return false;
    const header = frame.read(FrameHeader);
    const pass = this.large?.pass;
    this.large = undefined;
    pass?.arrived();
    const { callId } = header;
    if (callId === undefined) throw malformed('a frame without a call id');
    if (callId >= 0) this.call(header, frame, pass);
    else if (pass) throw malformed('a large frame that is not a call');
    else if (callId !== CALL_IDS.ping) this.shakeHands(this.handshake, header, frame);
    return true;
  }

  private shakeHands(handshake: Handshake, header: FrameHeader, frame: Frame): void {
    if (this.identity) throw malformed('a second handshake');
    if (header.callId === CALL_IDS.context) {
      this.identity = handshake.finish(frame.read(ConnectionContext));
      return;
    }
    if (header.callId !== CALL_IDS.sasl) throw malformed('an unknown kind of frame');
    const answer = handshake.step(frame.read(SaslStep));
    if (answer) this.socket.write(frameOf(replyHeader(header), SaslStep.encode(answer)));
  }

  private admitLarge(length: number): void {
    const pass = this.identity && this.admit(this.callerOf(this.identity));
    const limitBytes = pass?.mostRequestBytes ?? MOST_UNADMITTED_FRAME_BYTES;
    if (!pass || length > limitBytes) throw new HeddleError({ code: 'MESSAGE_TOO_LARGE', limitBytes });
    const large = { pass, hasTurn: false };
    this.large = large;
    pass.inTurn(() => {
      large.hasTurn = true;
      this.socket.resume();
    });
  }

  private admit(caller: Principal): Pass {
    const { quotas } = this.gateway.operations;
    const pass = quotas.admit(caller, this.socket);
    // Until now the connection was on the clock, so one that is only ever refused is closed.
    quotas.heard(this.socket);
    this.passes.add(pass);
    return pass;
  }

  /** Asked at each call, since a connection outlasts terms, keys and tokens. */
  private callerOf(identity: Identity): Principal {
    if ('token' in identity) return this.gateway.operations.authenticate(identity.token);
    this.gateway.keys();
    if (!this.gateway.trustsNames) throw new HeddleError({ code: 'IPC_NAME_NOT_TRUSTED' });
    return { user: identity.claimedUser, groups: [], role: 'user', claimed: true };
  }

  private call(header: FrameHeader, frame: Frame, admitted: Pass | undefined): void {
    const { identity } = this;
    if (!identity) throw malformed('a call before the connection context');
    if (header.kind !== PROTOBUF) throw malformed('a call that is not in protobuf');
    const called = frame.read(CallHeader);
    let pass = admitted;
    const answer = (reply: Buffer) =>
      this.socket.write(reply, () => {
        if (pass && this.passes.delete(pass)) pass.end();
        this.unanswered--;
        this.pump();
      });
    this.unanswered++;
    try {
      const method = methodOf(this.gateway.protocols, called, 'token' in identity);
      const caller = this.callerOf(identity);
      pass ??= this.admit(caller);
      const request = frame.read(method.requestType);
      void this.run(header, method, request, caller).then((reply) => {
        // As after a crash. To say "standby" now would tell the caller that nothing was done.
        if (!this.gateway.operations.isInService()) this.socket.destroy();
        else if (!this.closed.signal.aborted) answer(reply);
      });
    } catch (error) {
      if (hasCode(error, 'IPC_MALFORMED')) throw error;
      answer(this.refusal(header, error));
    }
  }

  private async run(header: FrameHeader, method: ReturnType<typeof methodOf>, request: unknown, caller: Principal) {
    const { handle, responseType } = method;
    try {
      const response = responseType.create((await handle(request, caller, this.closed.signal)) as never);
      const reply = frameOf(replyHeader(header), responseType.encode(response));
      if (reply.length <= MOST_MESSAGE_BYTES) return reply;
      throw new HeddleError({ code: 'MESSAGE_TOO_LARGE', limitBytes: MOST_MESSAGE_BYTES });
    } catch (error) {
      return this.refusal(header, error);
    }
  }

  private refusal(header: FrameHeader, error: unknown, isFatal = false): Buffer {
    if (!(error instanceof HeddleError) && !this.closed.signal.aborted)
      this.gateway.log.error({ err: error }, 'a Hadoop call failed');
    const { className: exceptionClass, message: errorMessage, detail: errorDetail } = exceptionOf(error, isFatal);
    const status = isFatal ? 'REPLY_FATAL' : 'REPLY_ERROR';
    return frameOf(replyHeader(header, { status, exceptionClass, errorMessage, errorDetail }));
  }

  private fail(error: unknown): void {
    const isStranger = hasCode(error, 'NOT_HADOOP_IPC');
    this.socket.end(isStranger ? httpRefusal(error) : this.refusal({ callId: CALL_IDS.none }, error, true));
    this.release();
    this.socket.resume();
    setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
  }

  private release(): void {
    this.closed.abort();
    this.stopClock();
    for (const pass of this.passes) pass.end();
    this.passes.clear();
  }

  private stopClock(): void {
    clearTimeout(this.lateness);
    this.lateness = undefined;
  }
}

/** A call id is signed on its way in, and unsigned on its way out. */
const replyHeader = ({ callId = 0, clientId, retryCount }: FrameHeader, outcome: ReplyHeader = {}) =>
  ReplyHeader.encode({
    callId: callId >>> 0,
    status: 'REPLY_SUCCESS',
    ipcVersion: IPC_VERSION,
    clientId,
    retryCount,
    ...outcome,
  });

/** What else dials this port is most often a browser or curl. */
const httpRefusal = (error: unknown) =>
  `HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n${reasonOf(error).message}\n`;
