import { setTimeout } from 'node:timers/promises';
import { every } from '../../../lib/clock.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { haKeys } from '../../../lib/config/keys/ha.ts';
import { resourceManagerKeys } from '../../../lib/config/keys/resourcemanager.ts';
import type { Log } from '../../../lib/log.ts';
import type { Reason } from '../../../lib/protocol/messages.ts';
import { HeddleError, hasCode, messageOf, reasonOf } from '../../../lib/reasons/reasons.ts';
import { systemClock } from '../../../lib/system/clock.ts';
import { adoptSecret } from '../../../lib/system/credentials.ts';
import { EtcdStore, holdsCluster, newestKey } from '../store/etcd-store.ts';
import { etcdTrace, hasLocalStore, leaveEtcdTrace } from '../store/traces.ts';
import type { Mandate, Term } from '../term.ts';
import { followKey } from '../token-files.ts';
import { Election, type Leadership } from './election.ts';
import { Etcd } from './etcd.ts';
import { requireNoPast, requireSharedFiles, sharedSecret } from './shared.ts';

const POLL_MS = 200;

interface Duties {
  log: Log;
  tokensWritten(stateDirectory: string): void;
  startTerm(mandate: Mandate): Promise<Term>;
}

/** A highly available ResourceManager: a standby until it wins an election, and a standby again when its term ends. */
export class Candidate {
  /** Why it could not take over at present. */
  problem: string | undefined = 'It has not reached etcd yet.';
  private readonly etcd: Etcd;
  private readonly election: Election;
  private readonly stopping = new AbortController();
  /** The code of the problem that was logged last. */
  private reported: string | undefined;
  private secret: Buffer | undefined;
  private keySalt = '';
  private running: Promise<void> | undefined;
  private leadership: Leadership | undefined;

  constructor(
    id: string,
    private readonly configuration: Configuration,
    private readonly duties: Duties,
  ) {
    this.etcd = new Etcd(configuration);
    this.election = new Election(this.etcd, id, configuration.get(haKeys.leaseSeconds));
  }

  /** The id of the ResourceManager that leads instead, if that is known. */
  get leader(): string | undefined {
    return this.problem ? undefined : this.election.leader;
  }

  /** Rejects on a fault that waiting cannot cure, such as a damaged store. */
  run(): Promise<void> {
    this.running = this.keepStanding();
    return this.running;
  }

  /** Hands over at once. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.leadership?.end('it is stopping');
    await this.running?.catch(() => {});
    // If etcd is out of reach, the lease runs out by itself.
    await this.election.resign().catch(() => {});
    this.etcd.close();
  }

  private async keepStanding(): Promise<void> {
    const { signal } = this.stopping;
    let hasJoined = false;
    while (!signal.aborted) {
      try {
        // Until the first leader has written the cluster's record, there is no trace of it to leave.
        if (!hasJoined) hasJoined = (await this.join()).isFounded;
        this.leadership = await this.election.stand();
        if (this.leadership && !signal.aborted) await this.lead(this.leadership);
        else await this.standBy();
      } catch (error) {
        if (hasCode(error, 'LEADERSHIP_LOST')) this.duties.log.warn({ reason: error.message }, 'became a standby');
        else if (reasonOf(error).retryable) this.report(reasonOf(error));
        else throw error;
        // etcd may come back with other contents, as after a restore.
        hasJoined = false;
        await this.election.resign().catch(() => {});
      }
      await setTimeout(POLL_MS, undefined, { signal }).catch(() => {});
    }
  }

  /**
   * Checks that etcd and the directory of files are this cluster's, and adopts its secret, which writes the token files.
   * It runs at the start, after any fault, and before each term, since etcd's contents may have been replaced.
   */
  private async join(): Promise<{ secret: Buffer; isFounded: boolean }> {
    const directory = this.configuration.get(resourceManagerKeys.stateDirectory);
    const isFounded = await holdsCluster(this.etcd);
    if (!isFounded) requireNoPast(this.etcd, directory);
    const secret = await sharedSecret(this.etcd, directory);
    await requireSharedFiles(this.etcd, this.configuration, secret).catch((error) => {
      const isAway = hasCode(error, 'FILES_DIRECTORY_NOT_SHARED') || hasCode(error, 'FILES_DIRECTORY_UNUSABLE');
      // It was there at the first join, so the fault is the mount's and not the configuration's.
      throw isAway && this.secret ? new HeddleError({ code: 'FILES_DIRECTORY_AWAY', fault: messageOf(error) }) : error;
    });
    // Only when it is news, so that a disk that has filled since cannot stop a takeover.
    if (!this.secret?.equals(secret)) {
      adoptSecret(directory, secret);
      this.duties.tokensWritten(directory);
    }
    this.secret = secret;
    if (isFounded) this.leaveTrace();
    return { secret, isFounded };
  }

  /** A standby's token files follow a rotation too. */
  private async standBy(): Promise<void> {
    const key = await newestKey(this.etcd);
    if (key && key.salt !== this.keySalt) {
      this.keySalt = key.salt;
      followKey(this.configuration.get(resourceManagerKeys.stateDirectory), key, this.duties);
    }
    this.report(undefined);
  }

  /** A full disk must not stop a takeover. */
  private leaveTrace(): void {
    const directory = this.configuration.get(resourceManagerKeys.stateDirectory);
    try {
      if (!etcdTrace(directory) && hasLocalStore(directory))
        this.duties.log.warn({ directory }, 'the local store is not used, since the cluster is in etcd');
      leaveEtcdTrace(directory, this.etcd.path);
    } catch (error) {
      this.duties.log.warn({ reason: messageOf(error) }, 'could not note that the cluster is in etcd');
    }
  }

  /** Throws what ended the term, unless that was `stop`. */
  private async lead(leadership: Leadership): Promise<void> {
    const { log, startTerm } = this.duties;
    const store = new EtcdStore(this.etcd, leadership);
    const { secret } = await this.join();
    const term = await startTerm({ store, path: this.etcd.path, secret, isHeld: () => leadership.isHeld() });
    this.leaveTrace();
    this.report(undefined);
    log.info({ epoch: term.state.epoch }, 'became the active ResourceManager');
    const compact = () =>
      store.compact().catch((error) => log.warn({ reason: messageOf(error) }, 'could not compact etcd'));
    const compactionMs = this.configuration.get(haKeys.compactionMs);
    const stopCompacting = compactionMs > 0 ? every(systemClock, compactionMs, compact) : undefined;
    const cause = await Promise.race([leadership.lost, term.failed]);
    stopCompacting?.();
    term.close();
    if (!this.stopping.signal.aborted) throw cause;
  }

  private report(reason: Reason | undefined): void {
    if (reason && this.reported !== reason.code)
      this.duties.log.error({ reason: reason.message }, 'cannot take part in elections');
    if (!reason && this.reported) this.duties.log.info({}, 'takes part in elections again');
    this.reported = reason?.code;
    this.problem = reason?.message;
  }
}
