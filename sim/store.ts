import { HeddleError } from '../lib/reasons/reasons.ts';
import type { Entry, LocalStore, Write } from '../services/resourcemanager/store/store.ts';
import type { SimulatedProcess } from './process.ts';

/** Whether a commit lands, and what its writer is told. */
export interface Fate {
  lands: boolean;
  error?: Error;
}

export const WRITE_FAILED = new HeddleError({ code: 'STORE_WRITE_FAILED', path: 'memory', detail: 'I/O error' });
const SOUND: Fate = { lands: true };
const FENCED: Fate = { lands: false, error: new Error('another ResourceManager has the store') };

/** A disk that outlives the processes that write to it. */
export class MemoryDisk {
  /** Drawn for each commit. */
  latencyMs: () => number = () => 0;
  fate: () => Fate = () => SOUND;
  /** A long run in which nothing is read back saves much memory by turning this off. */
  keepsWrites = true;
  /** Grouped by the first two parts of the key, so that reading one application does not visit the rest. */
  private readonly groups = new Map<string, Map<string, Uint8Array>>();
  private owner: SimulatedProcess | undefined;

  /** A commit lands a moment after it is made, if the process lives that long and no later one has taken the store. */
  storeFor(process: SimulatedProcess): LocalStore {
    this.owner = process;
    return {
      commit: (writes, done) => {
        const land = () => {
          if (!process.acts()) return;
          const { lands, error } = this.owner === process ? this.fate() : FENCED;
          if (lands && this.keepsWrites) for (const write of writes) this.apply(write);
          process.soon(() => done(error));
        };
        const delayMs = this.latencyMs();
        if (delayMs === 0) process.soon(land);
        else process.after(delayMs, land);
      },
      scan: (prefix) => this.scan(prefix),
    };
  }

  scan(prefix: string): Entry[] {
    return this.under(prefix)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, value]) => ({ key, value }));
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
    const groups =
      prefix === '' || groupOf(prefix).endsWith('/')
        ? [...this.groups.values()]
        : [this.groups.get(groupOf(prefix)) ?? []];
    return groups.flatMap((group) => [...group].filter(([key]) => key.startsWith(prefix)));
  }
}

const groupOf = (key: string) => key.split('/', 2).join('/');
