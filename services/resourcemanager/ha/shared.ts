// What all ResourceManagers of a cluster must have in common, beside the store. The first to come settles each.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { fileKeys } from '../../../lib/config/keys/files.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { openCredentials } from '../../../lib/system/credentials.ts';
import { sealed, unsealed } from '../store/checksum.ts';
import type { Etcd } from './etcd.ts';

export const SECRET = 'secret';
const FILES_MARKER = 'files-marker';

export async function readShared(etcd: Etcd, key: string): Promise<Buffer | undefined> {
  const pair = await etcd.get(key);
  return pair && Buffer.from(unsealed({ key, value: pair.value }, etcd.path).value);
}

/** What etcd holds, which is the offer if it held nothing. */
async function agreeOn(etcd: Etcd, key: string, offer: () => Buffer): Promise<Buffer> {
  for (;;) {
    const value = await readShared(etcd, key);
    if (value) return value;
    await etcd.create(key, sealed({ key, value: offer() }));
  }
}

export const sharedSecret = (etcd: Etcd, stateDirectory: string): Promise<Buffer> =>
  agreeOn(etcd, SECRET, () => openCredentials(stateDirectory).secret);

/** etcd names a file that is in the cluster's directory alone, so a missing mount is found before a failover needs it. */
export async function requireSharedFiles(etcd: Etcd, configuration: Configuration): Promise<void> {
  const path = configuration.get(fileKeys.directory);
  const offered = `cluster-${randomUUID()}`;
  const offer = () => {
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      writeFileSync(join(path, offered), '', { flush: true });
    } catch (error) {
      throw new HeddleError({ code: 'FILES_DIRECTORY_UNUSABLE', path, detail: messageOf(error) });
    }
    return Buffer.from(offered);
  };
  const isSet = configuration.has(fileKeys.directory);
  const marker = (await (isSet ? agreeOn(etcd, FILES_MARKER, offer) : readShared(etcd, FILES_MARKER)))?.toString();
  if (marker === undefined || marker === offered) return;
  if (existsSync(join(path, offered))) rmSync(join(path, offered));
  if (!existsSync(join(path, marker))) throw new HeddleError({ code: 'FILES_DIRECTORY_NOT_SHARED', path, marker });
}
