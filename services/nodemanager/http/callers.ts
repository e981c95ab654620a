// Who calls over HTTP. A node cannot verify a user's token, so it asks the ResourceManager, whose rules then hold here.
import { randomBytes } from 'node:crypto';
import { ANONYMOUS } from '../../../lib/auth/access.ts';
import type { Principal, Role } from '../../../lib/auth/tokens.ts';
import type { Clock } from '../../../lib/clock.ts';
import type { CallerVerdict, IdentifyRequest } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

export const FRESH_MS = 10_000;
/** Lets monitoring go on through a restart or a failover. */
export const OUTAGE_MS = 300_000;
export const MOST_VERDICTS = 1000;

interface Known {
  verdict: CallerVerdict;
  heardMs: number;
}

export class Callers {
  /** By token, oldest first. */
  private readonly known = new Map<string, Known>();
  private readonly asking = new Map<string, Promise<CallerVerdict>>();
  private cookieSecret: Uint8Array | undefined;

  constructor(
    private readonly identify: (request: IdentifyRequest) => Promise<CallerVerdict>,
    private readonly clock: Pick<Clock, 'now'>,
  ) {}

  async authenticate(token = ''): Promise<Principal> {
    const { outcome } = await this.verdictOn(token);
    if (outcome?.$case !== 'caller') throw new HeddleError(outcome?.value ?? { code: 'BAD_TOKEN' });
    if (token === '') return ANONYMOUS;
    const { user, groups, role, expiresMs } = outcome.value;
    if (expiresMs !== undefined && expiresMs <= this.clock.now())
      throw new HeddleError({ code: 'TOKEN_EXPIRED', expiredMs: expiresMs });
    return { user, groups, role: role as Role };
  }

  /** What signs cookies, if `user.name` is to be believed. */
  async claimSecret(): Promise<Uint8Array | undefined> {
    this.cookieSecret ??= randomBytes(32);
    return (await this.verdictOn('')).trustsUserName ? this.cookieSecret : undefined;
  }

  async dashboard(): Promise<string> {
    return (await this.verdictOn('')).web;
  }

  private async verdictOn(token: string): Promise<CallerVerdict> {
    const known = this.known.get(token);
    const isWithin = (ms: number) => known !== undefined && this.clock.now() - known.heardMs < ms;
    if (known && isWithin(FRESH_MS)) return known.verdict;
    const answer = this.asking.get(token) ?? this.ask(token).finally(() => this.asking.delete(token));
    this.asking.set(token, answer);
    try {
      return await answer;
    } catch (error) {
      if (known && isWithin(OUTAGE_MS) && error instanceof HeddleError && error.reason.retryable) return known.verdict;
      throw error;
    }
  }

  private async ask(token: string): Promise<CallerVerdict> {
    const verdict = await this.identify({ token });
    this.known.delete(token);
    // Anyone can make up tokens, and they must not push out the real ones.
    if (token === '' || verdict.outcome?.$case === 'caller')
      this.known.set(token, { verdict, heardMs: this.clock.now() });
    const [oldest] = this.known.size > MOST_VERDICTS ? this.known.keys() : [];
    if (oldest !== undefined) this.known.delete(oldest);
    return verdict;
  }
}
