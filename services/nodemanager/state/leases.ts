import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Tells the next NodeManager which cache entries each container uses: one file each, which is empty for as long as
 * the container still waits for them.
 */
export class Leases {
  /** Those that an earlier NodeManager wrote. */
  private readonly unclaimed: Set<string>;

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    this.unclaimed = new Set(readdirSync(directory));
  }

  write(containerId: string, entries: readonly string[]): void {
    writeFileSync(join(this.directory, containerId), entries.join('\0'));
  }

  /** Undefined for a container that has no files. */
  claim(containerId: string): string[] | undefined {
    if (!this.unclaimed.delete(containerId)) return undefined;
    return readFileSync(join(this.directory, containerId), 'utf8').split('\0').filter(Boolean);
  }

  remove(containerId: string): void {
    try {
      rmSync(join(this.directory, containerId), { force: true });
    } catch {
      // The next NodeManager tries again.
    }
  }

  removeUnclaimed(): void {
    for (const containerId of this.unclaimed) this.remove(containerId);
    this.unclaimed.clear();
  }
}
