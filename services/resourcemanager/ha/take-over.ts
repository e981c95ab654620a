import type { Configuration } from '../../../lib/config/configuration.ts';
import { haKeys } from '../../../lib/config/keys/ha.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { sealed } from '../store/checksum.ts';
import { EtcdStore } from '../store/etcd-store.ts';
import { Election } from './election.ts';
import { Etcd } from './etcd.ts';
import { readShared, SECRET } from './shared.ts';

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
    return {
      path: etcd.path,
      store: new EtcdStore(etcd, leadership),
      secret: () => readShared(etcd, SECRET),
      async setSecret(secret: Uint8Array): Promise<void> {
        await leadership.write([
          { request_put: { key: etcd.key(SECRET), value: sealed({ key: SECRET, value: secret }) } },
        ]);
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
