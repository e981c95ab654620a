import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Clock } from '../../../lib/clock.ts';
import { BOOT_ID } from '../../../lib/system/processes.ts';
import { unprotect } from './protection.ts';

/**
 * Written last, so an entry without one is unfinished. It holds the entry's size and the boot in which it was made,
 * since nothing here is flushed to disk. Its time is that of the entry's last use.
 */
const SEAL = 'seal';
/** A hung disk must not hold up the NodeManager's exit. */
const MOST_UNPROTECT_MS = 3000;

export interface Wanted {
  /** The same for the same content. */
  key: string;
  /** The user's directories whose caches may be used. A new entry goes in the first that has room. */
  userDirectories: readonly string[];
  /** Puts the content in an empty directory, and returns its size. */
  fill(directory: string, cancelled: AbortSignal): Promise<number>;
  isIntact(directory: string): Promise<boolean>;
}

export interface CacheOptions {
  localDirectories: readonly string[];
  targetBytes: number;
  clock: Clock;
  remove(directory: string): void;
}

interface Entry {
  /** `<user directory>/filecache/<key>.<random>`. No two share one, so a removal never races with a new fetch. */
  directory: string;
  bytes: number;
  usedMs: number;
  filling?: { done: Promise<void>; cancellation: AbortController } | undefined;
  /** Containers that start together share one check. */
  checking?: Promise<boolean> | undefined;
}

/** A node's copies of jobs' files. Each user has their own, so that a checksum opens nobody else's. */
export class FileCache {
  /** By directory, without the random part. */
  private readonly entries = new Map<string, Entry>();
  /** The containers that use each entry, by its directory. */
  private readonly holders = new Map<string, Set<string>>();
  /** By local directory, so that one that hangs holds up no other. */
  private readonly loading: Map<string, Promise<void>>;
  /** Entries that were found damaged, until their last holder has gone. */
  private readonly spoiled = new Set<string>();
  private readonly fills = new Set<Promise<void>>();
  private closed = false;

  /** Nothing is removed before the next turn, by which time `hold` must have been told of running containers. */
  constructor(private readonly options: CacheOptions) {
    this.loading = new Map(options.localDirectories.map((root) => [root, this.load(root)]));
  }

  /** Resolves to the entry's directory. The container holds it until `release`, even if this fails. */
  async acquire(containerId: string, wanted: Wanted, cancelled: AbortSignal): Promise<string> {
    await Promise.all(wanted.userDirectories.map((directory) => this.loading.get(dirname(dirname(directory)))));
    let places = wanted.userDirectories.map((directory) => join(directory, 'filecache', wanted.key));
    for (;;) {
      cancelled.throwIfAborted();
      const entry = places.map((place) => this.entries.get(place)).find(Boolean) ?? this.add(places[0] ?? '', wanted);
      this.hold(containerId, entry.directory);
      try {
        if (await this.isUsable(entry, wanted)) return entry.directory;
      } catch (error) {
        places = places.filter((place) => place !== placeOf(entry.directory));
        if (!isDiskFull(error) || places.length === 0) throw error;
      }
    }
  }

  hold(containerId: string, directory: string): void {
    this.holders.set(directory, (this.holders.get(directory) ?? new Set<string>()).add(containerId));
  }

  release(containerId: string): void {
    for (const [directory, holders] of this.holders) {
      if (!holders.delete(containerId) || holders.size > 0) continue;
      this.holders.delete(directory);
      if (this.spoiled.delete(directory)) void this.erase(directory);
      const entry = this.entries.get(placeOf(directory));
      if (entry?.directory !== directory) continue;
      if (entry.filling) this.abandon(entry);
      else this.touch(entry);
    }
    this.trim();
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const entry of this.entries.values()) if (entry.filling) this.abandon(entry);
    await Promise.allSettled(this.fills);
    // A stopped node's directories can then be deleted like any others. The next use protects an entry again.
    const unprotected = Promise.allSettled(this.unused().map(({ directory }) => unprotect(directory)));
    await Promise.race([unprotected, pause(MOST_UNPROTECT_MS, undefined, { ref: false })]);
  }

  /** Rejects if the entry could not be filled. */
  private async isUsable(entry: Entry, wanted: Wanted): Promise<boolean> {
    if (entry.filling) return entry.filling.done.then(() => true);
    entry.checking ??= this.check(entry, wanted);
    return entry.checking;
  }

  private async check(entry: Entry, wanted: Wanted): Promise<boolean> {
    const isIntact = await wanted.isIntact(entry.directory);
    entry.checking = undefined;
    if (isIntact) return true;
    this.forget(entry);
    if (this.holders.has(entry.directory)) this.spoiled.add(entry.directory);
    else void this.erase(entry.directory);
    return false;
  }

  private add(place: string, wanted: Wanted): Entry {
    const entry: Entry = { directory: `${place}.${randomBytes(4).toString('hex')}`, bytes: 0, usedMs: 0 };
    const cancellation = new AbortController();
    const done: Promise<void> = this.fill(entry, wanted, cancellation.signal).finally(() => this.fills.delete(done));
    entry.filling = { done, cancellation };
    this.fills.add(done);
    this.entries.set(place, entry);
    return entry;
  }

  private async fill(entry: Entry, wanted: Wanted, cancelled: AbortSignal): Promise<void> {
    const { directory } = entry;
    try {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      entry.bytes = await wanted.fill(directory, cancelled);
      await writeFile(join(directory, SEAL), `${entry.bytes} ${BOOT_ID}`);
      cancelled.throwIfAborted();
    } catch (error) {
      this.forget(entry);
      if (isDiskFull(error)) this.clearDiskOf(entry);
      await this.erase(directory);
      throw error;
    }
    entry.filling = undefined;
    this.trim();
  }

  private abandon(entry: Entry): void {
    this.forget(entry);
    entry.filling?.cancellation.abort();
  }

  private forget(entry: Entry): void {
    const place = placeOf(entry.directory);
    if (this.entries.get(place) === entry) this.entries.delete(place);
  }

  private touch(entry: Entry): void {
    entry.usedMs = this.options.clock.now();
    const time = new Date(entry.usedMs);
    // Only the order of removal after a restart depends on it.
    utimes(join(entry.directory, SEAL), time, time).catch(() => {});
  }

  private trim(): void {
    let excessBytes = [...this.entries.values()].reduce((sum, { bytes }) => sum + bytes, 0) - this.options.targetBytes;
    if (excessBytes <= 0 || this.closed) return;
    for (const entry of this.unused().sort((a, b) => a.usedMs - b.usedMs)) {
      if (excessBytes <= 0) return;
      excessBytes -= entry.bytes;
      this.evict(entry);
    }
  }

  /** A disk may be smaller than the target, and the next attempt needs the room more than idle files do. */
  private clearDiskOf({ directory }: Entry): void {
    const root = this.options.localDirectories.find((each) => directory.startsWith(join(each, 'usercache/')));
    for (const entry of this.unused()) if (entry.directory.startsWith(`${root}/`)) this.evict(entry);
  }

  private unused(): Entry[] {
    return [...this.entries.values()].filter(({ directory, checking }) => !checking && !this.holders.has(directory));
  }

  private evict(entry: Entry): void {
    this.forget(entry);
    void this.erase(entry.directory);
  }

  /** The seal goes first, so that a crash leaves nothing that passes for whole. */
  private async erase(directory: string): Promise<void> {
    await rm(join(directory, SEAL), { force: true }).catch(() => {});
    this.options.remove(directory);
  }

  /** What cannot be read counts as absent. */
  private async load(root: string): Promise<void> {
    for (const userDirectory of await pathsIn(join(root, 'usercache'))) {
      for (const directory of await pathsIn(join(userDirectory, 'filecache'))) {
        // A directory that Hadoop once used may hold its entries too.
        if (!/^[\da-f]{64}[\w-]*\.[\da-f]{8}$/.test(basename(directory))) continue;
        const entry = await readEntry(directory).catch(() => undefined);
        if (this.closed) return;
        if (entry && !this.entries.has(placeOf(directory))) this.entries.set(placeOf(directory), entry);
        else if (!this.holders.has(directory)) await this.erase(directory);
      }
    }
    this.trim();
  }
}

const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '');
const placeOf = (directory: string): string => directory.slice(0, directory.lastIndexOf('.'));

async function pathsIn(directory: string): Promise<string[]> {
  return (await readdir(directory).catch(() => [])).map((name) => join(directory, name));
}

async function readEntry(directory: string): Promise<Entry | undefined> {
  const path = join(directory, SEAL);
  const [, bytes, boot] = /^(\d+) (.*)$/s.exec(await readFile(path, 'utf8')) ?? [];
  return boot === BOOT_ID ? { directory, bytes: Number(bytes), usedMs: (await stat(path)).mtimeMs } : undefined;
}
