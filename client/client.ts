import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import {
  AdminDefinition,
  type ApplicationReport,
  ApplicationsDefinition,
  type ApplicationUpdate,
  ClusterDefinition,
  type Submission,
} from '../lib/protocol/messages.ts';
import { type HeddleError, hasCode } from '../lib/reasons/reasons.ts';
import { RpcChannel, type Stub } from '../lib/rpc/client.ts';
import type { Connection } from './connection.ts';

const RETRY_PAUSE_MS = 100;
/** Long enough for someone to notice a crashed ResourceManager and start it again. */
export const DEFAULT_PATIENCE_MS = 5 * 60_000;

export interface Patience {
  /** How long the ResourceManager may stay out of reach at a stretch. */
  patienceMs?: number;
  /** Called once each time that it goes out of reach. */
  onOutage?(): void;
  signal?: AbortSignal;
}

export const hasEnded = ({ state }: ApplicationReport): boolean =>
  state === 'FINISHED' || state === 'FAILED' || state === 'KILLED';

/** Tells a ResourceManager that is out of reach from a node that the ResourceManager cannot reach. */
export const isOutage = (error: unknown): error is HeddleError =>
  hasCode(error, 'UNREACHABLE') && error.reason.facts.service === 'ResourceManager';

export class HeddleClient {
  readonly applications: Stub<ApplicationsDefinition>;
  readonly cluster: Stub<ClusterDefinition>;
  readonly admin: Stub<AdminDefinition>;
  readonly address: string;
  private readonly channel: RpcChannel;

  constructor({ address, token }: Connection) {
    this.address = address;
    this.channel = new RpcChannel('ResourceManager', address);
    this.applications = this.channel.stub(ApplicationsDefinition, token);
    this.cluster = this.channel.stub(ClusterDefinition, token);
    this.admin = this.channel.stub(AdminDefinition, token);
  }

  /** Sending the same `submission` object again, after a call that got no answer, makes no second application. */
  submit(submission: Submission): Promise<ApplicationReport> {
    submission.requestId ||= randomUUID();
    return this.applications.submit(submission);
  }

  /** The Watch call, carried on across restarts of the ResourceManager. After one, earlier news comes again. */
  async *watch(applicationId: string, options: Patience = {}): AsyncGenerator<ApplicationUpdate> {
    const { patienceMs = DEFAULT_PATIENCE_MS, onOutage, signal } = options;
    let outageSinceMs: number | undefined;
    for (let ended = false; ; await pause(RETRY_PAUSE_MS, undefined, { signal })) {
      try {
        for await (const update of this.applications.watch({ applicationId }, signal)) {
          outageSinceMs = undefined;
          if (update.application) ended = hasEnded(update.application);
          yield update;
        }
        // A ResourceManager that is stopping may close the stream early.
        if (ended) return;
      } catch (error) {
        if (!isOutage(error)) throw error;
        if (outageSinceMs === undefined) onOutage?.();
        outageSinceMs ??= performance.now();
        if (performance.now() - outageSinceMs >= patienceMs) throw error;
      }
    }
  }

  /** The final report, once the application and all its containers have ended. */
  async waitFor(applicationId: string, options: Patience = {}): Promise<ApplicationReport> {
    let last: ApplicationReport | undefined;
    for await (const { application } of this.watch(applicationId, options)) last = application ?? last;
    return last ?? this.applications.getApplication({ applicationId });
  }

  close(): void {
    this.channel.close();
  }
}
