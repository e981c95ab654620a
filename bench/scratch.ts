import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

type Undo = () => unknown;

/** A temporary folder, and whatever was started in it. */
export interface Scratch {
  /** A new, empty folder. */
  folder(name: string): string;
  /** `stop` is awaited at the end. If this process exits first, only what it does at once gets done. */
  atEnd(stop: Undo): void;
}

/** Leaves nothing behind, even after Ctrl-C. */
export async function withScratch<Result>(use: (scratch: Scratch) => Promise<Result>): Promise<Result> {
  const root = mkdtempSync(join(tmpdir(), 'heddle-bench-'));
  const stops: Undo[] = [];
  const stopAll = () => Promise.allSettled(stops.splice(0).map(async (stop) => stop()));
  // The retries outlast a process that is still writing as it stops.
  const remove = () => rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  const abandon = () => {
    void stopAll();
    remove();
  };
  process.once('exit', abandon);
  try {
    return await use({ folder: (name) => mkdtempSync(join(root, `${name}-`)), atEnd: (stop) => stops.push(stop) });
  } finally {
    await stopAll();
    remove();
    process.off('exit', abandon);
  }
}
