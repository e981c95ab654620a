// What all ResourceManagers of a cluster must have in common, beside the store. The first to come settles each.
import { createHmac } from 'node:crypto';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { fileKeys } from '../../../lib/config/keys/files.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { openCredentials } from '../../../lib/system/credentials.ts';
import { addMarker, markerNamed, markersIn, refuseOtherMarkers } from '../files/markers.ts';
import { sealed, unsealed } from '../store/checksum.ts';
import { etcdTrace, etcdTraceFile, hasLocalStore } from '../store/traces.ts';
import type { Etcd } from './etcd.ts';

export const SECRET = 'secret';
export const FILES_MARKER = 'files-marker';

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
export async function requireSharedFiles(etcd: Etcd, configuration: Configuration, secret: Buffer): Promise<void> {
  const path = configuration.get(fileKeys.directory);
  const offer = () => {
    // Those that start together offer the same name, so none takes another's marker for a stranger's.
    const offered = markerNamed(createHmac('sha256', secret).update(etcd.path).digest('hex').slice(0, 32));
    refuseOtherMarkers(path, offered);
    addMarker(path, offered);
    return Buffer.from(offered);
  };
  const isSet = configuration.has(fileKeys.directory);
  const marker = (await (isSet ? agreeOn(etcd, FILES_MARKER, offer) : readShared(etcd, FILES_MARKER)))?.toString();
  if (marker === undefined) return;
  refuseOtherMarkers(path, marker);
  if (!markersIn(path).includes(marker)) throw new HeddleError({ code: 'FILES_DIRECTORY_NOT_SHARED', path, marker });
}

/** For an etcd that holds no cluster: starting one there must not hide the jobs of one that has existed. */
export function requireNoPast({ path }: Etcd, directory: string): void {
  if (etcdTrace(directory) === path)
    throw new HeddleError({ code: 'ETCD_EMPTIED', path, trace: etcdTraceFile(directory) });
  if (hasLocalStore(directory)) throw new HeddleError({ code: 'STORE_NOT_IN_ETCD', path, directory });
}
