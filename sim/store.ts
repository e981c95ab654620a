import type { Clock } from '../lib/clock.ts';
import type { LocalStore, Write } from '../services/resourcemanager/store/store.ts';

/** A disk that outlives the processes that write to it. */
export class MemoryDisk {
  /** Drawn for each commit. */
  latencyMs: () => number = () => 0;
  /** A long run in which nothing is read back saves much memory by turning this off. */
  keepsWrites = true;
  /** Grouped by the first two parts of the key, so that reading one application does not visit the rest. */
  private readonly groups = new Map<string, Map<string, Uint8Array>>();

  /** A commit lands a moment after it is made, and only if the process lives that long. */
  storeFor(process: Clock): LocalStore {
    return {
      commit: (writes, done) => {
        const land = () => {
          if (this.keepsWrites) for (const write of writes) this.apply(write);
          process.soon(done);
        };
        const delayMs = this.latencyMs();
        if (delayMs === 0) process.soon(land);
        else process.after(delayMs, land);
      },
      scan: (prefix) =>
        this.under(prefix)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .map(([key, value]) => ({ key, value })),
    };
  }

  private apply(write: Write): void {
    if (write.kind === 'put') {
      const group = this.groups.get(groupOf(write.key)) ?? new Map();
      this.groups.set(groupOf(write.key), group.set(write.key, write.value));
      return;
    }
    for (const key of write.kind === 'delete' ? [write.key] : this.under(write.prefix).map(([found]) => found)) {
      const group = this.groups.get(groupOf(key));
      if (group?.delete(key) && group.size === 0) this.groups.delete(groupOf(key));
    }
  }

  private under(prefix: string): [string, Uint8Array][] {
    const groups = groupOf(prefix).endsWith('/') ? [...this.groups.values()] : [this.groups.get(groupOf(prefix)) ?? []];
    return groups.flatMap((group) => [...group].filter(([key]) => key.startsWith(prefix)));
  }
}

const groupOf = (key: string) => key.split('/', 2).join('/');
