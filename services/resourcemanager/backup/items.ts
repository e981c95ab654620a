// What goes into a backup, whichever store it comes from.
import { isUploaded } from '../../../lib/job/files.ts';
import {
  type BackupItem,
  type FetchRequest,
  type FileChunk,
  type StoredFileRef,
  UploadChunk,
} from '../../../lib/protocol/messages.ts';
import { hasCode } from '../../../lib/reasons/reasons.ts';
import { keyOf } from '../files/store.ts';
import { FORMAT_VERSION, records } from '../store/records.ts';
import { type Entry, readNow, type Store } from '../store/store.ts';

const BATCH_BYTES = 256 * 1024;

export interface BackupSource {
  store: Pick<Store, 'scan'>;
  secret: Uint8Array;
  fetch(request: FetchRequest): AsyncIterable<FileChunk>;
}

export async function* backupItems({ store, secret, fetch }: BackupSource): AsyncIterable<BackupItem> {
  const damage = new Map<string, unknown>();
  const entries = await store.scan('', (key, error) => damage.set(key, error));
  const damagedHistories = historiesWith(damage, entries);
  yield { body: { $case: 'header', value: { formatVersion: FORMAT_VERSION, takenMs: Date.now(), secret } } };
  for (const batch of inBatches(entries)) yield { body: { $case: 'records', value: { records: batch } } };
  const { applications, uses } = survey(entries);
  let files = 0;
  for (const { file, isNeeded } of uses) {
    const chunk = (fields: Partial<UploadChunk>): BackupItem => ({
      body: { $case: 'chunk', value: { ...UploadChunk.create({ file }), ...fields } },
    });
    try {
      let offset = 0;
      yield chunk({});
      for await (const { data } of fetch({ file, offset })) {
        yield chunk({ offset, data });
        offset += data.length;
      }
      files++;
    } catch (error) {
      if (!hasCode(error, 'FILE_NOT_STORED') && !hasCode(error, 'STORED_FILE_DAMAGED')) throw error;
      yield { body: { $case: 'lostFile', value: { file, isNeeded } } };
    }
  }
  yield { body: { $case: 'end', value: { applications, files, damagedHistories } } };
}

/** The finished applications whose history has the damage. Any other damage is thrown: a restore would lose jobs. */
function historiesWith(damage: ReadonlyMap<string, unknown>, entries: readonly Entry[]): string[] {
  if (damage.size === 0) return [];
  const finished = readNow(within(entries), records.applications.under()).filter(({ finishedMs }) => finishedMs > 0);
  const ids = Array.from(damage, ([key, error]) => {
    const owner = finished.find(({ id }) =>
      [records.containers, records.events].some((table) => key.startsWith(table.keyOf(id))),
    );
    if (!owner) throw error;
    return owner.id;
  });
  return [...new Set(ids)];
}

const within = (from: readonly Entry[]) => ({
  scan: (prefix: string) => from.filter(({ key }) => key.startsWith(prefix)),
});

function* inBatches(entries: readonly Entry[]): Iterable<Entry[]> {
  let batch: Entry[] = [];
  let bytes = 0;
  for (const entry of entries) {
    batch.push(entry);
    bytes += entry.key.length + entry.value.length;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function survey(entries: readonly Entry[]) {
  const all = within(entries);
  const submissions = within(all.scan(records.submissions.keyOf()));
  const applications = readNow(all, records.applications.under());
  const uses = new Map<string, { file: StoredFileRef; isNeeded: boolean }>();
  for (const { id, user, finishedMs } of applications) {
    const [submission] = readNow(submissions, records.submissions.under(id));
    for (const { name, sha256, bytes } of [
      ...(submission?.masterSpec?.files ?? []),
      ...(submission?.job?.files ?? []),
    ].filter(isUploaded)) {
      const file = { user, name, sha256, bytes };
      uses.set(keyOf(file), { file, isNeeded: uses.get(keyOf(file))?.isNeeded || finishedMs === 0 });
    }
  }
  return { applications: applications.length, uses: uses.values() };
}
