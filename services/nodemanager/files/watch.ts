import { watch } from 'node:fs';
import type { Cancel } from '../../../lib/clock.ts';

/** A hint that saves waiting. The system may have no watches left, so callers also poll. */
export function watchPath(path: string, changed: () => void): Cancel {
  try {
    const watcher = watch(path, { persistent: false }, changed).on('error', changed);
    return () => watcher.close();
  } catch {
    return () => {};
  }
}
