// Finds a throw-away cluster's processes by where they work, so that no other's is ever touched. Needs Linux.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** The live processes whose working directory is, or was, inside `root`: commands, daemons and containers. */
export function processesIn(root: string): number[] {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .filter((pid) => `${unlessGone(() => readlinkSync(`/proc/${pid}/cwd`))}/`.startsWith(`${root}/`))
    .map(Number);
}

export const commandOf = (pid: number): string[] =>
  unlessGone(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))
    .split('\0')
    .slice(0, -1);

export const appMastersIn = (root: string): number[] =>
  processesIn(root).filter((pid) => commandOf(pid).at(-1)?.endsWith('/appmaster.js'));

function unlessGone(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}
