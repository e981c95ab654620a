import { link, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { archiveFormat, checkJobFiles } from '../../../lib/job-files.ts';
import type { Log } from '../../../lib/log.ts';
import type { JobFile } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Launch } from '../core/effects.ts';
import type { FileCache, Wanted } from './cache.ts';
import { download, type Fetch } from './download.ts';
import { protect } from './protection.ts';
import type { ArchiveLimits } from './tree.ts';

// Hadoop's number.
const MOST_FETCHES_AT_ONCE = 4;
/** Roughly what an entry's own directories take, which bounds the number of tiny ones. */
const ENTRY_OVERHEAD_BYTES = 16 * 1024;

export interface LocalizerOptions {
  cache: FileCache;
  fetch: Fetch;
  limits: ArchiveLimits;
  log: Log;
}

/** A file that is in the cache, and held for a container. */
export interface CachedFile {
  file: JobFile;
  directory: string;
}

/** Fills the cache, and links from it. An entry holds `content`, the file or the unpacked archive, and its `fingerprint`. */
export class Localizer {
  private readonly inTurn = pLimit(MOST_FETCHES_AT_ONCE);

  constructor(private readonly options: LocalizerOptions) {}

  async fetch(launch: Launch, files: readonly JobFile[], cancelled: AbortSignal): Promise<CachedFile[]> {
    checkJobFiles(files);
    const acquire = (file: JobFile) =>
      this.options.cache.acquire(launch.containerId, this.wanted(launch, file), cancelled);
    return Promise.all(files.map(async (file) => ({ file, directory: await acquire(file) })));
  }

  private wanted({ start, workDirectory, userDirectories }: Launch, file: JobFile): Wanted {
    const format = archiveFormat(file.archiveName);
    const user = start.grant?.user ?? '';
    const isBesideWork = (directory: string) => Number(workDirectory.startsWith(`${directory}/`));
    return {
      key: `${file.sha256}-${format ?? 'file'}`,
      userDirectories: userDirectories.toSorted((a, b) => isBesideWork(b) - isBesideWork(a)),
      fill: (directory, cancelled) =>
        this.inTurn(async () => {
          const bytes = await this.fill(user, file, directory, cancelled);
          await writeFile(fingerprintOf(directory), await protect(contentOf(directory)));
          return ENTRY_OVERHEAD_BYTES + bytes;
        }),
      isIntact: (directory) => this.isIntact(file, directory),
    };
  }

  private async isIntact(file: JobFile, directory: string): Promise<boolean> {
    const compare = async () =>
      (await readFile(fingerprintOf(directory), 'utf8')) === (await protect(contentOf(directory)));
    const isIntact = await compare().catch(() => false);
    if (!isIntact)
      this.options.log.warn({ file: file.name, directory }, 'a cached file was changed; fetching it again');
    return isIntact;
  }

  private async fill(user: string, file: JobFile, directory: string, cancelled: AbortSignal): Promise<number> {
    const { fetch, limits, log } = this.options;
    const format = archiveFormat(file.archiveName);
    const path = format ? join(directory, 'archive') : contentOf(directory);
    await download(fetch, { ...file, user }, path, cancelled);
    log.info({ file: file.name, bytes: file.bytes, user, directory }, 'fetched a file');
    if (!format) return file.bytes;
    // Most nodes never need the archive libraries.
    const { unpack } = await import('./unpack.ts');
    const bytes = await unpack(path, format, {
      archive: file.archiveName,
      root: contentOf(directory),
      limits,
      cancelled,
    });
    await rm(path);
    return bytes;
  }
}

const contentOf = (directory: string): string => join(directory, 'content');
const fingerprintOf = (directory: string): string => join(directory, 'fingerprint');

export async function linkFiles(workDirectory: string, files: readonly CachedFile[]): Promise<void> {
  // Folders come first, so that none is made through a link where the file system ignores letter case.
  const folders = new Set(files.map(({ file }) => dirname(join(workDirectory, file.name))));
  for (const folder of folders) await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const cached of files) {
    const { name } = cached.file;
    await symlink(await targetOf(cached), join(workDirectory, name)).catch((error) => {
      throw error.code === 'EEXIST' ? new HeddleError({ code: 'LINK_NAME_TAKEN', name }) : error;
    });
  }
}

/** Programs such as Node go by the name behind a link, so a file gets its name in the cache too. */
async function targetOf({ file, directory }: CachedFile): Promise<string> {
  if (archiveFormat(file.archiveName)) return contentOf(directory);
  const path = join(directory, 'names', basename(file.name));
  await mkdir(dirname(path), { recursive: true });
  await link(contentOf(directory), path).catch((error) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return path;
}
