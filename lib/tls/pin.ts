import { createHash, type KeyObject } from 'node:crypto';

/** The SHA-256 of a public key, so that a certificate can be renewed under the same pin. */
export const pinOf = (publicKey: KeyObject): string =>
  createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('base64url');
