import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { readTextFile, scriptFlaw } from '../../lib/config/text-file.ts';

/**
 * What to run for `name`: a file in the work directory, or else the name itself, for PATH to find.
 * Jobs share their files through the node's cache, so one that cannot run as it is gets a private copy.
 */
export function executableFor(name: string, workDirectory: string): string {
  const path = join(workDirectory, name);
  const stats = isAbsolute(name) ? undefined : statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return name;
  const flaw = scriptFlaw(path);
  if (stats.mode & 0o100 && !flaw) return path;
  const copy = join(workDirectory, `.${name === basename(name) ? name : encodeURIComponent(name)}`);
  if (existsSync(copy)) return copy;
  const content = flaw === 'UTF-16' ? readTextFile(path) : flaw ? asUnixText(readFileSync(path)) : readFileSync(path);
  writeFileSync(copy, content, { mode: 0o700 });
  return copy;
}

/** Every other byte stays, since a script may hold text in the encoding of its input. */
function asUnixText(content: Buffer): Buffer {
  const text = content.toString('latin1');
  return Buffer.from(text.replace(/^(\xef\xbb\xbf)+/, '').replace(/\r\r?\n/g, '\n'), 'latin1');
}
