import { constants } from 'node:os';
import { open, type RootDatabase } from 'lmdb';
import type { Reason } from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { sealed, unsealed } from './checksum.ts';
import type { Reserve } from './reserve.ts';
import type { Entry, LocalStore, Write } from './store.ts';

/** Keys are ASCII, so this sorts after every key that starts with the prefix. */
const rangeOf = (prefix: string) => ({ start: prefix, end: `${prefix}\x7f` });

/** LMDB trusts its files, and crashes on a damaged one, so open it through `openLmdb`. */
export class LmdbStore implements LocalStore {
  private readonly database: RootDatabase<Buffer, string>;

  constructor(
    private readonly path: string,
    private readonly reserve?: Reserve,
  ) {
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

  get shortage(): Reason | undefined {
    return this.reserve?.shortage;
  }

  commit(writes: readonly Write[], done: (error?: Error) => void): void {
    // Unlike a plain transaction, a child rolls back if it throws.
    this.database
      .childTransaction(() => {
        for (const write of writes) this.apply(write);
      })
      .then(
        () => done(),
        async (error) => {
          const failure = await this.explain(error);
          if (failure.reason.retryable && this.reserve?.spend()) this.commit(writes, done);
          else done(failure);
        },
      );
  }

  scan(prefix: string): Entry[] {
    return Array.from(this.database.getRange(rangeOf(prefix)), (entry) => unsealed(entry, this.path));
  }

  close(): Promise<void> {
    this.reserve?.close();
    return this.database.close();
  }

  private apply(write: Write): void {
    if (write.kind === 'put') {
      this.database.putSync(write.key, sealed(write));
      return;
    }
    const keys = write.kind === 'delete' ? [write.key] : [...this.database.getKeys(rangeOf(write.prefix))];
    for (const key of keys) this.database.removeSync(key);
  }

  /** A positive code is the system's, such as a full disk, and may pass. LMDB's own never do. */
  private async explain(error: { commitError?: Promise<never> }): Promise<HeddleError> {
    const cause = (await error.commitError?.catch((inner) => inner)) ?? error;
    // LMDB reports a write that the disk took only in part as EIO.
    const detail =
      cause.code === constants.errno.EIO ? 'the disk is full or failing' : messageOf(cause).replace(/:.*/s, '');
    const { path } = this;
    if (cause.code > 0) return new HeddleError({ code: 'STORE_WRITE_FAILED', path, detail });
    return new HeddleError({ code: 'STORE_WRITE_REJECTED', path, detail: messageOf(cause) });
  }
}
