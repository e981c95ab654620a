// What each caller may take of a daemon. One count covers all of its front ends.
import type { Socket } from 'node:net';
import type { Principal } from '../auth/tokens.ts';
import type { Clock } from '../clock.ts';
import { Configuration } from '../config/configuration.ts';
import { limitKeys as keys } from '../config/keys/limits.ts';
import {
  MOST_ARRIVING_BYTES,
  MOST_MASTER_STREAMS,
  MOST_MESSAGE_BYTES,
  MOST_OPEN_CALLS,
  MOST_OPEN_REQUEST_BYTES,
  MOST_REQUEST_BYTES,
  MOST_TASKS,
} from '../protocol/limits.ts';
import type { Quota } from '../reasons/limits.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { systemClock } from '../system/clock.ts';

const BURST_SECONDS = 5;
const UNLIMITED = Number.POSITIVE_INFINITY;

/** Tells connections apart in a way that a socket, the TLS socket over it and a gRPC call all can. */
type Ends = Partial<Pick<Socket, 'localPort' | 'remoteAddress' | 'remotePort'>>;
const nameOf = (ends: Ends) => `${ends.localPort} ${ends.remoteAddress} ${ends.remotePort}`;

interface Connection {
  socket: Socket;
  /** It has begun a request, so it is not closed for silence. */
  heard(): void;
  /** The first that was admitted on it. */
  owner?: Account;
  /** For calls that need no token. */
  guest?: Account;
}

/** An admitted call. */
export interface Pass {
  mostRequestBytes: number;
  /** Calls `read` once the caller's other requests leave room for this one. */
  inTurn(read: () => void): void;
  /** The request is here whole. */
  arrived(): void;
  end(): void;
}

type Allowance = Record<Quota | 'mostRequestBytes' | 'arrivingBytes', number> & { isFixed?: boolean };

const TRUSTED: Allowance = {
  requestsPerSecond: UNLIMITED,
  connections: UNLIMITED,
  calls: UNLIMITED,
  mostRequestBytes: MOST_MESSAGE_BYTES,
  arrivingBytes: UNLIMITED,
};
// A job's own processes have no rate, since holding one back could make it miss a deadline.
const OF_JOB = { ...TRUSTED, arrivingBytes: MOST_ARRIVING_BYTES, isFixed: true };
const OF_TASKS = { ...OF_JOB, connections: MOST_TASKS, calls: MOST_TASKS, mostRequestBytes: MOST_REQUEST_BYTES };
const OF_MASTER_STREAMS = { ...OF_JOB, calls: MOST_MASTER_STREAMS };
const OF_GUEST = { ...OF_JOB, calls: MOST_OPEN_CALLS, mostRequestBytes: MOST_OPEN_REQUEST_BYTES };

export class Quotas {
  readonly requestTimeoutMs: number;
  readonly mostApplications: number;
  private readonly ofUser: Allowance;
  private readonly ofMaster: Allowance;
  private readonly mostStrangers: number;
  private readonly accounts = new Map<string, Account>();
  private readonly connections = new Map<string, Connection>();
  /** Those without an owner, oldest first. */
  private readonly strangers = new Set<Connection>();
  private sweptMs = 0;

  constructor(
    configuration = new Configuration(),
    /** The cluster's own daemons, which are never held back. */
    private readonly isDaemon = ({ role }: Principal) => role === 'node',
    private readonly clock: Pick<Clock, 'now'> = systemClock,
  ) {
    const counts = { connections: configuration.get(keys.connections), calls: configuration.get(keys.calls) };
    this.ofMaster = { ...OF_JOB, ...counts, isFixed: false };
    this.ofUser = {
      ...this.ofMaster,
      requestsPerSecond: configuration.get(keys.requestsPerSecond),
      mostRequestBytes: MOST_REQUEST_BYTES,
    };
    this.mostApplications = configuration.get(keys.applications);
    this.mostStrangers = configuration.get(keys.strangers);
    this.requestTimeoutMs = configuration.get(keys.requestTimeoutMs);
  }

  /** Takes each new connection, before any handshake. Closing the oldest, not the newest, keeps the door open. */
  accept(socket: Socket): void {
    const name = nameOf(socket);
    const silence = setTimeout(() => socket.destroy(), this.requestTimeoutMs).unref();
    const connection: Connection = { socket, heard: () => clearTimeout(silence) };
    this.connections.set(name, connection);
    socket.once('close', () => {
      clearTimeout(silence);
      if (this.connections.get(name) === connection) this.connections.delete(name);
      this.strangers.delete(connection);
      if (connection.owner) connection.owner.connections--;
    });
    const [oldest] = this.strangers.add(connection).size > this.mostStrangers ? this.strangers : [];
    if (oldest && this.strangers.delete(oldest)) oldest.socket.destroy();
  }

  heard(ends: Ends): void {
    this.connections.get(nameOf(ends))?.heard();
  }

  /** Throws OVER_QUOTA, or counts the call until its pass is ended. */
  admit(principal: Principal, ends: Ends, isDuplex = false): Pass {
    const account = this.accountOf(principal, isDuplex);
    const connection = this.connections.get(nameOf(ends));
    if (connection && !connection.owner) {
      account.connect();
      connection.owner = account;
      this.strangers.delete(connection);
    }
    return account.call(this.clock.now());
  }

  /** For a call that needs no token. It is counted by its connection, so that no stranger uses up another's share. */
  admitGuest(ends: Ends): Pass {
    const connection = this.connections.get(nameOf(ends));
    const account = connection?.guest ?? new Account(ends.remoteAddress ?? '', OF_GUEST);
    if (connection) connection.guest = account;
    return account.call(this.clock.now());
  }

  private accountOf(principal: Principal, isDuplex: boolean): Account {
    this.sweep();
    const { role, user, subject = user } = principal;
    const known = (kind: string, caller: string, allowance: Allowance) => {
      const account = this.accounts.get(`${kind} ${caller}`) ?? new Account(caller, allowance);
      this.accounts.set(`${kind} ${caller}`, account);
      return account;
    };
    if (this.isDaemon(principal)) return known('daemon', '', TRUSTED);
    if (role === 'task') return known(role, subject, OF_TASKS);
    if (role !== 'master') return known('user', user, this.ofUser);
    return isDuplex
      ? known('streams', subject, { ...OF_MASTER_STREAMS, connections: this.ofMaster.connections })
      : known(role, subject, this.ofMaster);
  }

  private sweep(): void {
    const nowMs = this.clock.now();
    if (Math.abs(nowMs - this.sweptMs) < BURST_SECONDS * 1000) return;
    this.sweptMs = nowMs;
    for (const [name, account] of this.accounts) if (account.isLikeNew(nowMs)) this.accounts.delete(name);
  }
}

class Account {
  connections = 0;
  private calls = 0;
  /** Requests that the rate has not yet paid off. */
  private debt = 0;
  private debtMs = 0;
  private readonly reading = new Set<() => void>();
  private readonly unread = new Set<() => void>();

  constructor(
    private readonly caller: string,
    private readonly allowance: Allowance,
  ) {}

  isLikeNew(nowMs: number): boolean {
    return this.connections + this.calls + this.debtAt(nowMs) === 0;
  }

  connect(): void {
    if (this.connections >= this.allowance.connections) throw this.over('connections');
    this.connections++;
  }

  call(nowMs: number): Pass {
    const { calls, requestsPerSecond, mostRequestBytes } = this.allowance;
    if (this.calls >= calls) throw this.over('calls');
    const debt = this.debtAt(nowMs) + 1;
    if (debt > requestsPerSecond * BURST_SECONDS) throw this.over('requestsPerSecond');
    [this.debt, this.debtMs] = [debt, nowMs];
    this.calls++;
    let isOpen = true;
    let reader = () => {};
    const arrived = () => {
      this.unread.delete(reader);
      if (this.reading.delete(reader)) this.readNext();
    };
    return {
      mostRequestBytes,
      arrived,
      inTurn: (read) => {
        reader = read;
        if (isOpen) this.unread.add(read);
        this.readNext();
      },
      end: () => {
        if (isOpen) this.calls--;
        isOpen = false;
        arrived();
      },
    };
  }

  private readNext(): void {
    const [next] = this.unread;
    if (!next || (this.reading.size + 1) * this.allowance.mostRequestBytes > this.allowance.arrivingBytes) return;
    this.unread.delete(next);
    this.reading.add(next);
    next();
  }

  private debtAt(nowMs: number): number {
    const { requestsPerSecond } = this.allowance;
    if (requestsPerSecond === UNLIMITED) return 0;
    return Math.max(this.debt - (Math.max(nowMs - this.debtMs, 0) * requestsPerSecond) / 1000, 0);
  }

  private over(quota: Quota): HeddleError {
    const { [quota]: limit, isFixed } = this.allowance;
    return new HeddleError({ code: 'OVER_QUOTA', caller: this.caller, quota, limit, isFixed: isFixed || undefined });
  }
}
