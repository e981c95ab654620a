// What a node checks before it promises to run containers as their submitters.

import { chmodSync, constants, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { foldersOf } from '../../../lib/job/files.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { HAS_PROC } from '../../../lib/system/processes.ts';
import { isInside } from '../core/directories.ts';
import { asAccount, outputOf } from './accounts.ts';
import { PASSABLE } from './folders.ts';

const { S_IROTH, S_IWGRP, S_IWOTH, S_IXOTH } = constants;
const STICKY = 0o1000;
const NOBODY = { uid: 65534, gid: 65534, groups: [65534] };

export interface Places {
  /** Heddle's own, in which the way to the directories may be opened. */
  homes: readonly string[];
  /** The node's own, which are made if need be. */
  directories: readonly string[];
  /** The files that containers run. */
  programs: readonly string[];
}

export async function requireIsolation({ homes, directories, programs }: Places): Promise<void> {
  if (process.geteuid?.() !== 0 || !HAS_PROC) throw new HeddleError({ code: 'ISOLATION_NEEDS_ROOT' });
  await outputOf(asAccount(NOBODY, 'rm', '--one-file-system', '--version')).catch((error) => {
    throw new HeddleError({ code: 'CANNOT_CHANGE_USER', detail: messageOf(error) });
  });
  for (const path of programs.filter(existsSync)) requireReachable(path);
  for (const path of directories) {
    try {
      makePassable(path, homes);
    } catch {
      // A broken disk is for the disk checks to report.
      continue;
    }
    requireReachable(path);
    requireRootsAlone(path);
  }
}

/** A folder that was already above it stays as it is, unless it is inside a home. */
function makePassable(path: string, homes: readonly string[]): void {
  const parent = dirname(path);
  if (!existsSync(parent) || homes.some((home) => isInside(parent, home))) makePassable(parent, homes);
  mkdirSync(path, { recursive: true, mode: PASSABLE });
  const { mode } = statSync(path);
  if ((mode & PASSABLE) !== PASSABLE) chmodSync(path, mode | PASSABLE);
}

/** It and all above it, both as it is written and as its links lead. */
const wayTo = (path: string): string[] =>
  [path, realpathSync(path)].flatMap((each) => [...foldersOf(each).filter(Boolean), each]);

function requireReachable(path: string): void {
  const closed = wayTo(path).find((step) => {
    const stats = statSync(step);
    return (stats.mode & (stats.isDirectory() ? S_IXOTH : S_IROTH)) === 0;
  });
  if (closed) throw new HeddleError({ code: 'PATH_CLOSED_TO_USERS', path, closed });
}

function requireRootsAlone(path: string): void {
  const itself = [path, realpathSync(path)];
  const open = wayTo(path).find((step) => {
    const { uid, mode } = statSync(step);
    // In a sticky folder such as /tmp, nobody can replace what is root's.
    const isSafeAbove = (mode & STICKY) !== 0 && !itself.includes(step);
    return uid !== 0 || ((mode & (S_IWGRP | S_IWOTH)) !== 0 && !isSafeAbove);
  });
  if (open) throw new HeddleError({ code: 'PATH_OPEN_TO_USERS', path, open });
}
