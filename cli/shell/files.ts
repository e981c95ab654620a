// Reads a shell job's files, and its script.
import { type LocalFile, localFile } from '../../client/files.ts';
import { readTextFile } from '../../lib/config/text-file.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { named, readJobFiles } from '../job/files.ts';
import type { ShellFlags } from './flags.ts';

export interface ShellFiles {
  /** The script included. */
  all: LocalFile[];
  script?: { name: string; namesInterpreter: boolean };
}

export async function readShellFiles(flags: ShellFlags): Promise<ShellFiles> {
  const { files = [], localize_files: localized = [], archives = [], shell_script: scriptPath } = flags;
  const all = await readJobFiles([...files, ...localized], archives);
  if (scriptPath === undefined) return { all };
  const { path, name } = named(scriptPath);
  const text = readTextFile(path);
  if (text.trim() === '') throw new HeddleError({ code: 'SCRIPT_EMPTY', path });
  all.push(await localFile(Buffer.from(text), name));
  return { all, script: { name, namesInterpreter: text.startsWith('#!') } };
}
