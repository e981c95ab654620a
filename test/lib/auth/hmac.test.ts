import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { hmac } from '../../../lib/auth/hmac.ts';

// Long before short, so that anything left in a reused buffer would show.
const TEXTS = ['x'.repeat(5000), '語'.repeat(1345), '語'.repeat(1344), 'grant\n😀 é \ud800', 'a', ''];

test.each([131, 65, 64, 32, 1, 0])("agrees with Node's HMAC for a key of %i bytes", (length) => {
  const key = Uint8Array.from({ length }, (_, index) => index * 7 + 200);
  for (const text of TEXTS) expect(hmac(key, text)).toBe(createHmac('sha256', key).update(text).digest('base64url'));
});
