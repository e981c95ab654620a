// What a container's ending says of its stdout and stderr.
import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { isLesserUsers, isPlainIn, PLAIN_FILE } from '../files/plain-files.ts';

export const OUTPUT_FILES = ['stdout', 'stderr'];

/** A log that the node has cut is left read-only, which tells it from one that its container began again. */
export const CUT_LOG_MODE = 0o400;

const TAIL_BYTES = 4096;

export function outputBytes(logDirectory: string): number {
  try {
    const files = OUTPUT_FILES.map((name) => lstatSync(join(logDirectory, name), { throwIfNoEntry: false }));
    return files.reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);
  } catch {
    return 0;
  }
}

export function stderrTail(logDirectory: string): string {
  const tail = withStderr(logDirectory, constants.O_RDONLY, (descriptor) => {
    const bytes = Buffer.alloc(TAIL_BYTES);
    const length = readSync(descriptor, bytes, 0, TAIL_BYTES, Math.max(fstatSync(descriptor).size - TAIL_BYTES, 0));
    // Bytes that are not UTF-8 grow when they are replaced, so the text is cut again.
    return lastCharacters(Buffer.from(lastCharacters(bytes.subarray(0, length))));
  });
  return tail ?? '';
}

export function appendToStderr(logDirectory: string, line: string): void {
  const flags = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT;
  withStderr(logDirectory, flags, (descriptor) => writeSync(descriptor, `${line}\n`));
}

/** Undefined if anything is amiss, since the container ends all the same. */
function withStderr<T>(logDirectory: string, flags: number, use: (descriptor: number) => T): T | undefined {
  let descriptor: number | undefined;
  try {
    const folder = lstatSync(logDirectory);
    if (!folder.isDirectory()) return undefined;
    // A file of root's would keep the container from opening its own.
    const allowed = isLesserUsers(folder) ? flags & ~constants.O_CREAT : flags;
    descriptor = openSync(join(logDirectory, 'stderr'), allowed | PLAIN_FILE);
    return isPlainIn(folder, fstatSync(descriptor)) ? use(descriptor) : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function lastCharacters(bytes: Buffer): string {
  const tail = bytes.subarray(-TAIL_BYTES);
  const isContinuation = (byte: number) => (byte & 0xc0) === 0x80;
  return tail.toString(
    'utf8',
    Math.max(
      tail.findIndex((byte) => !isContinuation(byte)),
      0,
    ),
  );
}
