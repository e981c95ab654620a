// Reads the files that -files, -archives and -shell_script name.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type LocalFile, localFile } from '../../client/files.ts';
import { list } from '../../lib/config/key.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { archiveFormat } from '../../lib/job-files.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type { ShellFlags } from './flags.ts';

export interface ShellFiles {
  /** The script included. */
  all: LocalFile[];
  script?: { name: string; namesInterpreter: boolean };
}

interface Named {
  path: string;
  name: string;
}

export async function readShellFiles(flags: ShellFlags): Promise<ShellFiles> {
  const { files = [], localize_files: localized = [], archives = [], shell_script: scriptPath } = flags;
  const all: LocalFile[] = [];
  for (const { path, name } of [...files, ...localized].flatMap(entriesOf)) all.push(await localFile(path, name));
  for (const { path, name } of archives.flatMap(entriesOf)) {
    all.push(await localFile(path, name, basename(path)));
    if (!archiveFormat(path)) throw new HeddleError({ code: 'NOT_AN_ARCHIVE', path });
  }
  if (scriptPath === undefined) return { all };
  const { path, name } = named(scriptPath);
  const text = readTextFile(path);
  if (text.trim() === '') throw new HeddleError({ code: 'SCRIPT_EMPTY', path });
  all.push(await localFile(Buffer.from(text), name));
  return { all, script: { name, namesInterpreter: text.startsWith('#!') } };
}

// Here and below, text that is the path of a file means that file, whatever commas and hashes it has.
const entriesOf = (text: string): Named[] => (existsSync(text) ? [text] : (list.parse(text) ?? [])).map(named);

function named(entry: string): Named {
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
