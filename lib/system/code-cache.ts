// Keeps the bytecode that V8 compiled for a script, so that the next process need not parse and compile it again.
import { isAscii } from 'node:buffer';
import {
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

const CHECKSUM_BYTES = 4;
const KEEP_MS = 7 * 86_400_000;
/** /tmp may be memory, and each installation and each value of NODE_OPTIONS has files of its own. */
const KEEP_BYTES = 64 * 2 ** 20;
const RIGHTS_OF_OTHERS = 0o077;

export interface CacheSlot {
  /** Ignored unless it is this user's alone, since bytecode is run unchecked. */
  directory: string;
  /** Each use of a script has its own bytecode, which holds only the functions that it called. */
  use: string;
  /** Those of Node's flags that are in force. */
  flags: readonly string[];
}

export interface Compiled {
  script: Script;
  /** Stores what has been compiled so far. Unset if the cache served. It never fails. */
  save?: () => void;
}

export function compile(filename: string, slot: CacheSlot | undefined): Compiled {
  const source = readFileSync(filename);
  // Latin-1 needs no decoding, and stays outside the heap.
  const text = source.toString(isAscii(source) ? 'latin1' : 'utf8');
  if (!slot) return { script: new Script(text, { filename }) };

  // V8 refuses the bytecode of another version, or of other flags. It may not notice another build of one version.
  const setting = [filename, process.execPath, process.version, process.env.NODE_OPTIONS, ...slot.flags];
  const path = join(slot.directory, `${slot.use}-${crc32(setting.join('\0')).toString(16)}`);
  // V8 compares only the source's length, and crashes on damaged bytecode.
  const checksumOf = (bytecode: Buffer) => crc32(bytecode, sourceChecksum);
  const sourceChecksum = crc32(source);

  const cachedData = quietly(() => {
    if (!isPrivate(slot.directory)) return undefined;
    const stored = readOwnFile(path);
    const bytecode = stored.subarray(0, -CHECKSUM_BYTES);
    return stored.readUInt32LE(bytecode.length) === checksumOf(bytecode) ? bytecode : undefined;
  });
  const script = new Script(text, { filename, cachedData });
  if (cachedData && !script.cachedDataRejected) return { script };

  const save = () => {
    mkdirSync(slot.directory, { recursive: true, mode: 0o700 });
    if (!isPrivate(slot.directory)) return;
    removeOldFiles(slot.directory);
    const bytecode = script.createCachedData();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(checksumOf(bytecode));
    replaceFile(path, Buffer.concat([bytecode, checksum]));
  };
  return { script, save: () => quietly(save) };
}

function isPrivate(directory: string): boolean {
  const stats = lstatSync(directory);
  return stats.isDirectory() && stats.uid === process.geteuid?.() && (stats.mode & RIGHTS_OF_OTHERS) === 0;
}

/** A cleaner of /tmp may have deleted the directory since it was checked, and anyone may have made another. */
function readOwnFile(path: string): Buffer {
  const file = openSync(path, 'r');
  try {
    return fstatSync(file).uid === process.geteuid?.() ? readFileSync(file) : Buffer.alloc(0);
  } finally {
    closeSync(file);
  }
}

function removeOldFiles(directory: string): void {
  const files = readdirSync(directory).flatMap((name) => {
    const path = join(directory, name);
    return quietly(() => ({ path, stats: lstatSync(path) })) ?? [];
  });
  let bytes = 0;
  for (const { path, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    bytes += stats.size;
    if (bytes > KEEP_BYTES || stats.mtimeMs < Date.now() - KEEP_MS) quietly(() => rmSync(path));
  }
}

function replaceFile(path: string, content: Buffer): void {
  const draft = `${path}.${process.pid}`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx' });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Without its cache a program is slower, and no worse. */
function quietly<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
