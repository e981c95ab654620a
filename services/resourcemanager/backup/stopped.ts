// The state of a cluster whose ResourceManager is not running, and cannot start meanwhile.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { resourceManagerKeys } from '../../../lib/config/keys/resourcemanager.ts';
import { silentLog } from '../../../lib/log.ts';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { openCredentials, writePrivately } from '../../../lib/system/credentials.ts';
import { lockDirectory } from '../../../lib/system/lock.ts';
import { FileStore } from '../files/store.ts';
import { openLmdb } from '../store/open-lmdb.ts';
import type { Store } from '../store/store.ts';

export interface StoppedCluster {
  /** Names it in messages. */
  place: string;
  store: Store;
  files: FileStore;
  secret(): Uint8Array;
  setSecret(secret: Uint8Array): Promise<void>;
}

export const hasLocalStore = (stateDirectory: string): boolean =>
  ['store', 'store-format'].some((name) => existsSync(join(stateDirectory, name)));

export async function withStoppedCluster<Result>(
  configuration: Configuration,
  work: (cluster: StoppedCluster) => Promise<Result>,
): Promise<Result> {
  const directory = configuration.get(resourceManagerKeys.stateDirectory);
  const unlock = await lockDirectory(directory).catch((error) => {
    throw new HeddleError({ code: 'STATE_DIRECTORY_UNUSABLE', path: directory, detail: messageOf(error) });
  });
  if (!unlock) throw new HeddleError({ code: 'STORE_IN_USE', path: directory });
  try {
    const store = await openLmdb(directory);
    return await work({
      place: directory,
      store,
      files: new FileStore(join(directory, 'files'), silentLog),
      secret: () => openCredentials(directory).secret,
      async setSecret(secret) {
        writePrivately(join(directory, 'secret'), `${Buffer.from(secret).toString('hex')}\n`);
        openCredentials(directory);
      },
    }).finally(() => store.close());
  } finally {
    unlock();
  }
}
