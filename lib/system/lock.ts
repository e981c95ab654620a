import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const LOCK_NAME = /^lock-[\da-f]{12}$/;
// A socket's path is cut short after 103 bytes on macOS, and 107 on Linux.
const LONGEST_SOCKET_PATH_BYTES = 103;
const MOST_TRIES = 6;
const LONGEST_PAUSE_MS = 30;

/**
 * Claims a directory, creating it if need be. Returns how to release it, or undefined if it is taken.
 * The claim is a listening socket, so it ends with the process however that dies, and holds between containers
 * that share a volume. Each claimant listens before it looks for others, so two can never both win.
 */
export async function lockDirectory(directory: string): Promise<(() => void) | undefined> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  let release = await claim(directory);
  // Claimants that come at the same moment all give way, so each tries again after a pause of its own.
  for (let tries = 1; !release && tries < MOST_TRIES; tries++) {
    await setTimeout(Math.random() * LONGEST_PAUSE_MS);
    release = await claim(directory);
  }
  return release;
}

async function claim(directory: string): Promise<(() => void) | undefined> {
  const name = `lock-${randomBytes(6).toString('hex')}`;
  const isLong = Buffer.byteLength(join(directory, name)) > LONGEST_SOCKET_PATH_BYTES;
  const shortcut = isLong ? shortcutTo(directory, name) : undefined;
  const server = createServer((connection) => connection.destroy()).unref();
  const release = () => {
    server.close();
    rmSync(join(directory, name), { force: true });
  };
  try {
    await once(server.listen(join(shortcut?.path ?? directory, name)), 'listening');
    for (const other of readdirSync(directory).filter((entry) => LOCK_NAME.test(entry) && entry !== name)) {
      if (await isHeld(join(shortcut?.path ?? directory, other))) {
        release();
        return undefined;
      }
      rmSync(join(directory, other), { force: true });
    }
    return release;
  } finally {
    shortcut?.remove();
  }
}

/** A short path to the directory. Linux has one for any that is open, so there /tmp may be full or read-only. */
function shortcutTo(directory: string, name: string): { path: string; remove(): void } {
  if (existsSync('/proc/self/fd')) {
    const descriptor = openSync(directory, 'r');
    return { path: `/proc/self/fd/${descriptor}`, remove: () => closeSync(descriptor) };
  }
  const path = `/tmp/heddle-${name}`;
  symlinkSync(resolve(directory), path);
  return { path, remove: () => rmSync(path) };
}

async function isHeld(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    socket.destroy();
  }
}
