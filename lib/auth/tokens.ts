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
  /** On a node, the attempt that a `master` token was made for. */
  attempt?: number;
  /** Those that a `node` token may claim. Unset means any. */
  labels?: readonly string[];
  expiresMs?: number;
  /** The caller only said that this is its name, and showed no token. */
  claimed?: boolean;
  /** Names the record of a token that an admin issued, and can revoke. */
  id?: string;
  keyId?: number;
}

/** In place of a node's name or label. */
export const ANY = '*';

/** The purpose keeps a signature made for one use from passing for another. */
const sign = (key: Uint8Array, purpose: string, text: string) => hmac(key, `${purpose}\n${text}`);

export function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** The part of a token after the dot, from the part before it. */
export const passwordOf = (key: Uint8Array, identifier: string): string => sign(key, 'token', identifier);

export function issueToken(key: Uint8Array, principal: Principal): string {
  const identifier = Buffer.from(JSON.stringify(principal)).toString('base64url');
  return `${identifier}.${passwordOf(key, identifier)}`;
}

/** What a token says of its bearer, unchecked. */
export const claimsOf = (token: string): Principal =>
  JSON.parse(Buffer.from(token.slice(0, token.indexOf('.')), 'base64url').toString());

/** Which key a token says has signed it. */
export function keyIdOf(token: string): number {
  try {
    const { keyId = 0 } = claimsOf(token);
    if (Number.isSafeInteger(keyId) && keyId >= 0) return keyId;
  } catch {
    // It is no token at all.
  }
  throw new HeddleError({ code: 'BAD_TOKEN' });
}

export function verifyToken(key: Uint8Array, token: string, nowMs: number): Principal {
  const dot = token.indexOf('.');
  const identifier = token.slice(0, Math.max(dot, 0));
  if (!sameText(token.slice(dot + 1), passwordOf(key, identifier))) throw new HeddleError({ code: 'BAD_TOKEN' });
  const principal = claimsOf(token);
  if (principal.expiresMs !== undefined && principal.expiresMs <= nowMs) {
    throw new HeddleError({ code: 'TOKEN_EXPIRED', expiredMs: principal.expiresMs });
  }
  return principal;
}

/** Neither the secret nor the store gives a rotated key without the other. */
export const clusterKey = (secret: Uint8Array, salt: string): Uint8Array =>
  salt === '' ? secret : Buffer.from(sign(secret, 'key', salt), 'base64url');

/** A node holds only this key, so it can check what was made for it and forge nothing else. */
export const nodeKey = (secret: Uint8Array, node: string): Buffer =>
  Buffer.from(sign(secret, 'node', node), 'base64url');

export function grantSignature(key: Uint8Array, grant: Grant): string {
  const size = formatResource(grant.resource ?? NOTHING);
  const facts = [grant.containerId, grant.node, size, grant.user, grant.isAppMaster, grant.expiresMs];
  return sign(key, 'grant', facts.join('\n'));
}
