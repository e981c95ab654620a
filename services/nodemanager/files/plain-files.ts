// Opens what a container has written, and may be changing, without being led anywhere else.
import { constants, type Stats } from 'node:fs';
import { type FileHandle, lstat, open } from 'node:fs/promises';
import { HAS_PROC } from '../../../lib/system/processes.ts';

/** A container can leave a link or a named pipe where a file should be. */
export const PLAIN_FILE = constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Whether this process has more rights than the user whose folder this is. */
export const isLesserUsers = (folder: Stats): boolean => folder.uid !== 0 && process.geteuid?.() === 0;

/** In a user's folder, another's file may be a hard link to what that user cannot read. */
export const isPlainIn = (folder: Stats, file: Stats): boolean =>
  file.isFile() && (!isLesserUsers(folder) || file.uid === folder.uid);

export interface OpenFolder {
  handle: FileHandle;
  /** Where there is /proc, this leads to the open folder, whatever has since become of its name. */
  path: string;
}

export async function openFolder(path: string): Promise<OpenFolder> {
  const handle = await open(path, constants.O_DIRECTORY | PLAIN_FILE).catch(async (error) => {
    throw error.code !== 'ENOENT' && (await lstat(path)).isSymbolicLink() ? new Error('a link leads to it') : error;
  });
  return { handle, path: HAS_PROC ? `/proc/self/fd/${handle.fd}` : path };
}

/** Follows no link below `root`, which must be a place that no container can replace. */
export async function openPlain(
  root: string,
  relativePath: string,
  flags = constants.O_RDONLY,
): Promise<{ file: FileHandle; stats: Stats }> {
  const names = relativePath.split('/');
  const passed: FileHandle[] = [];
  let [path, file]: [string, FileHandle?] = [root];
  try {
    for (const name of names.slice(0, -1)) {
      const folder = await openFolder(`${path}/${name}`);
      passed.push(folder.handle);
      path = folder.path;
    }
    file = await open(`${path}/${names.at(-1)}`, flags | PLAIN_FILE);
    const stats = await file.stat();
    const folders = await Promise.all(passed.map((handle) => handle.stat()));
    if (stats.isFile() && folders.every((folder) => isPlainIn(folder, stats))) return { file, stats };
    throw new Error('it is not a plain file');
  } catch (error) {
    await file?.close();
    if (error instanceof Error) error.message = error.message.replace(/'\/proc\/self\/fd\/.*/s, `'${relativePath}'`);
    throw error;
  } finally {
    await Promise.all(passed.map((handle) => handle.close()));
  }
}
