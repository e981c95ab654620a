import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { Keyring } from '../auth/keyring.ts';
import { clusterKey } from '../auth/tokens.ts';
import { readSecretFile, readTextFile } from '../config/text-file.ts';
import { isUserName } from '../ids.ts';
import type { KeyRecord } from '../protocol/messages.ts';
import { HeddleError, messageOf } from '../reasons/reasons.ts';

const SECRET_BYTES = 32;

export const adminTokenFile = (stateDirectory: string): string => join(stateDirectory, 'admin.token');
/** Lets a node of any name join. */
export const nodeTokenFile = (stateDirectory: string): string => join(stateDirectory, 'node.token');

export interface Credentials {
  secret: Buffer;
  /** Only the key that signs. */
  keys: Keyring;
  adminToken: string;
}

/** Reads the cluster's secret from the ResourceManager's state directory, creating it and both token files if need be. */
export function openCredentials(stateDirectory: string): Credentials {
  const path = join(stateDirectory, 'secret');
  return inStateDirectory(stateDirectory, () => {
    if (!existsSync(path)) createOnce(path, `${randomBytes(SECRET_BYTES).toString('hex')}\n`);
    const credentials = readCredentials(stateDirectory);
    writePrivately(adminTokenFile(stateDirectory), `${credentials.adminToken}\n`);
    writePrivately(
      nodeTokenFile(stateDirectory),
      `${credentials.keys.issue({ user: 'node', groups: [], role: 'node' })}\n`,
    );
    return credentials;
  });
}

/** As of the ResourceManager's last start or rotation. */
export function readCredentials(stateDirectory: string): Credentials {
  const secret = readSecret(stateDirectory);
  const [, id = 0, salt = ''] = /^(\d+) (\w+)/.exec(readKeyFile(stateDirectory)) ?? [];
  const keys = new Keyring([{ id: Number(id), key: clusterKey(secret, salt) }]);
  return { secret, keys, adminToken: keys.issue({ user: accountName(), groups: [], role: 'admin' }) };
}

/** Has the token files follow the store's newest key. Returns whether they had another. */
export function adoptKey(stateDirectory: string, { id, salt }: KeyRecord): boolean {
  const text = id === 0 ? '' : `${id} ${salt}\n`;
  if (readKeyFile(stateDirectory) === text) return false;
  inStateDirectory(stateDirectory, () => writePrivately(keyFile(stateDirectory), text));
  openCredentials(stateDirectory);
  return true;
}

const keyFile = (stateDirectory: string) => join(stateDirectory, 'key');

const readKeyFile = (stateDirectory: string): string =>
  inStateDirectory(stateDirectory, () =>
    existsSync(keyFile(stateDirectory)) ? readTextFile(keyFile(stateDirectory)) : '',
  );

/** Writes nothing, so it works on a full disk. */
export function readSecret(stateDirectory: string): Buffer {
  const path = join(stateDirectory, 'secret');
  const secret = inStateDirectory(stateDirectory, () =>
    Buffer.from(existsSync(path) ? readSecretFile(path) : '', 'hex'),
  );
  if (secret.length < SECRET_BYTES) throw new HeddleError({ code: 'BAD_SECRET', path });
  return secret;
}

/** Makes this the secret, and writes both token files from it. One that it displaces is kept beside it. */
export function adoptSecret(stateDirectory: string, secret: Buffer): void {
  const path = join(stateDirectory, 'secret');
  const text = `${secret.toString('hex')}\n`;
  inStateDirectory(stateDirectory, () => {
    if (existsSync(path) && readFileSync(path, 'utf8') !== text) renameSync(path, `${path}.replaced`);
    if (!existsSync(path)) writePrivately(path, text);
  });
  openCredentials(stateDirectory);
}

export const createStateDirectory = (stateDirectory: string): void => inStateDirectory(stateDirectory, () => {});

function inStateDirectory<Result>(stateDirectory: string, work: () => Result): Result {
  try {
    mkdirSync(stateDirectory, { recursive: true, mode: 0o700 });
    return work();
  } catch (error) {
    if (error instanceof HeddleError) throw error;
    throw new HeddleError({ code: 'STATE_DIRECTORY_UNUSABLE', path: stateDirectory, detail: messageOf(error) });
  }
}

/** The account that runs this process. One that the system does not know, as in some containers, is "heddle". */
function accountName(): string {
  try {
    const { username } = userInfo();
    return isUserName(username) ? username : 'heddle';
  } catch {
    return 'heddle';
  }
}

/** Replaces a file whole, with mode 0600, so that no reader sees half of it. */
export function writePrivately(path: string, text: string): void {
  renameSync(draft(path, text), path);
}

/** If two processes race, both go on with the winner's file. */
export function createOnce(path: string, text: string): void {
  const drafted = draft(path, text);
  try {
    linkSync(drafted, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(drafted);
  }
}

function draft(path: string, text: string): string {
  const drafted = `${path}.${randomUUID()}`;
  writeFileSync(drafted, text, { mode: 0o600, flush: true });
  return drafted;
}
