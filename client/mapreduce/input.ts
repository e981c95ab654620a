// Lists a job's input files, as Hadoop's FileInputFormat does.
import { constants, existsSync, type Stats } from 'node:fs';
import { access, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { escape as escapeMagic, glob, hasMagic } from 'glob';
import type { Configuration } from '../../lib/config/configuration.ts';
import { jobClientKeys } from '../../lib/config/keys/job-client.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { localPath, troubleOf } from './paths.ts';

/** Hadoop's patterns have no `**`, and their parentheses are plain text. */
const GLOB_DIALECT = { noext: true, noglobstar: true, magicalBraces: true, dot: true };
/** Read as text, these would give a wrong answer and no error. */
const OTHER_CODECS = /\.(bz2|deflate|snappy|lz4|lzo|lzo_deflate|zst|xz)$/i;

export interface InputFile {
  /** Absolute. */
  path: string;
  bytes: number;
  isGzip: boolean;
}

type FolderRule = 'read' | 'skip' | 'refuse';

/** Each of `inputs` is a list of files, folders and patterns. A file that is named twice is read twice. */
export async function listInput(inputs: readonly string[], configuration: Configuration): Promise<InputFile[]> {
  const otherwise = configuration.get(jobClientKeys.skipsFolders) ? 'skip' : 'refuse';
  const rule = configuration.get(jobClientKeys.readsRecursively) ? 'read' : otherwise;
  const files: InputFile[] = [];
  for (const entry of inputs.flatMap(entriesOf)) {
    for (const path of await matchesOf(localPath(entry, 'input'))) {
      for await (const file of filesAt(path, rule, [])) files.push(file);
    }
  }
  return files;
}

/** Here and below, text that is the path of a file means that file, whatever commas and brackets it has. */
function entriesOf(text: string): string[] {
  if (existsSync(text)) return [text];
  const entries = [''];
  let depth = 0;
  for (const character of text) {
    if (character === '{') depth++;
    if (character === '}' && depth > 0) depth--;
    if (character === ',' && depth === 0) entries.push('');
    else entries[entries.length - 1] += character;
  }
  return entries;
}

const isHidden = (path: string): boolean => /^[_.]/.test(basename(path));

async function matchesOf(pattern: string): Promise<string[]> {
  const path = resolve(pattern);
  if (existsSync(path) || !hasMagic(pattern, GLOB_DIALECT)) {
    if (isHidden(path) && existsSync(path)) throw new HeddleError({ code: 'INPUT_HIDDEN', path });
    return [path];
  }
  const matches = (await glob(withPlainFolder(pattern), { ...GLOB_DIALECT, absolute: true })).filter(
    (match) => !isHidden(match),
  );
  if (matches.length === 0) throw new HeddleError({ code: 'INPUT_UNMATCHED', pattern: path });
  return matches.sort();
}

/** The start of a pattern that is the path of a folder means that folder. */
function withPlainFolder(pattern: string): string {
  let folder = dirname(pattern);
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  if (!pattern.startsWith(`${folder}/`)) return pattern;
  return escapeMagic(folder, { magicalBraces: true }) + pattern.slice(folder.length);
}

async function* filesAt(path: string, rule: FolderRule, parents: readonly Stats[]): AsyncGenerator<InputFile> {
  const stats = await reading(path, stat(path));
  if (!stats.isDirectory()) return yield await inputFile(path, stats);
  if (parents.length > 0 && rule === 'skip') return;
  if (parents.length > 0 && rule === 'refuse') throw new HeddleError({ code: 'INPUT_HAS_FOLDER', path });
  if (parents.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino)) {
    throw new HeddleError({ code: 'INPUT_REFUSED', path, detail: 'it links to a folder that holds it' });
  }
  for (const name of (await reading(path, readdir(path))).sort()) {
    if (!isHidden(name)) yield* filesAt(join(path, name), rule, [...parents, stats]);
  }
}

async function inputFile(path: string, stats: Stats): Promise<InputFile> {
  if (!stats.isFile()) throw new HeddleError({ code: 'INPUT_REFUSED', path, detail: 'it is not a regular file' });
  if (OTHER_CODECS.test(path)) throw new HeddleError({ code: 'INPUT_CODEC_UNSUPPORTED', path });
  await reading(path, access(path, constants.R_OK));
  return { path, bytes: stats.size, isGzip: stats.size > 0 && /\.gz$/i.test(path) };
}

async function reading<T>(path: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') {
      // Node puts this character for each byte of a name that it cannot decode.
      if (path.includes('\uFFFD')) throw new HeddleError({ code: 'INPUT_NAME_NOT_TEXT', path });
      throw new HeddleError({ code: 'INPUT_MISSING', path });
    }
    throw new HeddleError({ code: 'INPUT_REFUSED', path, detail: troubleOf(error) });
  }
}
