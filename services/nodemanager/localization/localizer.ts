import { createHash } from 'node:crypto';
import { chmod, link, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { fileKeys } from '../../../lib/config/keys/files.ts';
import { archiveFormat, checkJobFiles } from '../../../lib/job/files.ts';
import type { Log } from '../../../lib/log.ts';
import type { JobFile } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Account, Launch, Link } from '../core/effects.ts';
import { PASSABLE } from '../isolation/folders.ts';
import type { FileCache, Wanted } from './cache.ts';
import { download, type Fetch } from './download.ts';
import { protect } from './protection.ts';
import { SharedFile } from './shared-file.ts';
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

/** Where a file's bytes come from. */
interface Source {
  /** Names the content. */
  digest: string;
  bytes: number;
  inTurn: LimitFunction;
  copyTo(path: string, cancelled: AbortSignal): Promise<void>;
}

/** Fills the cache, and links from it. An entry holds `content`, the file or the unpacked archive, and its `fingerprint`. */
export class Localizer {
  private readonly inTurn = pLimit(MOST_FETCHES_AT_ONCE);
  /** By user, since one can stall the reading of their own files. */
  private readonly sharedInTurn = new Map<string, LimitFunction>();

  constructor(private readonly options: LocalizerOptions) {}

  async fetch(
    launch: Launch,
    owner: Account | undefined,
    files: readonly JobFile[],
    cancelled: AbortSignal,
  ): Promise<CachedFile[]> {
    checkJobFiles(files);
    const user = launch.start.grant?.user ?? '';
    const acquire = async (file: JobFile) => {
      const source =
        file.path === undefined
          ? this.uploaded(user, file)
          : await this.shared(user, file, new SharedFile(file.path, user, owner));
      return this.options.cache.acquire(launch.containerId, this.wanted(launch, owner, file, source), cancelled);
    };
    return Promise.all(files.map(async (file) => ({ file, directory: await acquire(file) })));
  }

  private uploaded(user: string, file: JobFile): Source {
    const copyTo: Source['copyTo'] = (path, cancelled) =>
      download(this.options.fetch, { ...file, user }, path, cancelled);
    return { digest: file.sha256, bytes: file.bytes, inTurn: this.inTurn, copyTo };
  }

  /** It is looked at for each container, so a copy in the cache outlasts neither a change nor the right to read it. */
  private async shared(user: string, file: JobFile, shared: SharedFile): Promise<Source> {
    const inTurn = this.sharedInTurn.get(user) ?? pLimit(MOST_FETCHES_AT_ONCE);
    this.sharedInTurn.set(user, inTurn);
    const version = await inTurn(() => shared.version(file));
    const { bytes } = version;
    const [limitBytes, key] = [this.options.limits.bytes, fileKeys.mostUnpackedMb.name];
    if (bytes > limitBytes)
      throw new HeddleError({ code: 'JOB_FILE_TOO_LARGE', name: file.name, bytes, limitBytes, key });
    const digest = digestOf(shared.path, version);
    return { digest, bytes, inTurn, copyTo: (path, cancelled) => shared.copyTo(path, version, cancelled) };
  }

  private wanted(launch: Launch, owner: Account | undefined, file: JobFile, source: Source): Wanted {
    const { start, workDirectory, userDirectories } = launch;
    const format = archiveFormat(file.archiveName);
    const user = start.grant?.user ?? '';
    const { archivePattern, archiveName } = file;
    const digest = archivePattern === undefined ? source.digest : digestOf(source.digest, archivePattern, archiveName);
    const isBesideWork = (directory: string) => Number(workDirectory.startsWith(`${directory}/`));
    return {
      key: `${digest}-${format ?? 'file'}${owner ? `-${owner.uid}` : ''}`,
      userDirectories: userDirectories.toSorted((a, b) => isBesideWork(b) - isBesideWork(a)),
      fill: (directory, cancelled) =>
        source.inTurn(async () => {
          const bytes = await this.fill(user, file, source, directory, cancelled);
          await writeFile(fingerprintOf(directory), await protect(contentOf(directory), owner));
          return ENTRY_OVERHEAD_BYTES + bytes;
        }),
      isIntact: (directory) => this.isIntact(file, owner, directory),
    };
  }

  private async isIntact(file: JobFile, owner: Account | undefined, directory: string): Promise<boolean> {
    const compare = async () =>
      (await readFile(fingerprintOf(directory), 'utf8')) === (await protect(contentOf(directory), owner));
    const isIntact = await compare().catch(() => false);
    if (!isIntact)
      this.options.log.warn({ file: file.name, directory }, 'a cached file was changed; fetching it again');
    return isIntact;
  }

  private async fill(
    user: string,
    file: JobFile,
    source: Source,
    directory: string,
    cancelled: AbortSignal,
  ): Promise<number> {
    const { limits, log } = this.options;
    const format = archiveFormat(file.archiveName);
    const path = format ? join(directory, 'archive') : contentOf(directory);
    await source.copyTo(path, cancelled);
    log.info({ file: file.name, bytes: source.bytes, user, directory }, 'fetched a file');
    if (!format) return source.bytes;
    // Most nodes never need the archive libraries.
    const { unpack } = await import('./unpack.ts');
    const options = { archive: file.archiveName, root: contentOf(directory), limits, cancelled };
    const bytes = await unpack(path, format, options, file.archivePattern);
    await rm(path);
    return bytes;
  }
}

const digestOf = (...facts: unknown[]): string => createHash('sha256').update(JSON.stringify(facts)).digest('hex');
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

/** Opens the way to each file for a container that runs as its submitter, and returns the links for it to make. */
export async function offerFiles(files: readonly CachedFile[]): Promise<Link[]> {
  const links: Link[] = [];
  for (const cached of files) {
    const target = await targetOf(cached);
    for (const folder of new Set([cached.directory, dirname(target)])) await chmod(folder, PASSABLE);
    links.push({ name: cached.file.name, target });
  }
  return links;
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
