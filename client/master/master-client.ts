import type { Clock } from '../../lib/clock.ts';
import { MOST_EVENTS } from '../../lib/protocol/limits.ts';
import type {
  Ask,
  BlacklistChange,
  ContainerReport,
  FromMaster,
  JobEvent,
  JobOutcome,
  JobProgress,
  MasterEndpoint,
  MasterRegistered,
  Reason,
  ToMaster,
} from '../../lib/protocol/messages.ts';
import { sameData } from '../../lib/protocol/same-data.ts';
import { StreamClient } from '../../lib/stream/client.ts';
import type { Dial } from '../../lib/stream/wire.ts';

/** Old events are dropped this many at a time. Each may quote 4 KiB of a task's stderr. */
const SPARE_EVENTS = 1000;

/** What an AppMaster needs of a container that it did not start. There may be 100,000, and they come at once. */
export type PastContainer = ReturnType<typeof essenceOf>;

function essenceOf(report: ContainerReport) {
  const { id, node, partition, resource, tag, state, exitStatus, diagnostics, grantedMs, finishedMs } = report;
  // A copy, or the note would keep the whole frame that it came in alive.
  const note: Uint8Array | undefined = report.note && Buffer.from(report.note);
  return { id, node, partition, resource, tag, state, exitStatus, diagnostics, grantedMs, finishedMs, note };
}

/** What earlier attempts left. The containers that still run are now this attempt's. */
export interface Inheritance {
  containers: PastContainer[];
  events: JobEvent[];
}

export type News = Exclude<ToMaster, { $case: 'pastContainer' | 'pastEvent' | 'finished' }>;

export interface MasterHandler {
  /** Called once, before any news. Each later session's registration is news. */
  registered(registration: MasterRegistered, inheritance: Inheritance): void;
  news(news: News): void;
  /** The ResourceManager has been out of reach for `downMs`. */
  interrupted(reason: Reason, downMs: number): void;
  /** The outcome is durable or, given a reason, the attempt is over. The client is closed. */
  ended(reason?: Reason): void;
}

/** An AppMaster's side of Allocate. It remembers its own state, so its user never sees a break or a restart. */
export class MasterClient {
  private readonly stream: StreamClient<FromMaster, ToMaster>;
  /** Each with the count still wanted, and the grants seen in this session. */
  private readonly asks = new Map<number, Ask>();
  /** Container id to node. */
  private readonly held = new Map<string, string>();
  /** Those of them that may or may not have started. */
  private readonly revoked = new Set<string>();
  private readonly blacklist = new Set<string>();
  private events: JobEvent[] = [];
  private nextEventIndex = 0;
  private progress: JobProgress | undefined;
  private outcome: JobOutcome | undefined;
  /** Undefined once it has been handed over. */
  private inheritance: Inheritance | undefined = { containers: [], events: [] };

  constructor(
    attemptId: string,
    dial: Dial<FromMaster, ToMaster>,
    clock: Clock,
    private readonly handler: MasterHandler,
    private readonly endpoint?: MasterEndpoint,
  ) {
    this.stream = new StreamClient(attemptId, dial, clock, {
      sessionStarted: () => this.sendFullState(),
      received: (message) => this.receive(message),
      interrupted: (reason, downMs) => handler.interrupted(reason, downMs),
      refused: (reason) => handler.ended(reason),
    });
  }

  connect(): void {
    this.stream.connect();
  }

  close(): void {
    this.stream.close();
  }

  /** `count` is how many more containers are wanted as of now. Repeating an ask costs nothing. */
  ask(wanted: Ask): void {
    const known = this.asks.get(wanted.id);
    const ask = { ...wanted, grantsSeen: known?.grantsSeen ?? 0 };
    if (known ? sameData(known, ask) : ask.count === 0 && !ask.listsNodes) return;
    this.asks.set(ask.id, ask);
    this.stream.send({ $case: 'ask', value: ask });
  }

  /** For a start that got no answer. A completion follows either way: at once, or when the container has run. */
  revoke(containerId: string): void {
    this.revoked.add(containerId);
    this.stream.send({ $case: 'revoke', value: containerId });
  }

  release(containerId: string): void {
    this.revoked.delete(containerId);
    if (this.held.delete(containerId)) this.stream.send({ $case: 'release', value: containerId });
  }

  changeBlacklist(change: BlacklistChange): void {
    for (const node of change.additions) this.blacklist.add(node);
    for (const node of change.removals) this.blacklist.delete(node);
    this.stream.send({ $case: 'blacklist', value: change });
  }

  report(progress: JobProgress): void {
    this.progress = progress;
    this.stream.send({ $case: 'progress', value: progress });
  }

  /** The event's index is set here. */
  record(given: JobEvent): void {
    const event = { ...given, index: this.nextEventIndex++ };
    if (this.events.push(event) > MOST_EVENTS + SPARE_EVENTS) this.events = this.events.slice(-MOST_EVENTS);
    this.stream.send({ $case: 'event', value: event });
  }

  finish(outcome: JobOutcome): void {
    this.outcome = outcome;
    this.stream.send({ $case: 'finish', value: outcome });
  }

  private sendFullState(): void {
    const { stream } = this;
    if (this.inheritance) this.inheritance = { containers: [], events: [] };
    for (const [containerId, node] of this.held) stream.send({ $case: 'holds', value: { containerId, node } });
    for (const value of this.revoked) stream.send({ $case: 'revoke', value });
    if (this.blacklist.size > 0)
      stream.send({ $case: 'blacklist', value: { additions: [...this.blacklist], removals: [] } });
    for (const ask of [...this.asks.values()].map((known) => ({ ...known, grantsSeen: 0 }))) {
      this.asks.set(ask.id, ask);
      stream.send({ $case: 'ask', value: ask });
    }
    for (const event of this.events.slice(-MOST_EVENTS)) stream.send({ $case: 'event', value: event });
    if (this.progress) stream.send({ $case: 'progress', value: this.progress });
    stream.send({
      $case: 'synced',
      value: { wantsHistory: this.inheritance !== undefined, endpoint: this.endpoint, isHadoop: false },
    });
    if (this.outcome) stream.send({ $case: 'finish', value: this.outcome });
  }

  private receive(message: ToMaster): void {
    switch (message.$case) {
      case 'pastContainer':
        this.inheritance?.containers.push(essenceOf(message.value));
        return;
      case 'pastEvent':
        this.inheritance?.events.push(message.value);
        return;
      case 'registered':
        if (!this.inheritance) break;
        this.handOver(message.value, this.inheritance);
        return;
      case 'finished':
        this.close();
        this.handler.ended();
        return;
      case 'grant':
        this.held.set(message.value.containerId, message.value.node);
        this.countGrant(message.value.askId);
        break;
      case 'completion':
        this.held.delete(message.value.id);
        this.revoked.delete(message.value.id);
        break;
    }
    this.handler.news(message);
  }

  private countGrant(askId: number): void {
    const ask = this.asks.get(askId);
    if (ask) this.asks.set(askId, { ...ask, count: Math.max(ask.count - 1, 0), grantsSeen: ask.grantsSeen + 1 });
  }

  private handOver(registration: MasterRegistered, inheritance: Inheritance): void {
    this.inheritance = undefined;
    for (const { id, node, state } of inheritance.containers) if (state !== 'COMPLETE') this.held.set(id, node);
    this.nextEventIndex = (inheritance.events.at(-1)?.index ?? -1) + 1;
    this.handler.registered(registration, inheritance);
  }
}
