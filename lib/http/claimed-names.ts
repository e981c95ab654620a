// Hadoop's "simple" sign-in: `?user.name=alice` is believed, and a cookie carries the name from then on.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hmac } from '../auth/hmac.ts';
import { issueToken, type Principal, verifyToken } from '../auth/tokens.ts';
import { isUserName } from '../ids.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { systemClock } from '../system/clock.ts';
import { firstOf } from './query.ts';

const COOKIE = /(?:^|;\s*)hadoop\.auth="?([\w.-]+)/;
const COOKIE_LIFE_MS = 10 * 3600_000;

/** A key of its own keeps a cookie from serving as a token, which would outlast the trust in names. */
const cookieKey = (secret: Uint8Array) => Buffer.from(hmac(secret, 'cookie'), 'base64url');

/** Undefined if the request claims no name, or has only a cookie that is stale or another daemon's. */
export function claimedCaller(request: FastifyRequest, reply: FastifyReply, secret: Uint8Array): Principal | undefined {
  const user = firstOf(request, 'user.name');
  if (user === undefined) return cookieCaller(request, secret);
  if (!isUserName(user)) throw new HeddleError({ code: 'BAD_USER_NAME', user });
  const caller: Principal = { user, groups: [], role: 'user', expiresMs: systemClock.now() + COOKIE_LIFE_MS };
  reply.header('set-cookie', `hadoop.auth=${issueToken(cookieKey(secret), caller)}; Path=/; HttpOnly; SameSite=Strict`);
  return { ...caller, claimed: true };
}

function cookieCaller({ headers }: FastifyRequest, secret: Uint8Array): Principal | undefined {
  const [, cookie] = COOKIE.exec(headers.cookie ?? '') ?? [];
  try {
    return cookie === undefined
      ? undefined
      : { ...verifyToken(cookieKey(secret), cookie, systemClock.now()), claimed: true };
  } catch {
    return undefined;
  }
}
