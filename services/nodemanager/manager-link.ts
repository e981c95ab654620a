import { Keyring } from '../../lib/auth/keyring.ts';
import type { Cancel, Clock } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import type { FromNode, NodeKeys, NodeRegistered, Reason, ToNode } from '../../lib/protocol/messages.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { StreamClient } from '../../lib/stream/client.ts';
import type { Dial } from '../../lib/stream/wire.ts';
import type { Registration } from './core/grants.ts';

const FAREWELL_WAIT_MS = 2000;

export interface LinkOptions {
  clock: Clock;
  dial: Dial<FromNode, ToNode>;
  log: Log;
  onRegistered?: () => void;
  /** Gives the token to call the ResourceManager with from now on. */
  onToken?: (token: string) => void;
  /** The ResourceManager will never have this node. */
  onRefused?: (reason: Reason) => void;
}

/** What concerns the node's containers and applications, and not the link itself. */
export type Order = Exclude<ToNode, { $case: 'registered' | 'keys' | 'farewell' }>;

interface LinkedNode {
  fullState(): FromNode[];
  obey(order: Order): void;
}

/** A node's membership of the cluster: its stream to the ResourceManager, its registration, and its keys. */
export class ManagerLink {
  /** Unset until the first. It outlasts an outage, so that AppMasters are served meanwhile. */
  registration: Registration | undefined;
  private readonly stream: StreamClient<FromNode, ToNode>;
  private sessionEpoch = 0;
  private sessionRegistered = false;
  private outage: Reason | undefined;
  /** The stream broke, and no dial has failed since. The ResourceManager is most likely still there. */
  private hasJustBroken = false;
  private onFarewell: (() => void) | undefined;
  private cancelWait: Cancel = () => {};

  constructor(
    private readonly name: string,
    private readonly node: LinkedNode,
    private readonly options: LinkOptions,
  ) {
    this.stream = new StreamClient(name, options.dial, options.clock, {
      sessionStarted: (epoch) => this.onSession(epoch),
      received: (message) => this.onMessage(message),
      interrupted: (reason, downMs) => this.onInterrupted(reason, downMs),
      refused: (reason) => {
        this.onFarewell?.();
        options.onRefused?.(reason);
      },
    });
  }

  get connected(): boolean {
    return this.stream.connected;
  }

  get isRegistered(): boolean {
    return this.stream.connected && this.sessionRegistered;
  }

  /** Why the node is not in the cluster, if it is not. */
  get problem(): Reason | undefined {
    return this.isRegistered ? undefined : (this.outage ?? explain({ code: 'NODE_NOT_REGISTERED', node: this.name }));
  }

  connect(): void {
    this.stream.connect();
  }

  send(message: FromNode): void {
    this.stream.send(message);
  }

  /** Says that the node is leaving, and waits a little for the answer. */
  takeLeave(done: () => void): void {
    const finish = () => {
      this.onFarewell = undefined;
      done();
    };
    if (!this.stream.connected && !this.hasJustBroken) {
      finish();
      return;
    }
    this.onFarewell = finish;
    this.cancelWait = this.options.clock.after(FAREWELL_WAIT_MS, finish);
    this.stream.send({ $case: 'shutdown', value: {} });
  }

  /** Sends what is queued, and dials again. */
  reconnect(): void {
    this.stream.close();
    this.stream.connect();
  }

  close(): void {
    this.cancelWait();
    this.stream.close();
  }

  private onSession(epoch: number): void {
    this.sessionEpoch = epoch;
    this.sessionRegistered = false;
    this.registration &&= { ...this.registration, epoch };
    for (const message of this.node.fullState()) this.stream.send(message);
    if (this.onFarewell) this.stream.send({ $case: 'shutdown', value: {} });
  }

  private onMessage(message: ToNode): void {
    this.outage = undefined;
    if (message.$case === 'registered') this.onRegistered(message.value);
    else if (message.$case === 'keys') this.onKeys(message.value);
    else if (message.$case === 'farewell') this.onFarewell?.();
    else this.node.obey(message);
  }

  private onRegistered({ keys, warnings }: NodeRegistered): void {
    const { log } = this.options;
    this.registration = { node: this.name, keys: new Keyring(keys), epoch: this.sessionEpoch };
    this.sessionRegistered = true;
    log.info({ node: this.name, epoch: this.sessionEpoch }, 'registered with the ResourceManager');
    for (const { code, message } of warnings) log.warn({ code, reason: message }, 'registered with a warning');
    this.options.onRegistered?.();
  }

  private onKeys({ keys, token }: NodeKeys): void {
    const keyring = new Keyring(keys);
    this.registration &&= { ...this.registration, keys: keyring };
    if (token) this.options.onToken?.(token);
    this.stream.send({ $case: 'holdsKey', value: keyring.newest.id });
  }

  private onInterrupted(reason: Reason, downMs: number): void {
    this.hasJustBroken = downMs === 0;
    if (this.onFarewell) {
      if (!this.hasJustBroken) this.onFarewell();
      return;
    }
    if (this.outage?.code !== reason.code) {
      this.options.log.warn({ code: reason.code, reason: reason.message }, 'waiting for the ResourceManager');
    }
    this.outage = reason;
  }
}
