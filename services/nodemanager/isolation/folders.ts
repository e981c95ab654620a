// Who owns what when containers run as their submitters. A user gets only folders whose parents are root's, so none
// can be swapped for a link, and root makes nothing inside them.
import { chmodSync, lchownSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Account, LaunchDirectories } from '../core/effects.ts';

/** Others may pass through, but not list it. */
export const PASSABLE = 0o711;
const PASSABLE_BY_GROUP = 0o710;
const PRIVATE = 0o700;

function ensureFolder(path: string, mode: number, uid = 0, gid = 0): void {
  mkdirSync(path, { recursive: true, mode: PRIVATE });
  const stats = lstatSync(path);
  if (!stats.isDirectory()) throw new Error(`${path} is a link`);
  if (stats.uid !== uid || stats.gid !== gid) lchownSync(path, uid, gid);
  if ((stats.mode & 0o777) !== mode) chmodSync(path, mode);
}

export const giveFolder = (path: string, { uid, gid }: Account): void => ensureFolder(path, PRIVATE, uid, gid);

/** All but the work directory, which lies in one of the user's, and is for the container to make. */
export function giveFolders(directories: LaunchDirectories, account: Account): void {
  for (const path of directories.userDirectories) {
    ensureFolder(dirname(path), PASSABLE);
    ensureFolder(path, PASSABLE_BY_GROUP, 0, account.gid);
    ensureFolder(join(path, 'filecache'), PASSABLE);
  }
  for (const path of [...directories.applicationDirectories, ...directories.logDirectories]) {
    ensureFolder(dirname(path), PASSABLE);
    giveFolder(path, account);
  }
}
