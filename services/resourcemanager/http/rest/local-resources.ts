// A submission names its files by URL. The ResourceManager reads each from its own disk and stores it as an upload.
import { createHash } from 'node:crypto';
import { constants, type FileHandle, open, realpath, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { fileKeys } from '../../../../lib/config/keys/files.ts';
import { resourceManagerKeys } from '../../../../lib/config/keys/resourcemanager.ts';
import { FILE_CHUNK_BYTES, foldersOf } from '../../../../lib/job-files.ts';
import type { JobFile } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';
import type { Call } from './route.ts';

export const LocalResource = z.object({
  resource: z.string(),
  type: z.enum(['FILE', 'ARCHIVE', 'PATTERN']).default('FILE'),
});

function pathIn(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    throw new HeddleError({ code: 'RESOURCE_NOT_A_FILE_URL', url });
  }
}

/** The ResourceManager reads with its own rights, which must not become a user's. */
async function isPublic({ configuration }: Call, handle: FileHandle, path: string): Promise<boolean> {
  // Where the system can say what was opened, a link that has been changed since cannot mislead.
  const opened = await realpath(process.platform === 'linux' ? `/proc/self/fd/${handle.fd}` : path);
  const folders = foldersOf(opened).filter(Boolean);
  for (const key of [resourceManagerKeys.stateDirectory, fileKeys.directory])
    if (folders.includes(await realpath(configuration.get(key)).catch(() => ''))) return false;
  const modes = await Promise.all(folders.map(async (folder) => (await stat(folder)).mode));
  return modes.every((mode) => mode & constants.S_IXOTH) && ((await handle.stat()).mode & constants.S_IROTH) !== 0;
}

/** One refusal for every cause, so that it tells nothing about files that the caller may not see. */
async function openFor(call: Call, path: string): Promise<FileHandle> {
  const isAdmin = call.request.caller.role === 'admin';
  const mayRead = async (handle: FileHandle) =>
    (await handle.stat()).isFile() && (isAdmin || isPublic(call, handle, path));
  // Opening a pipe would otherwise wait for a writer.
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch(() => undefined);
  if (handle && (await mayRead(handle).catch(() => false))) return handle;
  await handle?.close();
  throw new HeddleError({ code: 'RESOURCE_OUT_OF_REACH', path, isAdmin });
}

export async function storeResource(
  call: Call,
  name: string,
  { resource, type }: z.output<typeof LocalResource>,
): Promise<JobFile> {
  const path = pathIn(resource);
  const handle = await openFor(call, path);
  try {
    const { size: bytes } = await handle.stat();
    const chunkAt = async (offset: number) => {
      const length = Math.min(FILE_CHUNK_BYTES, bytes - offset);
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, offset);
      if (bytesRead < length) throw new HeddleError({ code: 'JOB_FILE_CHANGED', name });
      return buffer;
    };
    const hash = createHash('sha256');
    for (let offset = 0; offset < bytes; offset += FILE_CHUNK_BYTES) hash.update(await chunkAt(offset));
    const file = { name, bytes, sha256: hash.digest('hex') };
    let progress = await call.files.upload({ file });
    while (!progress.stored) {
      const offset = progress.receivedBytes;
      progress = await call.files.upload({ file, offset, data: await chunkAt(offset) });
    }
    return { ...file, archiveName: type === 'FILE' ? '' : basename(path) };
  } finally {
    await handle.close();
  }
}
