// Cuts a commit into pieces that each fit one transaction of an etcd with its default limits.
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Write } from './store.ts';

/** Of 128, which leaves room for the store's own keys. */
const MOST_OPERATIONS = 120;
/** Of 1.5 MiB. In the journal a piece is a third larger. */
const MOST_BYTES = 1024 * 1024;
/** The cluster's prefix, twice for a range, and the framing. */
const OVERHEAD_BYTES = 512;

const sizeOf = (write: Write): number =>
  OVERHEAD_BYTES + (write.kind === 'put' ? write.key.length + write.value.length : 0);

/** Applied in order, they do what the writes would. No batch puts a key twice, or puts one that it also deletes. */
export function batchesOf(writes: readonly Write[]): Write[][] {
  const prefixes = new Set<string>();
  const latest = new Map<string, Write>();
  for (const write of writes) {
    if (write.kind === 'deleteAll') {
      prefixes.add(write.prefix);
      for (const key of latest.keys()) if (key.startsWith(write.prefix)) latest.delete(key);
    } else {
      latest.set(write.key, write);
    }
  }
  const clearings = [...prefixes].map((prefix): Write => ({ kind: 'deleteAll', prefix }));
  const keys = [...latest.keys()];
  const overlaps = [...prefixes].some((prefix) => keys.some((key) => key.startsWith(prefix)));
  return overlaps ? [...cut(clearings), ...cut([...latest.values()])] : cut([...clearings, ...latest.values()]);
}

function cut(writes: readonly Write[]): Write[][] {
  const batches: Write[][] = [];
  let batch: Write[] = [];
  let batchBytes = 0;
  for (const write of writes) {
    const bytes = sizeOf(write);
    if (write.kind === 'put' && bytes > MOST_BYTES) {
      throw new HeddleError({ code: 'ETCD_RECORD_TOO_LARGE', record: write.key, bytes, limitBytes: MOST_BYTES });
    }
    if (batch.length === MOST_OPERATIONS || batchBytes + bytes > MOST_BYTES) [batch, batchBytes] = [[], 0];
    if (batch.push(write) === 1) batches.push(batch);
    batchBytes += bytes;
  }
  return batches;
}

export function encodeBatch(batch: readonly Write[]): Buffer {
  const plain = batch.map((write) =>
    write.kind === 'put' ? { kind: 'put', key: write.key, value: Buffer.from(write.value).toString('base64') } : write,
  );
  return Buffer.from(JSON.stringify(plain));
}

export const decodeBatch = (bytes: Uint8Array): Write[] =>
  JSON.parse(Buffer.from(bytes).toString(), (name, value) => (name === 'value' ? Buffer.from(value, 'base64') : value));
