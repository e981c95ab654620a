import { join } from 'node:path';
import type { Configuration } from '../../lib/config/configuration.ts';
import { fileKeys } from '../../lib/config/keys/files.ts';
import { resourceManagerKeys as keys } from '../../lib/config/keys/resourcemanager.ts';
import { storeKeys } from '../../lib/config/keys/store.ts';
import { formatProblem } from '../../lib/config/problems.ts';
import type { Log } from '../../lib/log.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { createStateDirectory, openCredentials } from '../../lib/system/credentials.ts';
import { lockDirectory } from '../../lib/system/lock.ts';
import { refuseOtherMarkers } from './files/markers.ts';
import { Front } from './front.ts';
import { ownManagerId } from './ha/own-id.ts';
import { openLmdb } from './store/open-lmdb.ts';
import { etcdTrace, etcdTraceFile } from './store/traces.ts';
import { type Setup, setupOf, startTerm } from './term.ts';

export interface ResourceManagerOptions {
  /** Called again at each refresh, and at each takeover. */
  load(): Configuration;
  log: Log;
  /** The first call comes before /health is good. */
  tokensWritten(stateDirectory: string): void;
}

export interface ResourceManager {
  rpc: string;
  web: string;
  /** Set if it serves Hadoop's RPC. */
  hadoop: string | undefined;
  /** Rejects if it has to stop by itself. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

interface Daemon extends ResourceManagerOptions {
  setup: Setup;
  front: Front;
  /** Run last first, when it ends. */
  cleanups: (() => unknown)[];
  end(error?: Error): void;
}

export async function startResourceManager(options: ResourceManagerOptions): Promise<ResourceManager> {
  const { load, log } = options;
  const cleanups: Daemon['cleanups'] = [];
  const cleanUp = async () => {
    for (let cleanup = cleanups.pop(); cleanup; cleanup = cleanups.pop()) await cleanup();
  };
  let end: Daemon['end'] = () => {};
  const ended = new Promise<void>((resolve, reject) => {
    end = (error) => (error ? reject(error) : resolve());
  }).finally(cleanUp);

  try {
    const configuration = load();
    const setup = setupOf(configuration);
    for (const warning of schedulerConfigOf(configuration).warnings)
      log.warn({ problem: formatProblem(warning) }, 'the configuration has a flaw');
    const id = await ownManagerId(configuration);
    const directory = configuration.get(keys.stateDirectory);
    createStateDirectory(directory);
    const unlock = await lockDirectory(directory);
    if (!unlock) throw new HeddleError({ code: 'STORE_IN_USE', path: directory });
    const front = new Front(configuration, id, log);
    cleanups.push(unlock, () => front.close());
    const daemon = { ...options, setup, front, cleanups, end };
    const facts = await (id === undefined ? serveAlone(daemon) : standForElection(daemon, id));

    const { target: rpc, web, hadoop } = front;
    log.info({ rpc, web, hadoop, ...facts, mode: setup.settings.policy.name }, 'the ResourceManager is up');
    const stop = () => {
      end();
      return ended.catch(() => {});
    };
    return { rpc, web, hadoop, ended, stop };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

async function serveAlone({ setup, front, cleanups, end, load, log, tokensWritten }: Daemon) {
  const { configuration } = setup;
  const directory = configuration.get(keys.stateDirectory);
  const path = etcdTrace(directory);
  if (path) throw new HeddleError({ code: 'STORE_IS_IN_ETCD', path, trace: etcdTraceFile(directory) });
  refuseOtherMarkers(configuration.get(fileKeys.directory));
  const { secret } = openCredentials(directory);
  tokensWritten(directory);
  const store = await openLmdb(directory, { reserveBytes: configuration.get(storeKeys.reserveMb) * 2 ** 20, log });
  cleanups.push(() => store.close());
  const mandate = { store, path: join(directory, 'store'), secret, isHeld: () => true };
  const term = front.open(await startTerm(mandate, { ...setup, load, address: '', front, log, tokensWritten }));
  // The ports close with the term, since there is no leader to stand by for.
  cleanups.push(term.close, () => front.close());
  await front.listen();
  term.state.address = front.rpc;
  void term.failed.then(end);
  return { epoch: term.state.epoch };
}

async function standForElection({ setup, front, cleanups, end, load, log, tokensWritten }: Daemon, id: string) {
  // etcd's client is slow to load, and most clusters do without it.
  const { Candidate } = await import('./ha/candidate.ts');
  const { configuration } = setup;
  let latest = setup;
  const candidate = new Candidate(id, configuration, {
    log,
    tokensWritten,
    async startTerm(mandate) {
      latest = reloaded(load, log) ?? latest;
      return front.open(await startTerm(mandate, { ...latest, load, address: front.rpc, front, log, tokensWritten }));
    },
  });
  cleanups.push(() => candidate.stop());
  await front.listen(candidate);
  candidate.run().catch(end);
  return { id };
}

/** The queues may have been refreshed since this standby started. A file that is half edited must not stop a takeover. */
function reloaded(load: () => Configuration, log: Log): Setup | undefined {
  try {
    return setupOf(load());
  } catch (error) {
    log.error({ reason: messageOf(error) }, 'taking over with the last configuration that was sound');
    return undefined;
  }
}
