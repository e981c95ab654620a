import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

type Undo = () => unknown;

/** A temporary folder, and whatever was started in it. */
export interface Scratch {
  /** A new, empty folder. */
  folder(name: string): string;
  /** `stop` is awaited at the end. If this process exits first, only what it does at once gets done. */
  atEnd(stop: Undo): void;
}

/** Ending by a signal would skip the handlers of 'exit', which clean up. */
export function exitOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
}

/** Its stdin ends when this process does. It comes back, because a daemon may still write as it stops. */
const JANITOR = 'read _; for pause in 0 2 6; do sleep $pause; rm -rf "$1"; done';

/** Leaves nothing behind, however this process ends. */
export async function withScratch<Result>(use: (scratch: Scratch) => Promise<Result>): Promise<Result> {
  const root = mkdtempSync(join(tmpdir(), 'heddle-bench-'));
  const janitor = spawn('sh', ['-c', JANITOR, 'sh', root], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const stops: Undo[] = [];
  const stopAll = () => Promise.allSettled(stops.splice(0).map(async (stop) => stop()));
  process.once('exit', stopAll);
  try {
    return await use({ folder: (name) => mkdtempSync(join(root, `${name}-`)), atEnd: (stop) => stops.push(stop) });
  } finally {
    await stopAll();
    process.off('exit', stopAll);
    janitor.kill();
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  }
}
