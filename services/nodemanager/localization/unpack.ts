// Reads archives. What may be written, and where, is for tree.ts to say.
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { pipeline as chain, Readable, type Writable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createContext, Script } from 'node:vm';
import { crc32, createGunzip, createInflateRaw } from 'node:zlib';
import { extract } from 'tar-stream';
import { type Entry, getFileNameLowLevel, openPromise, type ZipFile } from 'yauzl';
import { type ArchiveFormat, entryPattern, FILE_CHUNK_BYTES } from '../../../lib/job/files.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { MOST_PATH_BYTES, Tree, type TreeOptions } from './tree.ts';

/** What the file system says of entries that clash or have impossible names. Its other errors are the disk's. */
const FAULTS_OF_ARCHIVE = ['EEXIST', 'EISDIR', 'ENOTDIR', 'ENAMETOOLONG', 'EILSEQ', 'EINVAL', 'EMLINK'];
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
/** Ample for a tar entry's headers and padding. */
const TAR_OVERHEAD_BYTES = 16 * 1024;
const LARGE_ENTRY_BYTES = 32 * 1024;
const MOST_MATCH_MS = 500;
const [TYPE_BITS, SYMBOLIC_LINK] = [0o170000, 0o120000];

/** Returns about how much it takes on disk. A flaw in the archive is a HeddleError; a failing disk is not. */
export async function unpack(
  path: string,
  format: ArchiveFormat,
  options: TreeOptions,
  pattern?: string,
): Promise<number> {
  await mkdir(options.root, { mode: 0o700 });
  const tree = new Tree(options);
  try {
    await (format === 'zip' ? readZip(path, tree, pattern) : readTar(path, tree));
    await tree.finish();
    return tree.diskBytes;
  } catch (error) {
    const { syscall, code = '' } = error as NodeJS.ErrnoException;
    if (error instanceof HeddleError || (syscall && !FAULTS_OF_ARCHIVE.includes(code))) throw error;
    const detail = messageOf(error).replaceAll(`${options.root}/`, '');
    throw new HeddleError({ code: 'ARCHIVE_UNREADABLE', archive: options.archive, detail });
  }
}

async function readTar(path: string, tree: Tree): Promise<void> {
  const entries = extract();
  const feeding = pipeline(Readable.from(tarBytes(path, tree)), entries as unknown as Writable);
  // Its failure also ends the loop below.
  feeding.catch(() => {});
  for await (const entry of entries) {
    const { name, type, mode = 0, mtime = new Date(), linkname, pax } = entry.header;
    const isSparse = Object.keys(pax ?? {}).some((field) => field.startsWith('GNU.sparse.'));
    const isFile = (type === 'file' || type === 'contiguous-file') && !isSparse;
    if (isFile) await tree.addFile(name, mode, mtime, entry as AsyncIterable<Buffer>);
    else if (type === 'directory') await tree.addFolder(name);
    else if (type === 'symlink') await tree.addSymbolicLink(name, linkname ?? '');
    else if (type === 'link') await tree.addHardLink(name, linkname ?? '');
    else throw tree.refusal(name, 'special');
    entry.resume();
  }
  await feeding;
}

/** Goes by the content, since browsers unzip a .tgz and keep its name. Data outside any file is bounded too. */
async function* tarBytes(path: string, tree: Tree): AsyncIterable<Buffer> {
  const { limits, cancelled } = tree.options;
  const isGzipped = GZIP_MAGIC.equals(await buffer(createReadStream(path, { end: GZIP_MAGIC.length - 1 })));
  if ((await stat(path)).size === 0) throw new Error('it is empty');
  const file = createReadStream(path);
  let roomBytes = limits.bytes + limits.entries * TAR_OVERHEAD_BYTES;
  for await (const data of isGzipped ? chain(file, createGunzip({ chunkSize: 64 * 1024 }), () => {}) : file) {
    cancelled.throwIfAborted();
    roomBytes -= data.length;
    if (roomBytes < 0) throw tree.tooLarge();
    yield data;
  }
}

/** With a pattern, only the entries that match, beside the archive itself. */
async function readZip(path: string, tree: Tree, pattern: string | undefined): Promise<void> {
  const isWanted = pattern === undefined ? () => true : matcherOf(pattern);
  const zip = await openPromise(path, { decodeStrings: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      if (!isWanted(name)) continue;
      const mode = entry.externalFileAttributes >>> 16;
      const content = async function* () {
        let checksum = 0;
        for await (const data of await contentOf(path, zip, entry)) {
          checksum = crc32(data, checksum);
          yield data;
        }
        if (checksum !== entry.crc32) throw tree.refusal(name, 'corrupt');
      };
      if (name.endsWith('/')) await tree.addFolder(name);
      else if ((mode & TYPE_BITS) !== SYMBOLIC_LINK) await tree.addFile(name, mode, entry.getLastModDate(), content());
      else if (entry.uncompressedSize > MOST_PATH_BYTES) throw tree.refusal(name, 'long');
      else await tree.addSymbolicLink(name, await text(content()));
    }
  } finally {
    zip.close();
  }
  if (pattern !== undefined)
    await tree.addFile(basename(tree.options.archive), 0o500, new Date(), createReadStream(path));
}

/** The library reads 16 KiB at a time, which for large entries costs several times the work itself. */
async function contentOf(path: string, zip: ZipFile, entry: Entry): Promise<AsyncIterable<Buffer>> {
  if (entry.compressedSize < LARGE_ENTRY_BYTES || !entry.canDecodeFileData()) return zip.openReadStreamPromise(entry);
  const { fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const stored = createReadStream(path, {
    start,
    end: start + entry.compressedSize - 1,
    highWaterMark: FILE_CHUNK_BYTES,
  });
  if (entry.compressionMethod === 0) return stored;
  const chunkSize = Math.min(entry.uncompressedSize + LARGE_ENTRY_BYTES, FILE_CHUNK_BYTES);
  return chain(stored, createInflateRaw({ chunkSize }), () => {});
}

/** The pattern is a user's, and one that backtracks without end must not stop the node. */
function matcherOf(pattern: string): (name: string) => boolean {
  const scope = createContext({ pattern: entryPattern(pattern), name: '' });
  const script = new Script('pattern.test(name)');
  return (name) => {
    scope.name = name;
    try {
      return script.runInContext(scope, { timeout: MOST_MATCH_MS });
    } catch {
      throw new HeddleError({ code: 'BAD_ARCHIVE_PATTERN', pattern, flaw: 'slow' });
    }
  };
}

/** Many tools write UTF-8 without saying so, and some on Windows write backslashes. */
function nameOf({ fileNameRaw, generalPurposeBitFlag, extraFields }: Entry): string {
  if (isUtf8(fileNameRaw)) return fileNameRaw.toString().replaceAll('\\', '/');
  return getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
}
