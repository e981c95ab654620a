import { randomUUID } from 'node:crypto';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { haKeys } from '../../../lib/config/keys/ha.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { addMarker, markerNamed } from '../files/markers.ts';
import { sealed } from '../store/checksum.ts';
import { EtcdStore } from '../store/etcd-store.ts';
import { Election } from './election.ts';
import { Etcd } from './etcd.ts';
import { FILES_MARKER, readShared, SECRET } from './shared.ts';

/** Wins the election of a stopped cluster, so that no ResourceManager starts on its store until `close`. */
export async function takeOver(configuration: Configuration) {
  const etcd = new Etcd(configuration);
  const election = new Election(etcd, 'a command', configuration.get(haKeys.leaseSeconds));
  const close = async () => {
    // If etcd is out of reach, the lease runs out by itself.
    await election.resign().catch(() => {});
    etcd.close();
  };
  try {
    const leadership = await etcd.onAnyMember(() => election.stand());
    if (!leadership) throw new HeddleError({ code: 'ETCD_HAS_LEADER', path: etcd.path });
    const share = async (key: string, value: Uint8Array): Promise<void> => {
      await leadership.write([{ request_put: { key: etcd.key(key), value: sealed({ key, value }) } }]);
    };
    return {
      path: etcd.path,
      store: new EtcdStore(etcd, leadership),
      secret: () => readShared(etcd, SECRET),
      setSecret: (secret: Uint8Array) => share(SECRET, secret),
      async markFiles(directory: string): Promise<void> {
        const marker = markerNamed(randomUUID());
        addMarker(directory, marker);
        await share(FILES_MARKER, Buffer.from(marker));
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
