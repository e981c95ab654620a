import { execFile } from 'node:child_process';
import { chmod, lstat, readdir, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Log } from '../../../lib/log.ts';
import { messageOf } from '../../../lib/reasons/reasons.ts';
import { SYSTEM_ENVIRONMENT } from '../isolation/accounts.ts';

// Leaves the rest of Node's four I/O threads to readers of logs.
const MOST_AT_ONCE = 2;

/** Deletes directory trees in the background. */
export class Remover {
  private readonly waiting = new Set<string>();
  private readonly workers = new Set<Promise<void>>();

  constructor(
    private readonly log: Log,
    private readonly holdsUsersFiles: boolean,
  ) {}

  remove(directory: string): void {
    this.waiting.add(directory);
    if (this.workers.size >= MOST_AT_ONCE) return;
    const worker: Promise<void> = this.work(() => this.workers.delete(worker));
    this.workers.add(worker);
  }

  async finished(): Promise<void> {
    await Promise.all(this.workers);
  }

  private async work(retire: () => void): Promise<void> {
    for (const directory of this.waiting) {
      this.waiting.delete(directory);
      await (this.holdsUsersFiles ? removeUsersTree : removeTree)(directory).catch((error) => {
        this.log.warn({ directory, reason: messageOf(error) }, 'could not remove a directory');
      });
    }
    retire();
  }
}

/** Node's rm goes by paths, so a user could lead it astray by swapping a folder for a link. GNU's goes by descriptors. */
async function removeUsersTree(directory: string): Promise<void> {
  await promisify(execFile)('rm', ['-rf', '--one-file-system', '--', directory], { env: SYSTEM_ENVIRONMENT });
}

async function removeTree(directory: string): Promise<void> {
  if (await removeUnused(directory)) return;
  const options = { recursive: true, force: true, maxRetries: 2 };
  try {
    await rm(directory, options);
  } catch {
    // Some tools, such as Go's module cache, leave directories read-only.
    await makeWritable(directory);
    await rm(directory, options);
  }
}

/** Many a work directory ends as it began, with only an empty tmp/. That takes a third of the calls that `rm` makes. */
async function removeUnused(directory: string): Promise<boolean> {
  try {
    if (!(await lstat(directory)).isDirectory()) return false;
    await rmdir(`${directory}/tmp`);
    await rmdir(directory);
    return true;
  } catch {
    return false;
  }
}

async function makeWritable(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return;
  await chmod(path, 0o700);
  for (const name of await readdir(path)) await makeWritable(join(path, name));
}
