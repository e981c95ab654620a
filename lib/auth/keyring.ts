import type { Grant } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { grantSignature, issueToken, keyIdOf, nodeKey, type Principal, sameText, verifyToken } from './tokens.ts';

export interface SigningKey {
  id: number;
  key: Uint8Array;
}

/** The keys that are good. The newest signs, and what it signs names it, unless it is key 0. */
export class Keyring {
  readonly newest: SigningKey;

  /** Oldest first, and at least one. */
  constructor(readonly keys: readonly SigningKey[]) {
    this.newest = keys.at(-1) as SigningKey;
  }

  issue(principal: Principal): string {
    return issueToken(this.newest.key, { ...principal, keyId: this.newest.id || undefined });
  }

  verify(token: string, nowMs: number): Principal {
    return verifyToken(this.keyWith(keyIdOf(token)), token, nowMs);
  }

  /** With `passwordOf`, gives a token's password from its identifier. */
  keyWith(keyId: number): Uint8Array {
    const found = this.keys.find(({ id }) => id === keyId);
    if (found) return found.key;
    throw new HeddleError(keyId < this.newest.id ? { code: 'KEY_RETIRED', keyId } : { code: 'BAD_TOKEN' });
  }

  sign(grant: Grant): string {
    return grantSignature(this.newest.key, grant);
  }

  hasSigned(grant: Grant): boolean {
    return this.keys.findLast(({ key }) => sameText(grant.signature, grantSignature(key, grant))) !== undefined;
  }

  /** The oldest is always among them. */
  forNode(node: string, newestId = this.newest.id): Keyring {
    const given = this.keys.filter(({ id }, index) => index === 0 || id <= newestId);
    return new Keyring(given.map(({ id, key }) => ({ id, key: nodeKey(key, node) })));
  }
}
