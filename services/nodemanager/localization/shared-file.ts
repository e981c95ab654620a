// A job's file that is named by its path, on a file system that the node sees. It is read with the container's rights.
import { spawn } from 'node:child_process';
import { constants, open } from 'node:fs/promises';
import { FILE_CHUNK_BYTES } from '../../../lib/job/files.ts';
import type { JobFile } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import type { Account } from '../core/effects.ts';
import { asAccount, outputOf, SYSTEM_ENVIRONMENT } from '../isolation/accounts.ts';

/** Opening a pipe would otherwise wait for a writer. */
const READ_AT_ONCE = constants.O_RDONLY | constants.O_NONBLOCK;
const DESCRIBE = 'test -f "$1" && test -r "$1" && stat -L -c "%s %.3Y" -- "$1"';

export interface Version {
  bytes: number;
  modifiedMs: number;
}

export class SharedFile {
  constructor(
    readonly path: string,
    private readonly user: string,
    /** Unset where containers have the daemon's account. */
    private readonly account: Account | undefined,
  ) {}

  /** Rejects unless the user can read it, and it has the size and time that are given. */
  async version(given: Pick<JobFile, 'bytes' | 'modifiedMs'>): Promise<Version> {
    const { path, user } = this;
    const found = await this.describe().catch(() => undefined);
    if (!found) throw new HeddleError({ code: 'SHARED_FILE_UNREADABLE', path, user });
    const isSame = (['bytes', 'modifiedMs'] as const).every((fact) => !given[fact] || given[fact] === found[fact]);
    if (!isSame) throw new HeddleError({ code: 'SHARED_FILE_CHANGED', path });
    return found;
  }

  /** Writes a read-only, executable file. Only a failure to write is the disk's. */
  async copyTo(target: string, version: Version, cancelled: AbortSignal): Promise<void> {
    const handle = await open(target, 'ax', 0o500);
    let bytes = 0;
    try {
      for await (const data of this.content(cancelled)) {
        bytes += data.length;
        if (bytes > version.bytes) break;
        await handle.appendFile(data);
      }
    } finally {
      await handle.close();
    }
    await this.version(version);
    if (bytes !== version.bytes) throw new HeddleError({ code: 'SHARED_FILE_CHANGED', path: this.path });
  }

  private async describe(): Promise<Version | undefined> {
    if (this.account) {
      const line = await outputOf(asAccount(this.account, 'sh', '-c', DESCRIBE, 'sh', this.path));
      const [bytes = 0, modifiedMs = 0] = line.replace('.', '').split(' ').map(Number);
      return { bytes, modifiedMs };
    }
    const handle = await open(this.path, READ_AT_ONCE);
    const stats = await handle.stat({ bigint: true }).finally(() => handle.close());
    return stats.isFile() ? { bytes: Number(stats.size), modifiedMs: Number(stats.mtimeMs) } : undefined;
  }

  private async *content(signal: AbortSignal): AsyncIterable<Buffer> {
    const { path, user, account } = this;
    try {
      yield* account
        ? readAs(account, path, signal)
        : (await open(path, READ_AT_ONCE)).createReadStream({ signal, highWaterMark: FILE_CHUNK_BYTES });
    } catch {
      throw new HeddleError({ code: 'SHARED_FILE_UNREADABLE', path, user });
    }
  }
}

async function* readAs(account: Account, path: string, signal: AbortSignal): AsyncIterable<Buffer> {
  const [program, ...parameters] = asAccount(account, 'dd', `if=${path}`, 'iflag=nonblock', 'bs=1M');
  const child = spawn(program, parameters, {
    env: SYSTEM_ENVIRONMENT,
    cwd: '/',
    stdio: ['ignore', 'pipe', 'ignore'],
    killSignal: 'SIGKILL',
    signal,
  });
  child.on('error', (error) => child.stdout.destroy(error));
  try {
    yield* child.stdout;
  } finally {
    child.kill('SIGKILL');
  }
}
