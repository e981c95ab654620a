// The state of a cluster whose ResourceManager is not running, and cannot start meanwhile.
import type { Configuration } from '../../../lib/config/configuration.ts';
import { fileKeys } from '../../../lib/config/keys/files.ts';
import { resourceManagerKeys } from '../../../lib/config/keys/resourcemanager.ts';
import { managerIds } from '../../../lib/config/managers.ts';
import { silentLog } from '../../../lib/log.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { adoptSecret, createStateDirectory, readSecret } from '../../../lib/system/credentials.ts';
import { lockDirectory } from '../../../lib/system/lock.ts';
import { removeMarkers } from '../files/markers.ts';
import { FileStore } from '../files/store.ts';
import { openLmdb } from '../store/open-lmdb.ts';
import type { Store } from '../store/store.ts';
import { removeEtcdTrace } from '../store/traces.ts';

interface StoppedCluster {
  /** Names it in messages. */
  place: string;
  store: Store;
  files: FileStore;
  /** Undefined if no ResourceManager has ever run. */
  secret(): Promise<Uint8Array | undefined>;
  setSecret(secret: Uint8Array): Promise<void>;
  /** Takes its directories over from whichever cluster had them. */
  claim(): Promise<void>;
}

type Work<Result> = (cluster: StoppedCluster) => Promise<Result>;

export function withStoppedCluster<Result>(configuration: Configuration, work: Work<Result>): Promise<Result> {
  return managerIds(configuration).length > 0 ? inEtcd(configuration, work) : inLmdb(configuration, work);
}

const filesOf = (configuration: Configuration) => new FileStore(configuration.get(fileKeys.directory), silentLog);

async function inLmdb<Result>(configuration: Configuration, work: Work<Result>): Promise<Result> {
  const directory = configuration.get(resourceManagerKeys.stateDirectory);
  createStateDirectory(directory);
  const unlock = await lockDirectory(directory);
  if (!unlock) throw new HeddleError({ code: 'STORE_IN_USE', path: directory });
  try {
    const files = filesOf(configuration);
    const store = await openLmdb(directory);
    return await work({
      place: directory,
      store,
      files,
      secret: async () => readSecret(directory),
      setSecret: async (secret) => adoptSecret(directory, Buffer.from(secret)),
      async claim() {
        removeMarkers(configuration.get(fileKeys.directory));
        removeEtcdTrace(directory);
      },
    }).finally(() => store.close());
  } finally {
    unlock();
  }
}

async function inEtcd<Result>(configuration: Configuration, work: Work<Result>): Promise<Result> {
  // etcd's client is slow to load, and most clusters do without it.
  const { takeOver } = await import('../ha/take-over.ts');
  const { path, store, secret, setSecret, markFiles, close } = await takeOver(configuration);
  const claim = async () => {
    if (!configuration.has(fileKeys.directory)) return;
    removeMarkers(configuration.get(fileKeys.directory));
    await markFiles(configuration.get(fileKeys.directory));
  };
  try {
    return await work({ place: path, store, files: filesOf(configuration), secret, setSecret, claim });
  } finally {
    await close();
  }
}
