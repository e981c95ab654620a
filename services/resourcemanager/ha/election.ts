// Whoever creates the key `leader` leads. The key hangs on a lease, so etcd removes it when its holder falls silent.
import { randomInt } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Etcd3, ICompare, IRequestOp } from 'etcd3';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Etcd } from './etcd.ts';

const LEADER = 'leader';
const RENEWALS_PER_LEASE = 8;
/** A silent member takes this much of the lease before the next is tried. */
const CALL_SHARE = 0.25;
/** The rest is a margin for clocks that run at different rates. */
const TRUSTED_SHARE = 0.9;

/** Both clocks, because the steady one stands still while a machine sleeps, and the other can be set back. */
const moment = () => ({ steadyMs: performance.now(), wallMs: Date.now() });
type Moment = ReturnType<typeof moment>;
const elapsedMs = ({ steadyMs, wallMs }: Moment) => Math.max(performance.now() - steadyMs, Date.now() - wallMs);

interface Lease {
  id: string;
  lengthMs: number;
  /** When it was asked for, or last renewed. etcd began to count no earlier. */
  provenAt: Moment;
}

/** One spell as the leader. Once lost it is never regained: the next election makes another. */
export class Leadership {
  /** Resolves with the cause. */
  readonly lost: Promise<HeddleError>;
  private readonly ending = new AbortController();

  constructor(
    private readonly etcd: Etcd,
    private readonly lease: Lease,
    private readonly claim: Buffer,
  ) {
    const { signal } = this.ending;
    this.lost = new Promise((resolve) => signal.addEventListener('abort', () => resolve(signal.reason)));
    void this.keepRenewing();
  }

  /** It asks the clock, not a timer, so that it is right in the first instant after a pause. */
  isHeld(): boolean {
    const { provenAt, lengthMs } = this.lease;
    if (elapsedMs(provenAt) > lengthMs * TRUSTED_SHARE) this.end('it could not renew its lease in time');
    return !this.ending.signal.aborted;
  }

  /** A transaction that etcd applies only while the election key is ours. Undefined if a condition did not hold. */
  async write(operations: IRequestOp[], conditions: ICompare[] = []): Promise<{ revision: number } | undefined> {
    if (!this.isHeld()) throw this.ending.signal.reason;
    const key = this.etcd.key(LEADER);
    const compare: ICompare[] = [{ key, target: 'Value', result: 'Equal', value: this.claim }, ...conditions];
    const { succeeded, header } = await this.etcd.call(({ kv }, options) =>
      kv.txn({ compare, success: operations }, options),
    );
    if (succeeded) return { revision: Number(header.revision) };
    await this.checkClaim();
    this.ending.signal.throwIfAborted();
    return undefined;
  }

  end(detail: string): void {
    if (!this.ending.signal.aborted) this.ending.abort(new HeddleError({ code: 'LEADERSHIP_LOST', detail }));
  }

  private async keepRenewing(): Promise<void> {
    const { lease } = this;
    const timeoutMs = lease.lengthMs * CALL_SHARE;
    while (this.isHeld()) {
      const askedAt = moment();
      try {
        const isAlive = await this.etcd.call((client, options) => renew(client, lease.id, options), timeoutMs);
        if (!isAlive) this.end('its lease ran out');
        // A member that is cut off may still renew a lease, but cannot answer this read.
        await this.checkClaim(timeoutMs);
        if (this.isHeld()) lease.provenAt = askedAt;
      } catch {
        // There are more tries until `isHeld` says otherwise.
      }
      const pauseMs = Math.max(0, lease.lengthMs / RENEWALS_PER_LEASE - elapsedMs(askedAt));
      await setTimeout(pauseMs, undefined, { signal: this.ending.signal }).catch(() => {});
    }
  }

  private async checkClaim(timeoutMs?: number): Promise<void> {
    const leader = await this.etcd.get(LEADER, timeoutMs);
    if (!leader?.value.equals(this.claim)) this.end('the election key is no longer its own');
  }
}

export class Election {
  /** Who else led at the last look. */
  leader: string | undefined;
  /** The lease that etcd may still hold for us. */
  private leaseId: string | undefined;
  private leadership: Leadership | undefined;
  private readonly timeoutMs: number;

  constructor(
    private readonly etcd: Etcd,
    private readonly name: string,
    private readonly leaseSeconds: number,
  ) {
    this.timeoutMs = leaseSeconds * 1000 * CALL_SHARE;
  }

  /** Undefined if another leads. */
  async stand(): Promise<Leadership | undefined> {
    await this.resign();
    const held = await this.etcd.get(LEADER, this.timeoutMs);
    const holder = held?.value.toString().replace(/ \d+$/, '');
    this.leader = holder === this.name ? undefined : holder;
    if (held) return undefined;
    // We choose the id, so that we can revoke a lease whose grant went unanswered.
    const id = String(randomInt(1, 2 ** 48));
    this.leaseId = id;
    const provenAt = moment();
    const { TTL } = await this.etcd.call(({ leaseClient }, options) =>
      leaseClient.leaseGrant({ ID: id, TTL: this.leaseSeconds }, options),
    );
    const claim = Buffer.from(`${this.name} ${id}`);
    if (!(await this.etcd.create(LEADER, claim, id))) return undefined;
    this.leadership = new Leadership(this.etcd, { id, lengthMs: Number(TTL) * 1000, provenAt }, claim);
    return this.leadership;
  }

  /** Frees the election key at once, if it is ours. */
  async resign(): Promise<void> {
    this.leadership?.end('it resigned');
    const { leaseId: ID } = this;
    if (ID === undefined) return;
    await this.etcd.call(
      ({ leaseClient }, options) =>
        leaseClient.leaseRevoke({ ID }, options).catch((error: Error) => {
          if (!error.message.includes('lease not found')) throw error;
        }),
      this.timeoutMs,
    );
    this.leaseId = undefined;
  }
}

/** False if etcd no longer knows the lease. */
async function renew({ leaseClient }: Etcd3, ID: string, options: { deadline: number }): Promise<boolean> {
  const stream = await leaseClient.leaseKeepAlive(options);
  return new Promise<boolean>((resolve, reject) => {
    stream.on('data', ({ TTL }) => resolve(Number(TTL) > 0));
    stream.on('error', reject);
    stream.on('end', () => reject(new Error('the renewal went unanswered')));
    stream.write({ ID });
  }).finally(() => stream.end());
}
