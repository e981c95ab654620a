// A store may hand back an altered value, so each value is stored behind a CRC-32 of its key and itself.
import { crc32 } from 'node:zlib';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Entry } from './store.ts';

const CHECKSUM_BYTES = 4;

export function sealed({ key, value }: Entry): Buffer {
  const stored = Buffer.allocUnsafe(CHECKSUM_BYTES + value.length);
  stored.writeUInt32BE(crc32(value, crc32(key)));
  stored.set(value, CHECKSUM_BYTES);
  return stored;
}

/** `path` names the store in errors. */
export function unsealed({ key, value: stored }: { key: string; value: Buffer }, path: string): Entry {
  const value = stored.subarray(CHECKSUM_BYTES);
  const checksum = stored.length >= CHECKSUM_BYTES && stored.readUInt32BE();
  if (checksum === crc32(value, crc32(key))) return { key, value };
  throw new HeddleError({ code: 'STORE_DAMAGED', path, detail: `the record ${key} fails its checksum` });
}
