// A token is an identifier and an HMAC of it. The verifier recomputes the HMAC, so it stores nothing,
// and the pair can serve as the name and password of a SASL exchange.
import { timingSafeEqual } from 'node:crypto';
import type { Grant } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { formatResource, NOTHING } from '../resources.ts';
import { hmac } from './hmac.ts';

export type Role = 'admin' | 'user' | 'monitor' | 'node' | 'master' | 'task';

export interface Principal {
  user: string;
  groups: readonly string[];
  role: Role;
  /** The one node that a `node` token speaks for, the attempt of a `master` token, or the application of a `task` token. */
  subject?: string;
  expiresMs?: number;
  /** The caller only said that this is its name, and showed no token. */
  claimed?: boolean;
}

/** The purpose keeps a signature made for one use from passing for another. */
const sign = (key: Uint8Array, purpose: string, text: string) => hmac(key, `${purpose}\n${text}`);

function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

export function issueToken(key: Uint8Array, principal: Principal): string {
  const identifier = Buffer.from(JSON.stringify(principal)).toString('base64url');
  return `${identifier}.${sign(key, 'token', identifier)}`;
}

/** What a token says of its bearer, unchecked. */
export const claimsOf = (token: string): Principal =>
  JSON.parse(Buffer.from(token.slice(0, token.indexOf('.')), 'base64url').toString());

export function verifyToken(key: Uint8Array, token: string, nowMs: number): Principal {
  const dot = token.indexOf('.');
  const identifier = token.slice(0, Math.max(dot, 0));
  if (!sameText(token.slice(dot + 1), sign(key, 'token', identifier))) throw new HeddleError({ code: 'BAD_TOKEN' });
  const principal = claimsOf(token);
  if (principal.expiresMs !== undefined && principal.expiresMs <= nowMs) {
    throw new HeddleError({ code: 'TOKEN_EXPIRED', expiredMs: principal.expiresMs });
  }
  return principal;
}

/** A node holds only this key, so it can check what was made for it and forge nothing else. */
export const nodeKey = (secret: Uint8Array, node: string): Buffer =>
  Buffer.from(sign(secret, 'node', node), 'base64url');

export function grantSignature(key: Uint8Array, grant: Grant): string {
  const size = formatResource(grant.resource ?? NOTHING);
  const facts = [grant.containerId, grant.node, size, grant.user, grant.isAppMaster, grant.expiresMs];
  return sign(key, 'grant', facts.join('\n'));
}

export const isSigned = (key: Uint8Array, grant: Grant): boolean =>
  sameText(grant.signature, grantSignature(key, grant));
