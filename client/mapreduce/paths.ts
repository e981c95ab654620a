// A job's paths as Hadoop's users write them.
import { existsSync } from 'node:fs';
import { lstat, mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';

/** A plain path or a `file:` URI, as a plain path. It may still be relative, or a pattern. */
export function localPath(text: string, role: 'input' | 'output'): string {
  if (text === '') throw new HeddleError({ code: 'PATH_EMPTY', role });
  const [, uriPath] = /^file:(?:\/\/(?:localhost)?(?=\/)|(?!\/\/))(\/.*)$/is.exec(text) ?? [];
  if (uriPath !== undefined) return percentDecoded(uriPath);
  if (/^[a-z][a-z\d+.-]+:\//i.test(text)) throw new HeddleError({ code: 'PATH_NOT_LOCAL', path: text });
  // A shell expands only the first ~ of a list, and none in a quoted pattern.
  return text.startsWith('~/') ? homedir() + text.slice(1) : text;
}

/** The absolute path of an output folder that does not exist yet. Makes nothing. */
export async function freshOutput(text: string): Promise<string> {
  const path = resolve(localPath(text, 'output'));
  try {
    await lstat(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return path;
    throw new HeddleError({ code: 'OUTPUT_REFUSED', path, detail: troubleOf(error) });
  }
  throw new HeddleError({ code: 'OUTPUT_EXISTS', path });
}

/** Call before submitting. An AppMaster that cannot see the parent then knows that it is on another file system. */
export async function makeOutputParent(path: string): Promise<void> {
  try {
    await makeFolder(dirname(path));
  } catch (error) {
    throw new HeddleError({ code: 'OUTPUT_REFUSED', path, detail: troubleOf(error) });
  }
}

/** Node's recursive mkdir never returns where a folder exists and yet answers ENOENT, as /proc does. */
async function makeFolder(path: string): Promise<void> {
  if (existsSync(path)) return;
  await makeFolder(dirname(path));
  await mkdir(path).catch((error) => {
    // Another job may have just made it.
    if (!existsSync(path)) throw error;
  });
}

export function troubleOf(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'EACCES') return 'this user has no permission';
  return code === 'ENOTDIR' ? 'part of its path is a file' : messageOf(error);
}
