import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { LmdbStore } from '../../../services/resourcemanager/store/lmdb-store.ts';
import { FORMAT_VERSION, records } from '../../../services/resourcemanager/store/records.ts';
import { snapshotOf } from '../../../services/resourcemanager/store/snapshot.ts';
import { readNow } from '../../../services/resourcemanager/store/store.ts';

async function storeWith(...batches) {
  const path = mkdtempSync(join(tmpdir(), 'heddle-store.'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const store = new LmdbStore(path);
  for (const writes of batches) await promisify(store.commit).call(store, writes);
  await store.close();
  return path;
}

function reopened(path) {
  const store = new LmdbStore(path);
  onTestFinished(() => store.close());
  return store;
}

const label = (name) => records.labels.put({ name, exclusive: true }, name);

test('writes survive reopening, and deleting one name spares a longer one', async () => {
  const path = await storeWith([label('gpu2'), label('gpu'), label('a')], [records.labels.deleteUnder('gpu')]);
  expect(readNow(reopened(path), records.labels.under()).map(({ name }) => name)).toEqual(['a', 'gpu2']);
});

test('an altered value is named as damage', async () => {
  const path = await storeWith([records.labels.put({ name: 'unmistakable', exclusive: true }, 'key')]);
  const file = join(path, 'data.mdb');
  writeFileSync(file, readFileSync(file, 'latin1').replaceAll('unmistakable', 'unmistakablE'), 'latin1');
  expect(() => readNow(reopened(path), snapshotOf(path))).toThrow(
    /is damaged: the record label\/key\/ fails its checksum/,
  );
});

test('a store of a newer format is refused', async () => {
  const path = await storeWith([records.cluster.put({ formatVersion: FORMAT_VERSION + 1, epoch: 0, clusterId: 1 })]);
  expect(() => readNow(reopened(path), snapshotOf(path))).toThrow(/has format 2, and this Heddle reads up to 1/);
});
