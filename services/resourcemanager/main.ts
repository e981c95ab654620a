import { join } from 'node:path';
import { type Address, formatAddress } from '../../lib/address.ts';
import { ANONYMOUS } from '../../lib/auth/access.ts';
import { verifyToken } from '../../lib/auth/tokens.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { resourceManagerKeys as keys } from '../../lib/config/keys/resourcemanager.ts';
import { storeKeys } from '../../lib/config/keys/store.ts';
import { formatProblem } from '../../lib/config/problems.ts';
import type { Log } from '../../lib/log.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { serveHealth } from '../../lib/rpc/health.ts';
import type { Endpoint } from '../../lib/rpc/listen.ts';
import { type Authenticate, RpcServer } from '../../lib/rpc/server.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { openCredentials } from '../../lib/system/credentials.ts';
import { lockDirectory } from '../../lib/system/lock.ts';
import { startCore } from './core/core.ts';
import { adoptHosts } from './core/decommission.ts';
import { JobFiles } from './files/job-files.ts';
import { FileStore } from './files/store.ts';
import { NodeRelay } from './grpc/node-relay.ts';
import { serveResourceManager } from './grpc/services.ts';
import { readHostLists } from './host-files.ts';
import { Queries } from './queries.ts';
import { Runtime } from './runtime.ts';
import { settingsOf } from './settings.ts';
import { openLmdb } from './store/open-lmdb.ts';
import { snapshotOf } from './store/snapshot.ts';
import { read } from './store/store.ts';

export interface ResourceManagerOptions {
  /** Called again at each refresh. */
  load(): Configuration;
  log: Log;
}

export interface ResourceManager {
  rpc: string;
  web: string;
  /** Rejects if it has to stop by itself. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

export async function startResourceManager({ load, log }: ResourceManagerOptions): Promise<ResourceManager> {
  const cleanups: (() => unknown)[] = [];
  const cleanUp = async () => {
    for (let cleanup = cleanups.pop(); cleanup; cleanup = cleanups.pop()) await cleanup();
  };
  let end: (error?: Error) => void = () => {};
  const ended = new Promise<void>((resolve, reject) => {
    end = (error) => (error ? reject(error) : resolve());
  }).finally(cleanUp);

  try {
    const configuration = load();
    const settings = settingsOf(configuration);
    for (const warning of schedulerConfigOf(configuration).warnings)
      log.warn({ problem: formatProblem(warning) }, 'the configuration has a flaw');
    const directory = configuration.get(keys.stateDirectory);
    const { secret } = openCredentials(directory);
    const unlock = await lockDirectory(directory);
    if (!unlock) throw new HeddleError({ code: 'STORE_IN_USE', path: directory });
    cleanups.push(unlock);
    const storePath = join(directory, 'store');
    const store = await openLmdb(directory, { reserveBytes: configuration.get(storeKeys.reserveMb) * 2 ** 20, log });
    cleanups.push(() => store.close());

    const snapshot = await read(store, snapshotOf(storePath));
    const state = startCore({ settings, secret, address: '', now: systemClock.now }, snapshot);
    adoptHosts(state, readHostLists(configuration));
    const runtime = new Runtime(state, { clock: systemClock, store, log, failed: end });
    cleanups.push(() => runtime.stop());
    const queries = new Queries(runtime, store);
    // Nobody may learn of this epoch before it is durable.
    await Promise.race([queries.call(() => {}), ended]);

    const files = new JobFiles(new FileStore(join(directory, 'files'), log), state, configuration);
    cleanups.push(files.close);
    const relay = new NodeRelay(queries);
    const server = new RpcServer(authenticator(secret, configuration.get(keys.anonymousRead)), log);
    cleanups.push(
      () => relay.close(),
      () => server.close(),
    );
    serveResourceManager(server, queries, relay, files, load);
    const advertised = (key: Key<Address>, port: number) => formatAddress({ ...configuration.get(key), port });
    const rpcKey = clusterKeys.resourceManagerAddress;
    state.address = advertised(rpcKey, await server.listen(endpointOf(configuration, rpcKey)));
    const http = await serveHealth(endpointOf(configuration, keys.webAddress), () => runtime.refusal?.message);
    cleanups.push(http.close);

    const web = `http://${advertised(keys.webAddress, http.port)}`;
    log.info({ rpc: state.address, web, epoch: state.epoch, mode: settings.policy.name }, 'the ResourceManager is up');
    const stop = () => {
      end();
      return ended.catch(() => {});
    };
    return { rpc: state.address, web, ended, stop };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

function endpointOf(configuration: Configuration, key: Key<Address>): Endpoint {
  const { host, port } = configuration.get(key);
  return {
    address: { host: configuration.get(keys.bindHost) || host, port },
    key: key.name,
    orAnyPort: configuration.get(keys.anyPort),
  };
}

function authenticator(secret: Uint8Array, allowsAnonymous: boolean): Authenticate {
  return (token) => {
    if (token) return verifyToken(secret, token, systemClock.now());
    if (allowsAnonymous) return ANONYMOUS;
    throw new HeddleError({ code: 'NO_TOKEN' });
  };
}
