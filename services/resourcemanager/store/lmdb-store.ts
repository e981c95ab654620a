import { crc32 } from 'node:zlib';
import { open, type RootDatabase } from 'lmdb';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import type { Entry, LocalStore, Write } from './store.ts';

const CHECKSUM_BYTES = 4;

/** Keys are ASCII, so this sorts after every key that starts with the prefix. */
const rangeOf = (prefix: string) => ({ start: prefix, end: `${prefix}\x7f` });

/** LMDB notices a damaged page but not an altered value, so each value carries a checksum. */
export class LmdbStore implements LocalStore {
  private readonly database: RootDatabase<Buffer, string>;

  constructor(private readonly path: string) {
    try {
      this.database = open({
        path,
        noSubdir: false,
        encoding: 'binary',
        // With it on, a write is reported before it is flushed.
        overlappingSync: false,
        // With it on, a full disk raises a second, unhandled rejection.
        eventTurnBatching: false,
      });
    } catch (error) {
      throw new HeddleError({ code: 'STATE_DIRECTORY_UNUSABLE', path, detail: messageOf(error) });
    }
  }

  commit(writes: readonly Write[], done: (error?: Error) => void): void {
    // Unlike a plain transaction, a child rolls back if it throws.
    this.database
      .childTransaction(() => {
        for (const write of writes) this.apply(write);
      })
      .then(
        () => done(),
        (error) => done(new HeddleError({ code: 'STORE_WRITE_FAILED', path: this.path, detail: messageOf(error) })),
      );
  }

  scan(prefix: string): Entry[] {
    return Array.from(this.database.getRange(rangeOf(prefix)), ({ key, value }) => {
      const payload = value.subarray(CHECKSUM_BYTES);
      if (value.length >= CHECKSUM_BYTES && value.readUInt32BE() === crc32(payload)) return { key, value: payload };
      throw new HeddleError({ code: 'STORE_DAMAGED', path: this.path, detail: `the record ${key} fails its checksum` });
    });
  }

  close(): Promise<void> {
    return this.database.close();
  }

  private apply(write: Write): void {
    if (write.kind === 'put') {
      const value = Buffer.allocUnsafe(CHECKSUM_BYTES + write.value.length);
      value.writeUInt32BE(crc32(write.value));
      value.set(write.value, CHECKSUM_BYTES);
      this.database.putSync(write.key, value);
      return;
    }
    const keys = write.kind === 'delete' ? [write.key] : [...this.database.getKeys(rangeOf(write.prefix))];
    for (const key of keys) this.database.removeSync(key);
  }
}
