import { link, mkdir, open, rm, symlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { foldersOf } from '../../../lib/job/files.ts';
import type { EntryFlaw } from '../../../lib/reasons/files.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

const BLOCK_BYTES = 4096;
export const MOST_PATH_BYTES = 4096;
/** Names and link targets stay in memory until the end, so their total is bounded: by this for each allowed entry. */
const NAME_BYTES_PER_ENTRY = 64;
const LEAST_NAME_ROOM_BYTES = 2 ** 20;

export interface ArchiveLimits {
  bytes: number;
  entries: number;
}

export interface TreeOptions {
  /** Its name, for messages. */
  archive: string;
  /** An empty directory. */
  root: string;
  limits: ArchiveLimits;
  cancelled: AbortSignal;
}

const leadsOutside = (normalPath: string): boolean => /^(\/|\.\.(\/|$))/.test(normalPath);
const blocksOf = (bytes: number): number => Math.max(1, Math.ceil(bytes / BLOCK_BYTES));

/**
 * Writes an archive's entries under one directory, whatever they say. Symbolic links are made last, when every folder
 * exists, so that nothing is ever written through one.
 */
export class Tree {
  /** About what it takes on disk: whole blocks, and at least one for every entry. */
  diskBytes = 0;
  private nameBytes = 0;
  private entries = 0;
  private readonly folders = new Set(['.']);
  private readonly files = new Set<string>();
  private readonly symbolicLinks = new Map<string, string>();

  constructor(readonly options: TreeOptions) {}

  async addFolder(name: string): Promise<void> {
    await this.makeFolder(await this.admit(name));
  }

  async addFile(name: string, mode: number, modified: Date, content: AsyncIterable<Uint8Array>): Promise<void> {
    const { root, cancelled } = this.options;
    const path = await this.admit(name);
    const handle = await open(join(root, path), 'ax', mode & 0o111 ? 0o500 : 0o400);
    let bytes = 0;
    try {
      for await (const data of content) {
        cancelled.throwIfAborted();
        this.occupy(blocksOf(bytes + data.length) - blocksOf(bytes));
        bytes += data.length;
        await handle.appendFile(data);
      }
      // Python, for one, trusts its compiled files by these times.
      if (modified.getTime() >= 0) await handle.utimes(modified, modified);
    } finally {
      await handle.close();
    }
    this.files.add(path);
  }

  async addHardLink(name: string, target: string): Promise<void> {
    const original = this.normalize(name, target);
    if (leadsOutside(original)) throw this.refusal(name, 'linksOutside');
    if (!this.files.has(original)) throw this.refusal(name, 'linksNowhere');
    // tar writes a file that it is given twice as a link to itself.
    if (original === this.normalize(name, name)) {
      this.count();
      return;
    }
    const path = await this.admit(name);
    await link(join(this.options.root, original), join(this.options.root, path));
    this.files.add(path);
  }

  async addSymbolicLink(name: string, target: string): Promise<void> {
    const path = await this.admit(name);
    // In this form `..` comes only first, where it climbs real folders, so no chain of links can lead outside either.
    const normal = this.normalize(name, target);
    this.remember(target);
    const isOutside = posix.isAbsolute(normal) || leadsOutside(posix.join(posix.dirname(path), normal));
    if (isOutside) throw this.refusal(name, 'linksOutside');
    this.symbolicLinks.set(path, normal);
  }

  async finish(): Promise<void> {
    for (const [path, target] of this.symbolicLinks) await symlink(target, join(this.options.root, path));
  }

  refusal(entry: string, flaw: EntryFlaw): HeddleError {
    return new HeddleError({ code: 'ARCHIVE_ENTRY_REFUSED', archive: this.options.archive, entry, flaw });
  }

  tooLarge(): HeddleError {
    const { archive, limits } = this.options;
    return new HeddleError({ code: 'ARCHIVE_TOO_LARGE', archive, limitBytes: limits.bytes });
  }

  /** Returns the entry's path under the root, with its folder made. It replaces an earlier entry of that name. */
  private async admit(name: string): Promise<string> {
    this.count();
    const normal = this.normalize(name, name);
    this.remember(name);
    if (leadsOutside(normal)) throw this.refusal(name, 'outside');
    const path = normal.replace(/\/$/, '');
    if (!this.folders.has(posix.dirname(path))) {
      for (const folder of foldersOf(path).filter((each) => !this.folders.has(each))) {
        this.count();
        this.remember(folder);
        await this.makeFolder(folder);
      }
    }
    if (this.files.delete(path)) await rm(join(this.options.root, path));
    this.symbolicLinks.delete(path);
    return path;
  }

  private async makeFolder(path: string): Promise<void> {
    if (this.folders.has(path)) return;
    await mkdir(join(this.options.root, path), { recursive: true, mode: 0o700 });
    this.folders.add(path);
  }

  private normalize(entry: string, path: string): string {
    if (Buffer.byteLength(path) > MOST_PATH_BYTES) throw this.refusal(entry, 'long');
    return posix.normalize(path);
  }

  /** Takes the text as it came, since a part of a string keeps the whole in memory. */
  private remember(text: string): void {
    const { archive, limits } = this.options;
    const limitBytes = Math.max(LEAST_NAME_ROOM_BYTES, limits.entries * NAME_BYTES_PER_ENTRY);
    this.nameBytes += Buffer.byteLength(text);
    if (this.nameBytes > limitBytes) throw new HeddleError({ code: 'ARCHIVE_NAMES_TOO_LONG', archive, limitBytes });
  }

  private occupy(blocks: number): void {
    this.diskBytes += blocks * BLOCK_BYTES;
    if (this.diskBytes > this.options.limits.bytes) throw this.tooLarge();
  }

  private count(): void {
    const { archive, limits, cancelled } = this.options;
    cancelled.throwIfAborted();
    this.occupy(1);
    if (++this.entries <= limits.entries) return;
    throw new HeddleError({ code: 'ARCHIVE_TOO_MANY_ENTRIES', archive, limit: limits.entries });
  }
}
