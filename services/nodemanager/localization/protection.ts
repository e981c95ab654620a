// Jobs share the cache, so its content is read-only. Root ignores that, and an owner can undo it, so it is checked too.
import { createHash, type Hash } from 'node:crypto';
import { chmod, lchown, lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Account } from '../core/effects.ts';

const [READ_ONLY, READ_BY_ALL, WRITABLE] = [0o500, 0o555, 0o700];
const MOST_LOOKUPS_AT_ONCE = 32;
/** Python writes these wherever it can, and checks them itself. Counting them would cost a fetch for every task. */
const PYTHON_CACHE = '__pycache__';

/**
 * Makes folders read-only, and returns a fingerprint of all names, sizes, modes and times. No file is read.
 * With an owner, the files become that account's alone. The folders stay root's, so that root can safely walk them.
 */
export async function protect(root: string, owner?: Account): Promise<string> {
  const hash = createHash('sha256');
  await protectAll(root, [''], hash, owner);
  return hash.digest('hex');
}

async function protectAll(root: string, paths: readonly string[], hash: Hash, owner?: Account): Promise<void> {
  const folderMode = owner ? READ_BY_ALL : READ_ONLY;
  const found = await Promise.all(paths.map(async (path) => ({ path, stats: await lstat(join(root, path)) })));
  for (const { path, stats } of found) {
    hash.update(`${path}\0${stats.isDirectory() ? 'folder' : [stats.size, stats.mode, stats.mtimeMs]}\0`);
    if (owner && stats.isFile() && stats.uid !== owner.uid) await lchown(join(root, path), owner.uid, owner.gid);
    if (!stats.isDirectory()) continue;
    // On a file system without modes, the fingerprint has to do.
    if ((stats.mode & 0o777) !== folderMode) await chmod(join(root, path), folderMode).catch(() => {});
    const names = (await readdir(join(root, path))).filter((name) => name !== PYTHON_CACHE).sort();
    for (let start = 0; start < names.length; start += MOST_LOOKUPS_AT_ONCE) {
      const batch = names.slice(start, start + MOST_LOOKUPS_AT_ONCE).map((name) => join(path, name));
      await protectAll(root, batch, hash, owner);
    }
  }
}

/** Makes folders writable again, so that `rm -r` can remove them. The fingerprint stays the same. */
export async function unprotect(folder: string): Promise<void> {
  await chmod(folder, WRITABLE);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await unprotect(join(folder, entry.name));
  }
}
