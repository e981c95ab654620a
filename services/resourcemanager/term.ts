// One spell as the active ResourceManager: a core started from the store, and the calls that reach it.
import type { Configuration } from '../../lib/config/configuration.ts';
import { fileKeys } from '../../lib/config/keys/files.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import type { Log } from '../../lib/log.ts';
import type { CallerVerdict, KeyRecord } from '../../lib/protocol/messages.ts';
import type { Operations } from '../../lib/rpc/operations.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { adoptHosts } from './core/nodes/decommission.ts';
import { startCore } from './core/start.ts';
import type { State } from './core/state.ts';
import { JobFiles } from './files/job-files.ts';
import { FileStore } from './files/store.ts';
import { readHostLists } from './host-files.ts';
import { Calls } from './operations/calls.ts';
import { Listings } from './operations/listings.ts';
import { NodeRelay } from './operations/node-relay.ts';
import { serveAll } from './operations/services.ts';
import { keepReviewingStreams } from './operations/tokens.ts';
import { QueueRecorder } from './overview/queue-history.ts';
import { keepSampling } from './overview/sampling.ts';
import { Runtime } from './runtime.ts';
import { settingsOf } from './settings.ts';
import { snapshotOf } from './store/snapshot.ts';
import { read, type Store } from './store/store.ts';
import { followKey } from './token-files.ts';

/** The sole right to a store, by a directory's lock or an election. */
export interface Mandate {
  store: Store;
  /** Names the store in errors. */
  path: string;
  secret: Uint8Array;
  /** Once false, always false. */
  isHeld(): boolean;
}

/** What a term takes from the configuration and the files that it names. */
export interface Setup {
  configuration: Configuration;
  settings: State['settings'];
  hosts: ReturnType<typeof readHostLists>;
}

export function setupOf(configuration: Configuration): Setup {
  return { configuration, settings: settingsOf(configuration), hosts: readHostLists(configuration) };
}

interface Surroundings extends Setup {
  load(): Configuration;
  address: string;
  front: { operations: Operations; verdictOn(token: string): CallerVerdict };
  log: Log;
  tokensWritten(stateDirectory: string): void;
}

export interface Term {
  state: State;
  /** Resolves if a write fails for good. */
  failed: Promise<Error>;
  isActive(): boolean;
  /** Why it takes no new job. */
  problem(): string | undefined;
  close(): void;
}

export async function startTerm(mandate: Mandate, surroundings: Surroundings): Promise<Term> {
  const { store, path, secret, isHeld } = mandate;
  const { configuration, settings, hosts, load, address, front, log } = surroundings;
  const snapshot = await read(store, snapshotOf(path));
  const state = startCore({ settings, secret, address, now: systemClock.now }, snapshot);
  adoptHosts(state, hosts);
  let fail: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => {
    fail = resolve;
  });
  const runtime = new Runtime(state, { clock: systemClock, store, log, failed: fail });
  const calls = new Calls(runtime);
  const cleanups = [() => runtime.stop(), () => calls.close()];
  const close = () => {
    for (const cleanup of cleanups.splice(0)) cleanup();
  };
  try {
    // Nobody may learn of this epoch before it is durable.
    const error = await Promise.race([calls.patiently(() => undefined), failed]);
    if (error) throw error;
    const fileStore = new FileStore(configuration.get(fileKeys.directory), log, isHeld);
    const files = new JobFiles(fileStore, state, configuration);
    const relay = new NodeRelay(calls);
    cleanups.push(files.close, () => relay.close());
    const directory = configuration.get(resourceManagerKeys.stateDirectory);
    const writeTokenFiles = () => followKey(directory, state.keyRecords.at(-1) as KeyRecord, surroundings);
    writeTokenFiles();
    const { operations } = front;
    const recorder = new QueueRecorder();
    serveAll(operations, {
      runtime,
      calls,
      listings: new Listings(calls.patiently),
      relay,
      files,
      recorder,
      quotas: operations.quotas,
      load,
      verdictOn: (token) => front.verdictOn(token),
      writeTokenFiles,
    });
    cleanups.push(keepReviewingStreams(operations, state), keepSampling(runtime, recorder));
  } catch (error) {
    close();
    throw error;
  }
  return {
    state,
    failed,
    isActive: () => cleanups.length > 0 && isHeld(),
    problem: () => runtime.refusal?.message,
    close,
  };
}
