// Brings the logs of a container that was killed for their size back within the limits.
import { constants } from 'node:fs';
import { dirname, relative } from 'node:path';
import { explain } from '../../../lib/reasons/reasons.ts';
import { CUT_LOG_MODE } from '../containers/output.ts';
import { isInside } from '../core/directories.ts';
import { openPlain } from '../files/plain-files.ts';
import { filesIn, type SizedFile } from './usage.ts';

const MOST_TAIL_BYTES = 2 ** 20;

export async function cutLogs(
  directories: readonly string[],
  directoryBytes: number,
  totalBytes: number,
): Promise<void> {
  const allowed: SizedFile[] = [];
  for (const directory of directories) {
    const files: SizedFile[] = [];
    for await (const file of filesIn(directory)) files.push(file);
    for (const file of sharedOut(files, directoryBytes)) allowed.push(file);
  }
  for (const file of sharedOut(allowed, totalBytes)) {
    const directory = directories.find((each) => isInside(file.path, each));
    // One that cannot be cut still goes with its application's logs.
    if (directory) await cutTo(dirname(directory), file).catch(() => {});
  }
}

/** Small files keep their size, and the others get equal shares of what is left. */
function sharedOut(files: readonly SizedFile[], limitBytes: number): SizedFile[] {
  let leftBytes = limitBytes;
  return files
    .toSorted((a, b) => a.bytes - b.bytes)
    .map(({ path, bytes }, index) => {
      const shareBytes = Math.min(bytes, Math.floor(leftBytes / (files.length - index)));
      leftBytes -= shareBytes;
      return { path, bytes: shareBytes };
    });
}

/** In place, since the disk may have no room for a copy. */
async function cutTo(root: string, { path, bytes }: SizedFile): Promise<void> {
  const { file: handle, stats } = await openPlain(root, relative(root, path), constants.O_RDWR);
  try {
    // A file with another name may be somebody's data.
    if (stats.nlink > 1 || stats.size <= bytes) return;
    const marker = Buffer.from(`\n${explain({ code: 'LOG_CUT', fileBytes: stats.size }).message}\n`);
    const tail = Buffer.alloc(Math.min(Math.floor(Math.max(bytes - marker.length, 0) / 2), MOST_TAIL_BYTES));
    await handle.read(tail, 0, tail.length, stats.size - tail.length);
    const ending = Buffer.concat([marker, tail]).subarray(0, bytes);
    await handle.chmod(CUT_LOG_MODE);
    await handle.truncate(bytes);
    await handle.write(ending, 0, ending.length, bytes - ending.length);
  } finally {
    await handle.close();
  }
}
