import { closeSync, existsSync, openSync, readFileSync, readSync, statSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';

/** The first line of a script that was saved with a byte order mark or CRLF, neither of which the kernel reads. */
const WINDOWS_SCRIPT = /^(\xef\xbb\xbf#!|#![^\n]*\r\n)/;

/**
 * What to run for `name`: a file in the work directory, or else the name itself, for PATH to find.
 * Jobs share their files through the node's cache, so one that cannot run as it is gets a private copy.
 */
export function executableFor(name: string, workDirectory: string): string {
  const path = join(workDirectory, name);
  const stats = isAbsolute(name) ? undefined : statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return name;
  const isFromWindows = WINDOWS_SCRIPT.test(headOf(path));
  if (stats.mode & 0o100 && !isFromWindows) return path;
  const copy = join(workDirectory, `.${name === basename(name) ? name : encodeURIComponent(name)}`);
  if (existsSync(copy)) return copy;
  const content = readFileSync(path);
  writeFileSync(copy, isFromWindows ? asUnixText(content) : content, { mode: 0o700 });
  return copy;
}

function asUnixText(content: Buffer): Buffer {
  const text = content.toString('latin1');
  return Buffer.from(text.slice(text.indexOf('#!')).replaceAll('\r\n', '\n'), 'latin1');
}

function headOf(path: string): string {
  const head = Buffer.alloc(256);
  const file = openSync(path, 'r');
  try {
    return head.toString('latin1', 0, readSync(file, head));
  } finally {
    closeSync(file);
  }
}
