import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { hasEnded } from '../lib/protocol/application-state.ts';
import {
  AdminDefinition,
  type ApplicationReport,
  ApplicationsDefinition,
  type ApplicationUpdate,
  ClusterDefinition,
  FilesDefinition,
  OverviewDefinition,
  type Submission,
  TokensDefinition,
} from '../lib/protocol/messages.ts';
import { hasCode } from '../lib/reasons/reasons.ts';
import { RpcChannel, type Stub } from '../lib/rpc/client.ts';
import type { Connection } from './connection.ts';

const RETRY_PAUSE_MS = 100;
const DEFAULT_PATIENCE_MS = 60_000;

export interface Patience {
  /** How long the ResourceManager may stay out of reach at a stretch. */
  patienceMs?: number;
  /** Called once each time that it goes out of reach. */
  onOutage?(): void;
  signal?: AbortSignal;
}

/** Tells a ResourceManager that is out of reach from a node that the ResourceManager cannot reach. */
export const isOutage = (error: unknown): boolean =>
  (['STANDBY', 'RECOVERING', 'ETCD_UNAVAILABLE', 'ETCD_WRITE_OVERTAKEN'] as const).some((code) =>
    hasCode(error, code),
  ) ||
  (hasCode(error, 'UNREACHABLE') && error.reason.facts.service === 'ResourceManager');

export class HeddleClient {
  readonly applications: Stub<ApplicationsDefinition>;
  readonly cluster: Stub<ClusterDefinition>;
  readonly admin: Stub<AdminDefinition>;
  readonly files: Stub<FilesDefinition>;
  readonly overview: Stub<OverviewDefinition>;
  readonly tokens: Stub<TokensDefinition>;
  readonly address: string;
  readonly token: Connection['token'];
  private readonly channel: RpcChannel;

  constructor({ address, token }: Connection) {
    this.address = address;
    this.token = token;
    this.channel = new RpcChannel('ResourceManager', address);
    this.applications = this.channel.stub(ApplicationsDefinition, token);
    this.cluster = this.channel.stub(ClusterDefinition, token);
    this.admin = this.channel.stub(AdminDefinition, token);
    this.files = this.channel.stub(FilesDefinition, token);
    this.tokens = this.channel.stub(TokensDefinition, token);
    this.overview = this.channel.stub(OverviewDefinition, token);
  }

  /** Fails at once if the only ResourceManager is away. If one goes away mid-call, asks again, which makes no second job. */
  async submit(submission: Submission, patience: Patience = {}): Promise<ApplicationReport> {
    const request = { ...submission, requestId: submission.requestId || randomUUID() };
    // Among several, that none answers just now is what a failover looks like.
    if (!this.address.includes(',')) await this.cluster.getCluster();
    return patiently(() => this.applications.submit(request), patience);
  }

  /** The Watch call, carried on across restarts of the ResourceManager. After one, earlier news comes again. */
  async *watch(applicationId: string, patience: Patience = {}): AsyncGenerator<ApplicationUpdate> {
    const outage = new Outage(patience);
    for (let ended = false; ; await pause(RETRY_PAUSE_MS, undefined, { signal: patience.signal })) {
      try {
        for await (const update of this.applications.watch({ applicationId }, patience.signal)) {
          outage.end();
          if (update.application) ended = hasEnded(update.application);
          yield update;
        }
        // A ResourceManager that is stopping may close the stream early.
        if (ended) return;
      } catch (error) {
        outage.endure(error);
      }
    }
  }

  /** The final report, once the application and all its containers have ended. */
  async waitFor(applicationId: string, patience: Patience = {}): Promise<ApplicationReport> {
    let last: ApplicationReport | undefined;
    for await (const { application } of this.watch(applicationId, patience)) last = application ?? last;
    return last ?? this.applications.getApplication({ applicationId });
  }

  close(): void {
    this.channel.close();
  }
}

/** Repeats a call that is safe to repeat while the ResourceManager is out of reach. */
export async function patiently<T>(call: () => Promise<T>, patience: Patience): Promise<T> {
  const outage = new Outage(patience);
  for (; ; await pause(RETRY_PAUSE_MS, undefined, { signal: patience.signal })) {
    try {
      return await call();
    } catch (error) {
      outage.endure(error);
    }
  }
}

class Outage {
  private sinceMs: number | undefined;

  constructor(private readonly patience: Patience) {}

  /** Throws `error` unless it is an outage that is still worth waiting out. */
  endure(error: unknown): void {
    if (!isOutage(error)) throw error;
    if (this.sinceMs === undefined) this.patience.onOutage?.();
    this.sinceMs ??= performance.now();
    if (performance.now() - this.sinceMs >= (this.patience.patienceMs ?? DEFAULT_PATIENCE_MS)) throw error;
  }

  end(): void {
    this.sinceMs = undefined;
  }
}
