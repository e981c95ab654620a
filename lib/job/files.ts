// What the client, the ResourceManager and the nodes agree on about a job's files.
import type { JobFile } from '../protocol/messages.ts';
import type { NameFlaw } from '../reasons/files.ts';
import { HeddleError } from '../reasons/reasons.ts';

/** Small enough not to hold up the heartbeats that share a connection with it. */
export const FILE_CHUNK_BYTES = 1024 * 1024;

/** Names the work directory in a container that has files, for a task that runs elsewhere. */
export const FILES_VARIABLE = 'HEDDLE_FILES';

/** In the work directory of a container that came as Hadoop's launch context. */
export const TOKEN_FILE_NAME = 'container_tokens';

const MOST_PART_BYTES = 255;
const MOST_NAME_BYTES = 512;

export type ArchiveFormat = 'zip' | 'tar';

export function archiveFormat(name: string): ArchiveFormat | undefined {
  if (/\.(zip|jar)$/i.test(name)) return 'zip';
  return /\.(tar|tar\.gz|tgz)$/i.test(name) ? 'tar' : undefined;
}

export function checkContent({ sha256, bytes }: Pick<JobFile, 'sha256' | 'bytes'>): void {
  if (/^[\da-f]{64}$/.test(sha256) && bytes >= 0) return;
  throw new HeddleError({ code: 'BAD_REQUEST', detail: 'a file needs its size, and its SHA-256 in lower-case hex' });
}

/** Whether the ResourceManager holds it. Nodes read any other by its path. */
export const isUploaded = ({ path }: JobFile): boolean => path === undefined;

/** Checks the files of one container. A name may have folders in it, but none that is another's link. */
export function checkJobFiles(files: readonly JobFile[]): void {
  const names = new Set<string>();
  for (const file of files) {
    const { name } = file;
    const flaw = flawOf(name);
    if (flaw) throw new HeddleError({ code: 'BAD_LINK_NAME', name, flaw });
    if (names.has(name)) throw new HeddleError({ code: 'LINK_NAME_TAKEN', name });
    names.add(name);
    if (file.archivePattern !== undefined) entryPattern(file.archivePattern);
    if (file.path === undefined) checkContent(file);
    else if (!/^\/[^\0]*$/.test(file.path))
      throw new HeddleError({ code: 'BAD_REQUEST', detail: "a file's path must be absolute" });
  }
  const taken = [...names].flatMap(foldersOf).find((folder) => names.has(folder));
  if (taken !== undefined) throw new HeddleError({ code: 'LINK_NAME_TAKEN', name: taken });
}

/** Matches whole names, as Java's `matches` does. */
export function entryPattern(pattern: string): RegExp {
  try {
    return new RegExp(`^(?:${new RegExp(pattern).source})$`);
  } catch {
    throw new HeddleError({ code: 'BAD_ARCHIVE_PATTERN', pattern, flaw: 'malformed' });
  }
}

/** For `a/b/c`, `a` and `a/b`. */
export const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

function flawOf(name: string): NameFlaw | undefined {
  const parts = name.split('/');
  if (name === '') return 'empty';
  if (name.includes('\0') || parts.some((part) => ['', '.', '..'].includes(part))) return 'outside';
  if (name === 'tmp') return 'reserved';
  const isLong = parts.some((part) => Buffer.byteLength(part) > MOST_PART_BYTES);
  return isLong || Buffer.byteLength(name) > MOST_NAME_BYTES ? 'long' : undefined;
}
