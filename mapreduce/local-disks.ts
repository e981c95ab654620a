import { mkdirSync, renameSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { mapIndexFile, mapOutputFile } from '../lib/mapreduce/layout.ts';
import type { StorageType } from '../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../lib/reasons/reasons.ts';
import { type Candidate, DirectoryAllocator } from '../lib/storage/directory-allocator.ts';
import { storageNeedsIn, storageType } from '../lib/storage/storage.ts';

/** Places an attempt's files among the application's local directories, on the kind of disk that the job wants. */
export class LocalDisks {
  private readonly allocator = new DirectoryAllocator();
  private readonly roots: { path: string; type: StorageType }[];
  private readonly wanted: StorageType | undefined;
  /** Named after the container, so that the node removes it even if the task is killed. */
  private readonly scratch: string;
  private scratchFiles = 0;

  constructor(
    private readonly node: string,
    private readonly attemptId: string,
    environment: Readonly<Record<string, string>>,
  ) {
    const { LOCAL_DIRS = '', LOCAL_DIRS_STORAGE_TYPES = '', CONTAINER_ID = attemptId } = environment;
    const need = storageNeedsIn(environment).localStorage;
    const types = LOCAL_DIRS_STORAGE_TYPES.split(',');
    this.roots = LOCAL_DIRS.split(',')
      .map((path, index) => ({ path, type: storageType.parse(types[index] ?? '') ?? 'DISK' }))
      .filter(({ path, type }) => path !== '' && (!need?.ensure || type === need.type));
    this.wanted = need?.type;
    this.scratch = `${CONTAINER_ID}/.spills`;
  }

  /** A new path for a file of about `bytes`, which ends with the attempt. */
  placeScratch(bytes: number): string {
    const request = `${this.wanted ? `[${this.wanted}]` : ''}${this.scratch}/${this.scratchFiles++}.out`;
    const { path } = this.guard(request, () => this.allocator.allocate(request, this.candidates(), bytes));
    this.guard(path, () => mkdirSync(dirname(path), { recursive: true }));
    return path;
  }

  /** Makes a scratch file the attempt's map output, which outlives it, on the disk where it is. */
  publish(scratchPath: string, index: Uint8Array): void {
    const root = dirname(scratchPath).slice(0, -this.scratch.length);
    const path = root + mapOutputFile(this.attemptId);
    this.guard(path, () => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(root + mapIndexFile(this.attemptId), index);
      renameSync(scratchPath, path);
    });
  }

  /** Runs `work` on the local file `path`, and blames the disk if it throws. */
  guard<T>(path: string, work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw this.failure(path, error);
    }
  }

  failure(path: string, error: unknown): HeddleError {
    return new HeddleError({ code: 'SPILL_FAILED', node: this.node, path, detail: messageOf(error) });
  }

  removeScratch(): void {
    for (const { path } of this.roots) removeIfPossible(`${path}/${this.scratch}`);
  }

  removeMapOutput(): void {
    for (const { path } of this.roots) removeIfPossible(`${path}/${dirname(mapOutputFile(this.attemptId))}`);
  }

  private candidates(): Candidate[] {
    return this.roots.flatMap((root) => {
      try {
        const { bavail, bsize } = statfsSync(root.path);
        return [{ ...root, freeBytes: bavail * bsize }];
      } catch {
        // It has failed since the container started.
        return [];
      }
    });
  }
}

/** What stays goes when the job ends, so a failure here must neither fail a task nor hide why it failed. */
export function removeIfPossible(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {}
}
