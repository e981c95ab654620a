// How much memory processes hold, and how much disk a directory does.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { PS_ENVIRONMENT } from '../../../lib/system/processes.ts';
import { openFolder } from '../files/plain-files.ts';

/** Each level holds a descriptor. */
const MOST_DEPTH = 128;

/** 0 for a process that has gone. */
export type ResidentBytes = (pid: number) => number;

export const residentByProc: ResidentBytes = (pid) => {
  try {
    return Number(/^VmRSS:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) * 1024;
  } catch {
    return 0;
  }
};

/** Asks once, of every process. */
export function residentByPs(): ResidentBytes {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=,rss='], { encoding: 'utf8', env: PS_ENVIRONMENT });
  const rows = [...(stdout ?? '').matchAll(/^ *(\d+) +(\d+)/gm)];
  const sizes = new Map(rows.map(([, pid, kilobytes]) => [Number(pid), Number(kilobytes) * 1024]));
  return (pid) => sizes.get(pid) ?? 0;
}

export interface SizedFile {
  path: string;
  bytes: number;
}

/** Follows no links, and makes one call at a time, so that it holds one I/O thread at most. */
export async function* filesIn(path: string, reachedAt = path, depth = 0): AsyncGenerator<SizedFile> {
  const stats = await lstat(reachedAt).catch(() => undefined);
  if (stats && !stats.isDirectory()) yield { path, bytes: stats.size };
  const folder = stats?.isDirectory() && depth < MOST_DEPTH && (await openFolder(reachedAt).catch(() => undefined));
  if (!folder) return;
  try {
    for (const name of await readdir(folder.path).catch(() => []))
      yield* filesIn(`${path}/${name}`, `${folder.path}/${name}`, depth + 1);
  } finally {
    await folder.handle.close();
  }
}

export async function treeBytes(path: string): Promise<number> {
  let bytes = 0;
  for await (const file of filesIn(path)) bytes += file.bytes;
  return bytes;
}
