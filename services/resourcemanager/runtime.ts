import { requireSubject } from '../../lib/auth/access.ts';
import type { Principal } from '../../lib/auth/tokens.ts';
import { type Cancel, type Clock, every } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import type { FromMaster, FromNode, Reason, ToMaster, ToNode } from '../../lib/protocol/messages.ts';
import { reasonOf } from '../../lib/reasons/reasons.ts';
import { StreamServer } from '../../lib/stream/server.ts';
import type { Wire, WireListener } from '../../lib/stream/wire.ts';
import type { ApplicationChange, Effect } from './core/effects.ts';
import { onMasterConnection, onMasterMessages, onMasterSession } from './core/masters/allocate.ts';
import { onNodeConnection, onNodeMessages, onNodeSession } from './core/nodes/heartbeat.ts';
import { schedule } from './core/schedule.ts';
import type { State } from './core/state.ts';
import { tick } from './core/tick.ts';
import type { Store, Write } from './store/store.ts';
import { Turns } from './turns.ts';

// A few milliseconds of scheduling, after which the streams get their turn.
const STEPS_PER_SLICE = 250;
const RETRY_MS = 250;
// Past this, the nodes' full reports to a new process are cheaper than the backlog.
const MOST_HELD_EFFECTS = 1_000_000;

export interface Ports {
  clock: Clock;
  store: Store;
  log: Log;
  /** A write failed for good. Nothing that depended on it has been said, so stopping loses nothing. */
  failed(error: Error): void;
}

/**
 * Drives the core: feeds it the streams and the time, and carries out its effects. Nothing is sent
 * or answered until every write before it is durable. The daemon and the simulator both run this.
 *
 * A write that fails for a retryable reason stalls it: the streams are still read, but nothing is
 * scheduled and no deadline draws nearer until the same write succeeds.
 */
export class Runtime {
  /** The simulator lowers it to schedule step by step. */
  stepsPerSlice = STEPS_PER_SLICE;
  private readonly nodes: StreamServer<ToNode, FromNode>;
  private readonly masters: StreamServer<ToMaster, FromMaster>;
  private readonly watchers = new Map<string, Set<(change: ApplicationChange) => void>>();
  private readonly stallWatchers = new Set<(stall: Reason) => void>();
  private writes: Write[] = [];
  private afterWrites: (() => void)[] = [];
  private committing = false;
  private hasCommitted = false;
  private failure: Reason | undefined;
  private cancelRetry: Cancel | undefined;
  private stopped = false;
  /** A caller waits for what is in `afterWrites`. */
  private isAwaited = false;
  private readonly turns: Turns;
  private readonly stopTicking: Cancel;

  constructor(
    readonly state: State,
    private readonly ports: Ports,
  ) {
    const options = { clusterId: state.clusterId, epoch: state.epoch, beatMs: state.settings.heartbeatMs };
    this.nodes = new StreamServer(options, {
      sessionStarted: (node) => this.run(() => onNodeSession(state, node)),
      connectionChanged: (node, connected) => this.run(() => onNodeConnection(state, node, connected)),
      received: (node, messages) => this.run(() => onNodeMessages(state, node, messages)),
      whenDurable: (refuse) => this.whenDurable(refuse),
    });
    this.masters = new StreamServer(options, {
      sessionStarted: (attemptId) => this.run(() => onMasterSession(state, attemptId)),
      connectionChanged: (attemptId, connected) => this.run(() => onMasterConnection(state, attemptId, connected)),
      received: (attemptId, messages) => this.run(() => onMasterMessages(state, attemptId, messages)),
      whenDurable: (refuse) => this.whenDurable(refuse),
    });
    this.turns = new Turns(ports.clock, () => this.turn());
    this.stopTicking = every(ports.clock, state.settings.tickMs, () => {
      if (!this.failure) this.run(() => tick(state));
    });
    this.run(() => {});
  }

  /** Holds only what is durable. */
  get store(): Pick<Store, 'scan'> {
    return this.ports.store;
  }

  /** Why nothing can be made durable, and so nothing answered, at present. */
  get stall(): Reason | undefined {
    return this.failure;
  }

  /** Why no new job is taken at present. */
  get refusal(): Reason | undefined {
    return this.failure ?? this.ports.store.shortage;
  }

  acceptNode(wire: Wire<ToNode>, principal: Principal): WireListener<FromNode> {
    return this.nodes.accept(
      wire,
      (node) => requireSubject(principal, node),
      (node) => this.state.nodeBearers.set(node, principal),
    );
  }

  acceptMaster(wire: Wire<ToMaster>, principal: Principal): WireListener<FromMaster> {
    return this.masters.accept(wire, (attemptId) => requireSubject(principal, attemptId));
  }

  /** Every input to the core goes through here. */
  run<Result>(input: (state: State) => Result): Result {
    try {
      return input(this.state);
    } finally {
      this.takeEffects();
      this.turns.soon();
    }
  }

  /** Calls back once everything that the core has done so far is durable. */
  whenDurable(action: () => void): void {
    this.afterWrites.push(action);
    this.isAwaited = true;
    this.turns.atOnce();
  }

  watch(applicationId: string, listener: (change: ApplicationChange) => void): Cancel {
    const listeners = this.watchers.get(applicationId) ?? new Set();
    this.watchers.set(applicationId, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.watchers.delete(applicationId);
    };
  }

  /** Calls back each time that a write fails and is held. */
  watchStalls(listener: (stall: Reason) => void): Cancel {
    this.stallWatchers.add(listener);
    return () => void this.stallWatchers.delete(listener);
  }

  stop(): void {
    this.stopped = true;
    this.stopTicking();
    this.cancelRetry?.();
    this.turns.endPause();
  }

  private turn(): void {
    if (this.stopped || this.failure) return;
    const done = schedule(this.state, this.stepsPerSlice);
    if (done) this.turns.pauseFor(this.state.nodes.size);
    else if (this.stepsPerSlice > 0) this.turns.atOnce();
    this.takeEffects();
    this.commit();
  }

  private takeEffects(): void {
    for (const effect of this.state.outbox.take()) this.stage(effect);
  }

  private stage(effect: Effect): void {
    switch (effect.kind) {
      case 'write':
        this.writes.push(effect.write);
        break;
      case 'toNode':
        this.afterWrites.push(this.nodes.prepare(effect.node, effect.message, effect.message.$case === 'forget'));
        break;
      case 'toMaster':
        this.afterWrites.push(this.masters.prepare(effect.attemptId, effect.message));
        break;
      case 'announce':
        if (this.watchers.has(effect.change.applicationId)) this.afterWrites.push(() => this.announce(effect.change));
        break;
      case 'endNodeSession':
        this.nodes.end(effect.node, effect.reason);
        break;
      case 'endMasterSession':
        this.masters.end(effect.attemptId, effect.reason);
        break;
      case 'log':
        this.ports.log[effect.level](effect.fields, effect.message);
        break;
    }
  }

  private announce(change: ApplicationChange): void {
    for (const listener of this.watchers.get(change.applicationId) ?? []) listener(change);
  }

  /** One commit is in flight at a time. What arrives meanwhile makes up the next. */
  private commit(): void {
    if (this.committing || this.stopped) return;
    const { writes, afterWrites } = this;
    this.writes = [];
    this.afterWrites = [];
    this.isAwaited = false;
    if (writes.length === 0) this.release(afterWrites);
    else this.write(writes, afterWrites);
  }

  private write(writes: Write[], afterWrites: (() => void)[]): void {
    this.committing = true;
    this.ports.store.commit(writes, (error) => {
      if (this.stopped) return;
      if (error) {
        this.onFailure(error, () => this.write(writes, afterWrites));
        return;
      }
      if (this.failure) {
        this.ports.log.info({}, 'the store takes writes again');
        this.turns.soon();
      }
      this.failure = undefined;
      this.committing = false;
      this.hasCommitted = true;
      this.release(afterWrites);
      if (this.isAwaited || !this.turns.isPaused) this.commit();
      else if (this.writes.length + this.afterWrites.length > 0) this.turns.soon();
    });
  }

  private release(afterWrites: readonly (() => void)[]): void {
    for (const action of afterWrites) action();
    this.nodes.flush();
    this.masters.flush();
  }

  /** Before the first commit there is nothing to keep going, and whoever started this process waits for an answer. */
  private onFailure(error: Error, retry: () => void): void {
    const reason = reasonOf(error);
    if (!reason.retryable || !this.hasCommitted || this.writes.length + this.afterWrites.length > MOST_HELD_EFFECTS) {
      this.stop();
      this.ports.failed(error);
      return;
    }
    if (!this.failure)
      this.ports.log.error({ reason: reason.message }, 'holding everything until the store takes writes');
    this.failure = reason;
    for (const listener of this.stallWatchers) listener(reason);
    this.cancelRetry = this.ports.clock.after(RETRY_MS, retry);
  }
}
