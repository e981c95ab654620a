import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { MOST_TEXT_FILE_MB } from '../protocol/limits.ts';
import { HeddleError, messageOf } from '../reasons/reasons.ts';

/** Reads a file that a person wrote, however their editor saved it. Its lines end in \n. */
export function readTextFile(path: string, largestMb = MOST_TEXT_FILE_MB): string {
  const text = decodeText(readBytes(path, largestMb));
  if (text.includes('\0')) throw new HeddleError({ code: 'FILE_NOT_TEXT', path });
  return text
    .replace(/^\ufeff+/, '')
    .replace(/\r+\n?/g, (ends) => (ends.endsWith('\n') ? '\n' : '\n'.repeat(ends.length)));
}

export const readSecretFile = (path: string): string => secretIn(readTextFile(path), path);

/** The one word that a token file holds, or "" if none. Lines may end in # comments. No error quotes the file. */
export function secretIn(text: string, path: string): string {
  const [word = '', ...others] = text.replace(/#.*/g, '').match(/\S+/g) ?? [];
  if (others.length > 0 || /[^\w.-]/.test(word)) throw new HeddleError({ code: 'FILE_NOT_ONE_SECRET', path });
  return word;
}

/** OpenSSL takes no indented line, and pasting from YAML or a page leaves them. */
export const readPemFile = (path: string): string =>
  readTextFile(path)
    .split('\n')
    .map((line) => line.trim())
    .join('\n');

/** What in the way a script was saved keeps the kernel or a shell from running it as it is. */
export function scriptFlaw(path: string): 'UTF-16' | 'a byte order mark' | 'CRLF line ends' | undefined {
  const head = headOf(path);
  if (/^(\xff\xfe|\xfe\xff|#\0!\0|\0#\0!)/.test(head)) return 'UTF-16';
  if (head.startsWith('\xef\xbb\xbf')) return 'a byte order mark';
  // A compiled program has a zero byte before any line end.
  return /^[^\n\0]*\r\n/.test(head) ? 'CRLF line ends' : undefined;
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

/** Text in whatever encoding an editor chose. What is not text has a \0 in it. */
export function decodeText(bytes: Buffer): string {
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
