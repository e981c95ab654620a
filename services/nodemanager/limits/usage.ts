// How much memory processes hold, and how much disk a directory does.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { PS_ENVIRONMENT } from '../../../lib/system/processes.ts';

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

/** Follows no links, and makes one call at a time, so that it holds one I/O thread at most. */
export async function treeBytes(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let bytes = 0;
  for (const name of await readdir(path).catch(() => [])) bytes += await treeBytes(join(path, name));
  return bytes;
}
