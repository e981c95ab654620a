import { requireSubject } from '../../lib/auth/access.ts';
import type { Principal } from '../../lib/auth/tokens.ts';
import { type Cancel, type Clock, coalesced, every } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import type { FromMaster, FromNode, ToMaster, ToNode } from '../../lib/protocol/messages.ts';
import { StreamServer } from '../../lib/stream/server.ts';
import type { Wire, WireListener } from '../../lib/stream/wire.ts';
import { schedule, tick } from './core/core.ts';
import type { ApplicationChange, Effect } from './core/effects.ts';
import { onMasterConnection, onMasterMessages, onMasterSession } from './core/masters.ts';
import { onNodeConnection, onNodeMessages, onNodeSession } from './core/nodes.ts';
import type { State } from './core/state.ts';
import type { Store, Write } from './store/store.ts';

// A few milliseconds of scheduling, after which the streams get their turn.
const STEPS_PER_SLICE = 250;

export interface Ports {
  clock: Clock;
  store: Store;
  log: Log;
  /** A write failed. Nothing that depended on it has been said, so stopping loses nothing. */
  failed(error: Error): void;
}

/**
 * Drives the core: feeds it the streams and the time, and carries out its effects. Nothing is sent
 * or answered until every write before it is durable. The daemon and the simulator both run this.
 */
export class Runtime {
  /** The simulator lowers it to schedule step by step. */
  stepsPerSlice = STEPS_PER_SLICE;
  private readonly nodes: StreamServer<ToNode, FromNode>;
  private readonly masters: StreamServer<ToMaster, FromMaster>;
  private readonly watchers = new Map<string, Set<(change: ApplicationChange) => void>>();
  private writes: Write[] = [];
  private afterWrites: (() => void)[] = [];
  private committing = false;
  private stopped = false;
  private readonly turnSoon: () => void;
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
    });
    this.masters = new StreamServer(options, {
      sessionStarted: (attemptId) => this.run(() => onMasterSession(state, attemptId)),
      connectionChanged: (attemptId, connected) => this.run(() => onMasterConnection(state, attemptId, connected)),
      received: (attemptId, messages) => this.run(() => onMasterMessages(state, attemptId, messages)),
    });
    this.turnSoon = coalesced(ports.clock, () => this.turn());
    this.stopTicking = every(ports.clock, state.settings.tickMs, () => this.run(() => tick(state)));
    this.run(() => {});
  }

  acceptNode(wire: Wire<ToNode>, principal: Principal): WireListener<FromNode> {
    return this.nodes.accept(wire, (node) => requireSubject(principal, node));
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
      this.turnSoon();
    }
  }

  /** Calls back once everything that the core has done so far is durable. */
  whenDurable(action: () => void): void {
    this.afterWrites.push(action);
    this.turnSoon();
  }

  watch(applicationId: string, listener: (change: ApplicationChange) => void): Cancel {
    const listeners = this.watchers.get(applicationId) ?? new Set();
    this.watchers.set(applicationId, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.watchers.delete(applicationId);
    };
  }

  stop(): void {
    this.stopped = true;
    this.stopTicking();
  }

  private turn(): void {
    if (this.stopped) return;
    const done = schedule(this.state, this.stepsPerSlice);
    if (!done && this.stepsPerSlice > 0) this.turnSoon();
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
        this.afterWrites.push(this.nodes.prepare(effect.node, effect.message));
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
    const release = () => {
      for (const action of afterWrites) action();
      this.nodes.flush();
      this.masters.flush();
    };
    if (writes.length === 0) {
      release();
      return;
    }
    this.committing = true;
    this.ports.store.commit(writes, (error) => {
      if (this.stopped) return;
      if (error) {
        this.stop();
        this.ports.failed(error);
        return;
      }
      this.committing = false;
      release();
      this.commit();
    });
  }
}
