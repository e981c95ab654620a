import { readFileSync, statSync } from 'node:fs';
import { MOST_TEXT_FILE_MB } from '../protocol/limits.ts';
import { HeddleError, messageOf } from '../reasons/reasons.ts';

/** Reads a file that a person wrote, however their editor saved it. Its lines end in \n. */
export function readTextFile(path: string, largestMb = MOST_TEXT_FILE_MB): string {
  const text = decode(readBytes(path, largestMb));
  if (text.includes('\0')) throw new HeddleError({ code: 'FILE_NOT_TEXT', path });
  return text
    .replace(/^\ufeff+/, '')
    .replace(/\r+\n?/g, (ends) => (ends.endsWith('\n') ? '\n' : '\n'.repeat(ends.length)));
}

function readBytes(path: string, largestMb: number): Buffer {
  let detail: string;
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= largestMb * 2 ** 20) return readFileSync(path);
    if (stats.isFile()) detail = `it is larger than ${largestMb} MB`;
    else detail = stats.isDirectory() ? 'it is a folder' : 'it is not a regular file';
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') throw new HeddleError({ code: 'FILE_MISSING', path });
    detail = code === 'EACCES' ? 'this user has no permission to' : messageOf(error);
  }
  throw new HeddleError({ code: 'FILE_UNREADABLE', path, detail });
}

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  // Without a byte order mark, UTF-16 still shows in the zero half of its first character.
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return decodeAs('utf-16le', bytes) ?? '\0';
  if ((first === 0xfe && second === 0xff) || first === 0) return decodeAs('utf-16be', bytes) ?? '\0';
  const declared = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)/.exec(bytes.toString('latin1', 0, 200))?.[1];
  return decodeAs('utf-8', bytes) ?? decodeAs(declared ?? 'windows-1252', bytes) ?? bytes.toString('latin1');
}

function decodeAs(encoding: string, bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
