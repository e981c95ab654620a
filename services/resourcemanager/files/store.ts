import { createHash, type Hash } from 'node:crypto';
import { createReadStream, createWriteStream, mkdirSync, readdirSync, statSync } from 'node:fs';
import { appendFile, open, rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { FILE_CHUNK_BYTES } from '../../../lib/job/files.ts';
import type { Log } from '../../../lib/log.ts';
import type { StoredFileRef, UploadProgress } from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';

const PARTIAL = '.partial';

/** A file that is stored, or on its way. */
export interface Holding {
  readonly key: string;
  readonly bytes: number;
  /** When a client last sent it, or offered to. */
  sentMs: number;
}

interface Entry extends Holding {
  isStored: boolean;
  /** Of a partial file, once it has been read. */
  progress?: { receivedBytes: number; hash: Hash } | undefined;
}

/** Also its name on disk. The user's name is hashed, since some file systems ignore letter case. */
export const keyOf = ({ user, sha256, bytes }: StoredFileRef): string =>
  `${sha256}-${bytes}-${createHash('sha256').update(user).digest('hex').slice(0, 32)}`;

/** Jobs' files in one directory, which is its own index. What to keep is the caller's to decide. */
export class FileStore {
  private readonly entries = new Map<string, Entry>();
  private readonly turns = new Map<string, { run: LimitFunction; waiting: number }>();

  constructor(
    private readonly directory: string,
    private readonly log: Log,
    /** False once the directory has passed to another ResourceManager. */
    private readonly isOurs = () => true,
  ) {
    try {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      for (const name of readdirSync(directory)) {
        const [, key, bytes, partial] = /^([\da-f]{64}-(\d+)-[\da-f]{32})(\.partial)?$/.exec(name) ?? [];
        // A replaced ResourceManager may leave a partial file beside the stored one.
        if (key === undefined || this.entries.get(key)?.isStored) continue;
        const sentMs = statSync(join(directory, name)).mtimeMs;
        this.entries.set(key, { key, bytes: Number(bytes), sentMs, isStored: !partial });
      }
    } catch (error) {
      throw new HeddleError({ code: 'FILES_DIRECTORY_UNUSABLE', path: directory, detail: messageOf(error) });
    }
  }

  get holdings(): Holding[] {
    return [...this.entries.values()];
  }

  holds(file: StoredFileRef): boolean {
    return this.entries.has(keyOf(file));
  }

  requireStored(file: StoredFileRef): void {
    if (this.entries.get(keyOf(file))?.isStored) return;
    throw new HeddleError({ code: 'FILE_NOT_STORED', name: file.name, user: file.user });
  }

  /** The file is held from the moment of the call. */
  receive(file: StoredFileRef, offset: number, data: Uint8Array, nowMs: number): Promise<UploadProgress> {
    const key = keyOf(file);
    const entry = this.entries.get(key) ?? { key, bytes: file.bytes, sentMs: nowMs, isStored: false };
    entry.sentMs = nowMs;
    this.entries.set(key, entry);
    return this.inTurn(key, async () => {
      // It was discarded while this chunk waited, so the client must begin again.
      if (this.entries.get(key) !== entry) return { receivedBytes: 0, stored: false };
      try {
        if (entry.isStored) entry.isStored = await this.refresh(entry);
        return entry.isStored ? { receivedBytes: file.bytes, stored: true } : await this.add(entry, file, offset, data);
      } catch (error) {
        void this.discard(key);
        throw asStoreError(error, file);
      }
    });
  }

  /** Checks the whole file as it goes, and discards a damaged one, so that the next upload replaces it. */
  async *read(file: StoredFileRef, offset: number): AsyncIterable<Uint8Array> {
    this.requireStored(file);
    const key = keyOf(file);
    const entry = this.entries.get(key);
    const hash = createHash('sha256');
    let position = 0;
    try {
      for await (const data of chunksOf(this.pathOf(key))) {
        hash.update(data);
        const wanted = data.subarray(Math.max(0, offset - position), Math.max(0, file.bytes - position));
        position += data.length;
        if (wanted.length > 0) yield wanted;
      }
    } catch (error) {
      if (!isMissing(error)) throw asStoreError(error, file);
    }
    if (hash.digest('hex') === file.sha256) return;
    this.log.warn({ path: this.pathOf(key) }, 'discarded a damaged file');
    if (this.entries.get(key) === entry) await this.discard(key);
    throw new HeddleError({ code: 'STORED_FILE_DAMAGED', name: file.name });
  }

  /** The file is no longer held from the moment of the call. */
  async discard(key: string): Promise<void> {
    this.entries.delete(key);
    const path = this.pathOf(key);
    await this.inTurn(key, () => Promise.all([path, path + PARTIAL].map((each) => rm(each, { force: true })))).catch(
      (error) => this.log.warn({ path, reason: messageOf(error) }, 'could not remove a file'),
    );
  }

  /** Records the time on disk too. False if someone has removed the file. */
  private async refresh({ key, sentMs }: Entry): Promise<boolean> {
    try {
      await utimes(this.pathOf(key), new Date(sentMs), new Date(sentMs));
      return true;
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  }

  private async add(entry: Entry, file: StoredFileRef, offset: number, data: Uint8Array): Promise<UploadProgress> {
    const path = this.pathOf(entry.key);
    entry.progress ??= await resume(path + PARTIAL);
    const { progress } = entry;
    if (offset === progress.receivedBytes && data.length > 0) {
      await writeAt(path + PARTIAL, offset, data);
      progress.hash.update(data);
      progress.receivedBytes += data.length;
    }
    const { receivedBytes } = progress;
    if (receivedBytes < file.bytes) return { receivedBytes, stored: false };
    entry.progress = undefined;
    if (receivedBytes > file.bytes || progress.hash.digest('hex') !== file.sha256) {
      throw new HeddleError({ code: 'JOB_FILE_CHANGED', name: file.name });
    }
    await flush(path + PARTIAL);
    await rename(path + PARTIAL, path);
    await flush(this.directory);
    entry.isStored = true;
    return { receivedBytes, stored: true };
  }

  /** Changes to one file happen in the order in which they were asked for. */
  private async inTurn<Result>(key: string, change: () => Promise<Result>): Promise<Result> {
    const turn = this.turns.get(key) ?? { run: pLimit(1), waiting: 0 };
    this.turns.set(key, turn);
    turn.waiting++;
    try {
      return await turn.run(() => {
        if (!this.isOurs()) throw new HeddleError({ code: 'LEADERSHIP_LOST', detail: 'its term is over' });
        return change();
      });
    } finally {
      if (--turn.waiting === 0) this.turns.delete(key);
    }
  }

  private pathOf(key: string): string {
    return join(this.directory, key);
  }
}

const chunksOf = (path: string): AsyncIterable<Buffer> => createReadStream(path, { highWaterMark: FILE_CHUNK_BYTES });

const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'ENOENT';

const asStoreError = (error: unknown, { name }: StoredFileRef): HeddleError =>
  error instanceof HeddleError ? error : new HeddleError({ code: 'FILE_STORE_FAILED', name, detail: messageOf(error) });

/** Creates a partial file, or reads what an earlier ResourceManager received of it. */
async function resume(path: string): Promise<NonNullable<Entry['progress']>> {
  await appendFile(path, '', { mode: 0o600 });
  const progress = { receivedBytes: 0, hash: createHash('sha256') };
  for await (const data of chunksOf(path)) {
    progress.hash.update(data);
    progress.receivedBytes += data.length;
  }
  return progress;
}

/** Unlike an append, it does no harm if a replaced ResourceManager wakes up and does it late. */
async function writeAt(path: string, start: number, data: Uint8Array): Promise<void> {
  await finished(createWriteStream(path, { flags: 'r+', start }).end(data));
}

async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
