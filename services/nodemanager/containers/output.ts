// What a container's ending says of its stdout and stderr.
import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, writeSync } from 'node:fs';
import { join } from 'node:path';

export const OUTPUT_FILES = ['stdout', 'stderr'];

/** A container can leave a link or a named pipe where a log file should be. */
export const READ_PLAIN_FILE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** A log that the node has cut is left read-only, which tells it from one that its container began again. */
export const CUT_LOG_MODE = 0o400;

const APPEND_TO_PLAIN_FILE =
  constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW | constants.O_NONBLOCK;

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
  let descriptor: number | undefined;
  try {
    if (!lstatSync(logDirectory).isDirectory()) return '';
    descriptor = openSync(join(logDirectory, 'stderr'), READ_PLAIN_FILE);
    const bytes = Buffer.alloc(TAIL_BYTES);
    const length = readSync(descriptor, bytes, 0, TAIL_BYTES, Math.max(fstatSync(descriptor).size - TAIL_BYTES, 0));
    // Bytes that are not UTF-8 grow when they are replaced, so the text is cut again.
    return lastCharacters(Buffer.from(lastCharacters(bytes.subarray(0, length))));
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function appendToStderr(logDirectory: string, line: string): void {
  let descriptor: number | undefined;
  try {
    if (!lstatSync(logDirectory).isDirectory()) return;
    descriptor = openSync(join(logDirectory, 'stderr'), APPEND_TO_PLAIN_FILE);
    writeSync(descriptor, `${line}\n`);
  } catch {
    // The container ends all the same.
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
