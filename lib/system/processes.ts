// What the system says of processes: through /proc on Linux, and through ps elsewhere.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

export interface ProcessFacts {
  pid: number;
  parent: number;
  group: number;
  /** Always 0 from ps. */
  session: number;
  /** When it started, in the system's own unit. With the pid, this names one process until the next boot. */
  birth: number;
  /** It has ended, but nothing has collected it. Where pid 1 does not reap, that is for ever. */
  isZombie: boolean;
}

export const HAS_PROC = existsSync('/proc/self/stat');
export const PS_COLUMNS = 'pid=,ppid=,pgid=,stat=,lstart=';
export const PS_ENVIRONMENT = { PATH: '/usr/bin:/bin', LC_ALL: 'C', TZ: 'UTC0' };

/** Times from ps are dates, which need no help to tell one boot from the next. */
export const BOOT_ID = readText('/proc/sys/kernel/random/boot_id').trim() || 'unknown';

/** Reads a line of /proc/PID/stat, or of ps. */
export function parseProcess(line: string): ProcessFacts | undefined {
  const [, pid, rest] = /^(\d+) \(.*\) (.*)$/s.exec(line) ?? [];
  if (rest !== undefined) {
    const fields = rest.split(' ');
    const numberAt = (index: number) => Number(fields[index]);
    // A main thread that has ended shows as a zombie while the other threads run on.
    const isZombie = /^[ZX]/.test(rest) && numberAt(17) <= 1;
    const [parent, group, session, birth] = [numberAt(1), numberAt(2), numberAt(3), numberAt(19)];
    return Number.isNaN(birth) ? undefined : { pid: Number(pid), parent, group, session, birth, isZombie };
  }
  const [, self, parent, group, state, date] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\S.*\d{4})/.exec(line) ?? [];
  if (state === undefined) return undefined;
  const [birth, isZombie] = [Date.parse(`${date} UTC`), state.startsWith('Z')];
  return { pid: Number(self), parent: Number(parent), group: Number(group), session: 0, birth, isZombie };
}

export function findProcess(pid: number): ProcessFacts | undefined {
  if (!signal(pid, 0)) return undefined;
  return parseProcess(HAS_PROC ? readText(`/proc/${pid}/stat`) : ps('-p', String(pid)));
}

export function allProcesses(): ProcessFacts[] {
  const pids = () => readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const lines = HAS_PROC ? pids().map((pid) => readText(`/proc/${pid}/stat`)) : ps('-A').split('\n');
  return lines.flatMap((line) => parseProcess(line) ?? []);
}

export function isAlive({ pid, birth }: Pick<ProcessFacts, 'pid' | 'birth'>): boolean {
  const present = findProcess(pid);
  return present !== undefined && !present.isZombie && present.birth === birth;
}

export function isParentAlive({ parent, birth }: ProcessFacts): boolean {
  const present = parent > 1 ? findProcess(parent) : undefined;
  // A stranger that got the pid later is younger than the child.
  return present !== undefined && !present.isZombie && present.birth <= birth;
}

/** Whether anything runs in the group that `leader` founded, as opposed to a later one with the same number. */
export function isGroupAlive(leader: ProcessFacts): boolean {
  if (leader.pid <= 1 || !signal(-leader.pid, 0)) return false;
  const holder = findProcess(leader.pid);
  if (holder && holder.birth !== leader.birth) return false;
  if (holder && !holder.isZombie) return true;
  return allProcesses().some((each) => each.group === leader.pid && each.session === leader.session && !each.isZombie);
}

export function signalGroup(leader: ProcessFacts, name: NodeJS.Signals): void {
  if (isGroupAlive(leader)) signal(-leader.pid, name);
}

export function killProcess(target: ProcessFacts): void {
  if (isAlive(target)) signal(target.pid, 'SIGKILL');
}

/** False if there is no such process or group of ours. */
function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

function ps(...selection: string[]): string {
  return spawnSync('ps', ['-o', PS_COLUMNS, ...selection], { encoding: 'utf8', env: PS_ENVIRONMENT }).stdout ?? '';
}

/** Empty for a process that has gone. */
export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
