import { hash } from 'node:crypto';

const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;
const INNER_PAD = 0x36;
const OUTER_PAD = 0x5c;
const MOST_BYTES_PER_CHARACTER = 3;

const usualInner = Buffer.alloc(4096);
const outer = Buffer.alloc(BLOCK_BYTES + DIGEST_BYTES);

/**
 * HMAC-SHA256 (RFC 2104), in base64url. Every container needs four, and `createHmac` makes a native object
 * for each, which costs several times as much as the hashing.
 */
export function hmac(key: Uint8Array, text: string): string {
  const block = key.length > BLOCK_BYTES ? hash('sha256', key, 'buffer') : key;
  const mostBytes = BLOCK_BYTES + text.length * MOST_BYTES_PER_CHARACTER;
  const inner = mostBytes > usualInner.length ? Buffer.alloc(mostBytes) : usualInner;
  for (let index = 0; index < BLOCK_BYTES; index++) {
    const byte = index < block.length ? (block[index] ?? 0) : 0;
    inner[index] = byte ^ INNER_PAD;
    outer[index] = byte ^ OUTER_PAD;
  }
  const end = BLOCK_BYTES + inner.write(text, BLOCK_BYTES);
  outer.write(hash('sha256', inner.subarray(0, end), 'binary'), BLOCK_BYTES, 'binary');
  return hash('sha256', outer, 'base64url');
}
