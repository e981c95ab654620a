// Bounds the log of a daemon that `up` started.
import { copyFileSync, fstatSync, ftruncateSync } from 'node:fs';

export const MOST_LOG_BYTES = 8 * 2 ** 20;

/**
 * Moves a full log to `PATH.1`. It is copied and emptied, not renamed, because the daemon's stderr is the same
 * file, and Node cannot reopen that. `descriptor` must be open for appending.
 */
export function rotateIfFull(descriptor: number, path: string): void {
  try {
    if (fstatSync(descriptor).size < MOST_LOG_BYTES) return;
    try {
      copyFileSync(path, `${path}.1`);
    } finally {
      // If there was no room for the copy, the disk needs the space more than anyone needs old lines.
      ftruncateSync(descriptor);
    }
  } catch {
    // Trouble with its log must not stop a daemon.
  }
}
