// Sends a job's files to the ResourceManager, a chunk at a time.
import { createHash } from 'node:crypto';
import { createReadStream, type Stats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import pLimit from 'p-limit';
import { FILE_CHUNK_BYTES } from '../lib/job/files.ts';
import type { JobFile } from '../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../lib/reasons/reasons.ts';
import { type HeddleClient, type Patience, patiently } from './client.ts';

const MOST_AT_ONCE = 4;

/** A file for a submission, and where its content is: at a path, or in memory. */
export interface LocalFile {
  file: JobFile;
  source: string | Buffer;
}

export interface UploadOptions extends Patience {
  /** As in the submission. */
  user?: string;
  /** Called for each file that the ResourceManager does not have yet. */
  onSend?(file: JobFile): void;
}

/** Reads the whole file once, for its checksum. With `archiveName`, nodes unpack it. */
export async function localFile(source: string | Buffer, name: string, archiveName = ''): Promise<LocalFile> {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const data of typeof source === 'string' ? contentOf(source) : [source]) {
    hash.update(data);
    bytes += data.length;
  }
  return { file: { name, sha256: hash.digest('hex'), bytes, archiveName }, source };
}

/** Resolves once all are durable. Fails at once if there is no ResourceManager, but carries on if one restarts. */
export async function uploadFiles(
  client: HeddleClient,
  files: LocalFile[],
  options: UploadOptions = {},
): Promise<void> {
  if (files.length === 0) return;
  await client.cluster.getCluster();
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(options.signal ? [options.signal] : [])]);
  const limit = pLimit(MOST_AT_ONCE);
  try {
    await Promise.all(files.map((file) => limit(() => upload(client, file, { ...options, signal }))));
  } finally {
    failed.abort();
  }
}

async function upload(client: HeddleClient, local: LocalFile, options: UploadOptions): Promise<void> {
  const file = { ...local.file, user: options.user };
  const send = (offset: number, data?: Buffer) => {
    options.signal?.throwIfAborted();
    return patiently(() => client.files.upload({ file, offset, data }), options);
  };
  let progress = await send(0);
  if (!progress.stored) options.onSend?.(local.file);
  while (!progress.stored) progress = await send(progress.receivedBytes, await chunkAt(local, progress.receivedBytes));
}

async function chunkAt({ file, source }: LocalFile, offset: number): Promise<Buffer> {
  const length = Math.min(FILE_CHUNK_BYTES, file.bytes - offset);
  if (typeof source !== 'string') return source.subarray(offset, offset + length);
  try {
    const handle = await open(source);
    const read = handle.read(Buffer.allocUnsafe(length), 0, length, offset);
    const { buffer, bytesRead } = await read.finally(() => handle.close());
    if (bytesRead === 0 && length > 0) throw new HeddleError({ code: 'JOB_FILE_CHANGED', name: file.name });
    return buffer.subarray(0, bytesRead);
  } catch (error) {
    throw unreadable(source, error);
  }
}

async function* contentOf(path: string): AsyncIterable<Buffer> {
  try {
    requireRegular(path, await stat(path));
    yield* createReadStream(path, { highWaterMark: FILE_CHUNK_BYTES });
  } catch (error) {
    throw unreadable(path, error);
  }
}

function requireRegular(path: string, stats: Stats): void {
  if (stats.isDirectory()) throw new HeddleError({ code: 'JOB_FILE_IS_FOLDER', path });
  if (!stats.isFile()) throw new HeddleError({ code: 'FILE_UNREADABLE', path, detail: 'it is not a regular file' });
}

function unreadable(path: string, error: unknown): HeddleError {
  if (error instanceof HeddleError) return error;
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT' || code === 'ENOTDIR') return new HeddleError({ code: 'JOB_FILE_MISSING', path });
  const detail = code === 'EACCES' ? 'this user has no permission to' : messageOf(error);
  return new HeddleError({ code: 'FILE_UNREADABLE', path, detail });
}
