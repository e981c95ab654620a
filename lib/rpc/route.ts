import * as grpc from '@grpc/grpc-js';
import type { Cause } from '../reasons/reasons.ts';
import { withoutPins } from '../tls/target.ts';
import { credentialsFor, diagnose } from '../tls/verify.ts';
import { TRANSPORT_OPTIONS } from './definitions.ts';

// The kernel of a frozen process still accepts connections, so silence has to count as a refusal.
export const CONNECT_TIMEOUT_MS = 1500;

const CLIENT_OPTIONS: grpc.ChannelOptions = {
  ...TRANSPORT_OPTIONS,
  // The defaults take up to half a minute to notice that a restarted server is back.
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 1000,
  // http_proxy would capture even 127.0.0.1.
  'grpc.enable_http_proxy': 0,
  // Retries buffer without regard to back-pressure.
  'grpc.enable_retries': 0,
  'grpc.per_rpc_retry_buffer_size': 0,
  'grpc.service_config_disable_resolution': 1,
  'grpc.dns_min_time_between_resolutions_ms': 1000,
  'grpc.use_local_subchannel_pool': 1,
  // With HTTP/2's own 64 KiB, a large transfer spends its time waiting for the window to open.
  'grpc-node.flow_control_window': 2 ** 20,
};

/** With somewhere else to go, it pays to give up on a silent server sooner. */
const FAILOVER_OPTIONS: grpc.ChannelOptions = {
  ...CLIENT_OPTIONS,
  'grpc.keepalive_time_ms': 1000,
  'grpc.keepalive_timeout_ms': 3000,
};

/** The servers that can answer for one service, and which of them to try first. */
export class Route {
  private readonly clients: grpc.Client[];
  private readonly targets: Map<grpc.Client, string>;

  /** `addresses` has commas between them, and each may have a pin. */
  constructor(addresses: string, overrides: grpc.ChannelOptions = {}) {
    const all = addresses.split(',');
    const options = { ...(all.length > 1 ? FAILOVER_OPTIONS : CLIENT_OPTIONS), ...overrides };
    const clientOf = (target: string) => new grpc.Client(`dns:${withoutPins(target)}`, credentialsFor(target), options);
    this.targets = new Map(all.map((target) => [clientOf(target), target]));
    this.clients = [...this.targets.keys()];
  }

  get hasAlternatives(): boolean {
    return this.clients.length > 1;
  }

  get first(): grpc.Client {
    return this.clients[0] as grpc.Client;
  }

  /** Each that takes a connection, in turn. A server that is the only one gets the call, to say why it fails. */
  async *connected(): AsyncIterable<grpc.Client> {
    for (const client of [...this.clients]) {
      if (!this.hasAlternatives || (await connects(client.getChannel()))) yield client;
      else this.passOver(client);
    }
  }

  /** The first disagreement over TLS with any of these that has failed to connect. */
  async mismatch(clients: readonly grpc.Client[] = this.clients): Promise<Cause | undefined> {
    const { TRANSIENT_FAILURE } = grpc.connectivityState;
    const failed = clients.filter((client) => client.getChannel().getConnectivityState(false) === TRANSIENT_FAILURE);
    const causes = await Promise.all(failed.map((client) => diagnose(this.targets.get(client) ?? '')));
    return causes.find(Boolean);
  }

  passOver(client: grpc.Client): void {
    if (this.first === client) this.clients.push(...this.clients.splice(0, 1));
  }

  close(): void {
    for (const client of this.clients) client.close();
  }
}

async function connects(channel: grpc.ChannelInterface): Promise<boolean> {
  const { IDLE, CONNECTING, READY } = grpc.connectivityState;
  const deadlineMs = Date.now() + CONNECT_TIMEOUT_MS;
  for (;;) {
    const state = channel.getConnectivityState(true);
    if (state !== IDLE && state !== CONNECTING) return state === READY;
    const timeout = await new Promise((resolve) => channel.watchConnectivityState(state, deadlineMs, resolve));
    if (timeout) return false;
  }
}
