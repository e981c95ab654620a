// A thread of its own costs a node 10 MB, which a sound disk does not call for.
import { access, constants, mkdir, stat, statfs, unlink, writeFile } from 'node:fs/promises';
import type { Clock } from '../../../lib/clock.ts';
import { USER_CACHE } from '../core/directories.ts';
import type { Reading } from '../core/fullness.ts';

export const PROBE_FILE = '.heddle-disk-check';

const { R_OK, W_OK, X_OK, O_WRONLY, O_CREAT, O_NOFOLLOW } = constants;

/** Passes a directory that is plainly sound, using Node's I/O threads. A hung disk can hold only one of them. */
export class QuickCheck {
  /** The check that has not returned. No other is made meanwhile. */
  pending: Promise<void> | undefined;

  constructor(
    private readonly patienceMs: number,
    private readonly clock: Clock,
  ) {}

  /** Undefined if anything is wrong or slow. That is no verdict: the threads may be held by another disk. */
  read(root: string): Promise<Reading | undefined> {
    if (this.pending) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const cancel = this.clock.after(this.patienceMs, () => resolve(undefined));
      const settle = (reading?: Reading) => {
        this.pending = undefined;
        cancel();
        resolve(reading);
      };
      this.pending = measure(root).then(settle, () => settle());
    });
  }
}

async function measure(root: string): Promise<Reading> {
  const wasMissing = (await mkdir(root, { recursive: true })) !== undefined;
  await access(root, R_OK | W_OK | X_OK);
  await access(`${root}/${USER_CACHE}/`, R_OK | W_OK | X_OK).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
  });
  await writeFile(`${root}/${PROBE_FILE}`, 'x', { flag: O_WRONLY | O_CREAT | O_NOFOLLOW });
  await unlink(`${root}/${PROBE_FILE}`);
  const { dev, ino } = await stat(root, { bigint: true });
  const { bavail, blocks, bsize } = await statfs(root);
  const identity = { inode: `${dev}:${ino}`, wasMissing };
  return { kind: 'measured', freeBytes: bavail * bsize, totalBytes: blocks * bsize, refusedWrite: false, identity };
}
