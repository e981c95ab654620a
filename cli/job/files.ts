// Reads the files that -files and -archives name.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type LocalFile, localFile } from '../../client/files.ts';
import { list } from '../../lib/config/key.ts';
import { archiveFormat } from '../../lib/job/files.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';

export interface Named {
  path: string;
  name: string;
}

export async function readJobFiles(files: readonly string[], archives: readonly string[]): Promise<LocalFile[]> {
  const all: LocalFile[] = [];
  for (const { path, name } of files.flatMap(entriesOf)) all.push(await localFile(path, name));
  for (const { path, name } of archives.flatMap(entriesOf)) {
    all.push(await localFile(path, name, basename(path)));
    if (!archiveFormat(path)) throw new HeddleError({ code: 'NOT_AN_ARCHIVE', path });
  }
  return all;
}

// Here and below, text that is the path of a file means that file, whatever commas and hashes it has.
const entriesOf = (text: string): Named[] => (existsSync(text) ? [text] : (list.parse(text) ?? [])).map(named);

export function named(entry: string): Named {
  if (existsSync(entry)) return { path: entry, name: basename(entry) };
  if (/^(file:|[a-z][a-z\d+.-]*:\/\/)/i.test(entry)) return fromUri(entry);
  // A shell expands only the first ~ of a list.
  const expanded = entry.startsWith('~/') ? homedir() + entry.slice(1) : entry;
  const [, path = expanded, name = basename(path)] = /^(.*)#(.*)$/s.exec(expanded) ?? [];
  return { path, name };
}

function fromUri(uri: string): Named {
  try {
    const url = new URL(uri);
    const path = fileURLToPath(url);
    return { path, name: uri.includes('#') ? decodeURIComponent(url.hash.slice(1)) : basename(path) };
  } catch {
    throw new HeddleError({ code: 'JOB_FILE_NOT_LOCAL', uri });
  }
}
