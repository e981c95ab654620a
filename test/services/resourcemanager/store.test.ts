import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../../lib/log.ts';
import { FileStore, keyOf } from '../../../services/resourcemanager/files/store.ts';
import { unsealed } from '../../../services/resourcemanager/store/checksum.ts';
import { walkRecords } from '../../../services/resourcemanager/store/lmdb-file.ts';
import { openLmdb } from '../../../services/resourcemanager/store/open-lmdb.ts';
import { FORMAT_VERSION, records } from '../../../services/resourcemanager/store/records.ts';
import { readNow } from '../../../services/resourcemanager/store/store.ts';

const PAGE_BYTES = 4096;
const commit = (store, writes) => promisify(store.commit).call(store, writes);

async function stateWith(...batches) {
  const directory = mkdtempSync(join(tmpdir(), 'heddle-store.'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const store = await openLmdb(directory);
  for (const writes of batches) await commit(store, writes);
  await store.close();
  return { directory, data: join(directory, 'store', 'data.mdb') };
}

async function reopened(directory) {
  const store = await openLmdb(directory);
  onTestFinished(() => store.close());
  return store;
}

const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function contentOf(directory) {
  const store = await openLmdb(directory);
  const content = digest(Buffer.concat(store.scan('').flatMap(({ key, value }) => [Buffer.from(key), value])));
  await store.close();
  return content;
}

const filesIn = (directory) =>
  readdirSync(directory, { recursive: true }).map((name) => {
    const path = join(directory, name);
    return [name, statSync(path).isFile() && digest(readFileSync(path))];
  });

const label = (name) => records.labels.put({ name, exclusive: true }, name);
const blob = (key, bytes) => ({ kind: 'put', key, value: Buffer.alloc(bytes, key) });

/** With branch pages, values that span pages, and a free list. */
const busyState = () =>
  stateWith(
    Array.from({ length: 300 }, (_, index) => blob(`blob/${index}/`, index % 100 === 0 ? 10_000 : 100)),
    [{ kind: 'deleteAll', prefix: 'blob/25' }],
    [records.labels.put({ name: 'unmistakable', exclusive: true }, 'singular')],
  );

const replace = (from, to) => (data) =>
  writeFileSync(data, readFileSync(data, 'latin1').replaceAll(from, to), 'latin1');
const zero = (from, to) => (data) => writeFileSync(data, readFileSync(data).fill(0, from, to));

test('writes survive reopening, and deleting one name spares a longer one', async () => {
  const { directory } = await stateWith([label('gpu2'), label('gpu'), label('a')], [records.labels.deleteUnder('gpu')]);
  expect(readNow(await reopened(directory), records.labels.under()).map(({ name }) => name)).toEqual(['a', 'gpu2']);
});

test.each([
  ['truncation', (data) => truncateSync(data, statSync(data).size / 2), /data.mdb is cut short/],
  ['zeroed pages', zero(2 * PAGE_BYTES), /page \d+ of data.mdb is zeroed/],
  ['a zeroed first header', zero(0, PAGE_BYTES), /a header of data.mdb is zeroed/],
  ['a zeroed second header', zero(PAGE_BYTES, 2 * PAGE_BYTES), /a header of data.mdb is zeroed/],
  ['an altered value', replace('unmistakable', 'unmistakablE'), /the record label\/singular\/ fails its checksum/],
  ['an altered key', replace('singular', 'singulaR'), /the record label\/singulaR\/ fails its checksum/],
  ['an emptied data file', (data) => truncateSync(data, 0), /data.mdb is empty/],
  ['a missing data file', (data) => rmSync(data), /data.mdb is missing/],
  ['a missing store', (data) => rmSync(join(data, '..'), { recursive: true }), /data.mdb is missing/],
  ['a newer format', (data) => writeFileSync(join(data, '../../store-format'), '2\r\n'), /has format 2/],
])('%s is named, and no file changes', async (_name, spoil, message) => {
  const { directory, data } = await busyState();
  spoil(data);
  const before = filesIn(directory);
  await expect(openLmdb(directory)).rejects.toThrow(message);
  expect(filesIn(directory)).toEqual(before);
});

test('records of a newer format are refused, and no file changes', async () => {
  const { directory } = await stateWith([
    records.cluster.put({ formatVersion: FORMAT_VERSION + 1, epoch: 0, clusterId: 1 }),
  ]);
  const before = filesIn(directory);
  await expect(openLmdb(directory)).rejects.toThrow(/has format 2, and this Heddle reads up to 1/);
  expect(filesIn(directory)).toEqual(before);
});

test('whichever page is zeroed or byte is changed, the store is refused or reads as it did', async () => {
  const { directory, data } = await busyState();
  const sound = readFileSync(data);
  const content = await contentOf(directory);
  const pages = sound.length / PAGE_BYTES;
  const zeroed = Array.from({ length: pages }, (_, page) =>
    Buffer.from(sound).fill(0, page * PAGE_BYTES, (page + 1) * PAGE_BYTES),
  );
  // A page's structure is in its first bytes.
  const places = fc.tuple(fc.nat(pages - 1), fc.oneof(fc.nat(160), fc.nat(PAGE_BYTES - 1)), fc.nat(7));
  const flipped = fc.sample(places, { seed: 1, numRuns: 300 }).map(([page, offset, bit]) => {
    const bytes = Buffer.from(sound);
    bytes[page * PAGE_BYTES + offset] ^= 1 << bit;
    return bytes;
  });
  const outcomes = new Set();
  for (const bytes of [...zeroed, ...flipped]) {
    writeFileSync(data, bytes);
    outcomes.add(await contentOf(directory).catch((error) => error.reason.code));
  }
  expect(outcomes).toEqual(new Set([content, 'STORE_DAMAGED']));
});

test('the file levels off as records come and go, and passes its check after every commit', async () => {
  const { directory, data } = await stateWith();
  const store = await reopened(directory);
  const sizes = [];
  for (let job = 0; job < 300; job++) {
    const history = Array.from({ length: 20 }, (_, index) => blob(`job/${job}/${index}/`, index ? 400 : 9000));
    await commit(store, [...history, { kind: 'deleteAll', prefix: `job/${job - 10}/` }]);
    sizes.push(statSync(data).size);
    const keys = [];
    walkRecords(join(data, '..'), (key) => keys.push(key));
    expect(keys).toHaveLength(20 * Math.min(job + 1, 10));
  }
  expect(sizes.at(-1)).toBeLessThan(1.5 * sizes[100]);
});

test('a checksum that leaves out the key is damage', () => {
  const value = Buffer.from('....text');
  value.writeUInt32BE(crc32('text'));
  expect(() => unsealed({ key: 'label/x/', value }, 'here')).toThrow(/fails its checksum/);
});

test('a stray partial file does not hide the stored one', async () => {
  const { directory } = await stateWith();
  const file = { user: 'ann', name: 'a', bytes: 4, sha256: createHash('sha256').update('text').digest('hex') };
  writeFileSync(join(directory, keyOf(file)), 'text');
  writeFileSync(join(directory, `${keyOf(file)}.partial`), 'te');
  const chunks = [];
  for await (const chunk of new FileStore(directory, silentLog).read(file, 0)) chunks.push(chunk);
  expect(chunks.join('')).toBe('text');
});
