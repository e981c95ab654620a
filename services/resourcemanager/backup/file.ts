// A backup on disk: a first line, items that each follow their 4-byte length, and the SHA-256 of all that.
import { createHash, randomUUID } from 'node:crypto';
import { type FileHandle, open, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type BackupEnd, BackupItem } from '../../../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';

const LAYOUT_VERSION = 1;
const FIRST_LINE = /^heddle backup (\d{1,9})\n/;
const LONGEST_FIRST_LINE_BYTES = 32;
const LENGTH_BYTES = 4;
const DIGEST_BYTES = 32;
const BLOCK_BYTES = 2 ** 20;

/** The file appears whole, with mode 0600, or not at all. Only an earlier backup is replaced. */
export async function writeBackup(path: string, items: AsyncIterable<BackupItem>): Promise<BackupEnd> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await requireReplaceable(path);
    const end = await withFile(draft, 'wx', (file) => fill(file, items));
    await rename(draft, path);
    await withFile(dirname(path), 'r', (directory) => directory.sync());
    return end;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    if (error instanceof HeddleError) throw error;
    throw new HeddleError({ code: 'BACKUP_UNWRITABLE', path, detail: messageOf(error).replace(draft, path) });
  }
}

async function requireReplaceable(path: string): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (!existing) return;
  const isReplaceable = existing.isFile() && (existing.size === 0 || (await withFile(path, 'r', firstLineOf)));
  if (!isReplaceable) throw new HeddleError({ code: 'BACKUP_WOULD_OVERWRITE', path });
}

async function fill(file: FileHandle, items: AsyncIterable<BackupItem>): Promise<BackupEnd> {
  const hash = createHash('sha256');
  const append = (bytes: Buffer) => {
    hash.update(bytes);
    return file.writeFile(bytes);
  };
  await append(Buffer.from(`heddle backup ${LAYOUT_VERSION}\n`));
  let last: BackupItem | undefined;
  for await (last of items) {
    const framed = Buffer.concat([Buffer.alloc(LENGTH_BYTES), BackupItem.encode(last).finish()]);
    framed.writeUInt32BE(framed.length - LENGTH_BYTES);
    await append(framed);
  }
  if (last?.body?.$case !== 'end') throw new Error('the ResourceManager stopped before the end');
  await file.writeFile(hash.digest());
  await file.sync();
  return last.body.value;
}

/** Checks the whole file first. `work` may then go through the items as often as it likes. */
export async function withBackup<Result>(
  path: string,
  work: (items: () => AsyncIterable<BackupItem>) => Promise<Result>,
): Promise<Result> {
  const unreadable = (error: unknown): never => {
    if (error instanceof HeddleError) throw error;
    throw new HeddleError({ code: 'BACKUP_UNREADABLE', path, detail: messageOf(error) });
  };
  const file = await open(path, 'r').catch(unreadable);
  try {
    const { from, to } = await check(file, path).catch(unreadable);
    return await work(async function* () {
      for (let at = from; at < to; ) {
        const length = (await readAt(file, at, LENGTH_BYTES)).readUInt32BE();
        yield BackupItem.decode(await readAt(file, at + LENGTH_BYTES, length));
        at += LENGTH_BYTES + length;
      }
    });
  } finally {
    await file.close();
  }
}

/** Returns where the items lie. */
async function check(file: FileHandle, path: string): Promise<{ from: number; to: number }> {
  const line = await firstLineOf(file);
  if (!line) throw new HeddleError({ code: 'NOT_A_BACKUP', path });
  const found = Number(line[1]);
  if (found > LAYOUT_VERSION) throw new HeddleError({ code: 'BACKUP_TOO_NEW', path, found, known: LAYOUT_VERSION });
  const to = Math.max(0, (await file.stat()).size - DIGEST_BYTES);
  const hash = createHash('sha256');
  for (let at = 0; at < to; at += BLOCK_BYTES) hash.update(await readAt(file, at, Math.min(BLOCK_BYTES, to - at)));
  if (!hash.digest().equals(await readAt(file, to, DIGEST_BYTES)))
    throw new HeddleError({ code: 'BACKUP_DAMAGED', path });
  return { from: line[0].length, to };
}

const firstLineOf = async (file: FileHandle) =>
  FIRST_LINE.exec((await readAt(file, 0, LONGEST_FIRST_LINE_BYTES)).toString('latin1'));

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

async function withFile<Result>(path: string, flags: string, work: (file: FileHandle) => Promise<Result>) {
  const file = await open(path, flags, 0o600);
  return work(file).finally(() => file.close());
}
