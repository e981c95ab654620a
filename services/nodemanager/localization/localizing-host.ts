import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Clock } from '../../../lib/clock.ts';
import type { Configuration } from '../../../lib/config/configuration.ts';
import { fileKeys as keys } from '../../../lib/config/keys/files.ts';
import { FILES_VARIABLE } from '../../../lib/job/files.ts';
import type { Log } from '../../../lib/log.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import { type JobFile, LaunchSpec, type NodeDescription } from '../../../lib/protocol/messages.ts';
import { explain, messageOf, reasonOf } from '../../../lib/reasons/reasons.ts';
import { type Ending, emptyEnding, type Launch } from '../core/effects.ts';
import type { Signal } from '../core/signals.ts';
import type { Accounts } from '../isolation/accounts.ts';
import type { ContainerHost } from '../ports.ts';
import { Leases } from '../state/leases.ts';
import { FileCache } from './cache.ts';
import type { Fetch } from './download.ts';
import { Localizer, linkFiles, offerFiles } from './localizer.ts';

/** Such an ending uses no attempt, so without a pause a file that fits on no disk would be tried flat out. */
const DISK_FAILURE_PAUSE_MS = 1000;

export interface LocalizingHostOptions {
  configuration: Configuration;
  description: NodeDescription;
  stateDirectory: string;
  fetch: Fetch;
  /** Set if containers run as their submitters. */
  accounts?: Accounts | undefined;
  clock: Clock;
  log: Log;
}

interface Waiting {
  launch: Launch;
  cancellation: AbortController;
}

type Ended = (ending: Ending) => void;

/** Gives a container its account, files and tokens, and then has another host run it. One that needs none passes straight through. */
export class LocalizingHost implements ContainerHost {
  private readonly waiting = new Map<string, Waiting>();
  private readonly cache: FileCache;
  private readonly localizer: Localizer;
  private readonly leases: Leases;
  private closed = false;

  constructor(
    private readonly host: ContainerHost,
    private readonly options: LocalizingHostOptions,
  ) {
    const { configuration, description, stateDirectory, fetch, clock, log } = options;
    this.leases = new Leases(join(stateDirectory, 'leases'));
    this.cache = new FileCache({
      localDirectories: description.localDirectories.map(({ path }) => path),
      targetBytes: configuration.get(keys.cacheTargetMb) * 2 ** 20,
      clock,
      remove: (directory) => host.remove([directory]),
    });
    const limits = {
      bytes: configuration.get(keys.mostUnpackedMb) * 2 ** 20,
      entries: configuration.get(keys.mostArchiveEntries),
    };
    this.localizer = new Localizer({ cache: this.cache, fetch, limits, log });
  }

  launch(launch: Launch, ended: Ended): void {
    const files = launch.start.spec?.files ?? [];
    if (files.length === 0 && !this.options.accounts && !launch.start.spec?.hadoop) this.host.launch(launch, ended);
    else void this.launchWithFiles(launch, files, this.releasing(launch.containerId, ended));
  }

  adopt(containerId: string, logDirectory: string, ended: Ended): void {
    const lease = this.leases.claim(containerId);
    if (!lease) {
      this.host.adopt(containerId, logDirectory, ended);
      return;
    }
    for (const directory of lease) this.cache.hold(containerId, directory);
    const released = this.releasing(containerId, ended);
    const interrupted = {
      launchFailure: explain({ code: 'LOCALIZATION_INTERRUPTED' }),
      exitStatus: ExitStatus.ABORTED,
    };
    this.host.adopt(containerId, logDirectory, (ending) => {
      released(lease.length === 0 && ending.exitCode === undefined ? { ...ending, ...interrupted } : ending);
    });
  }

  kill(containerId: string): void {
    const waiting = this.waiting.get(containerId);
    if (waiting) waiting.cancellation.abort();
    else this.host.kill(containerId);
  }

  signal(containerId: string, name: Signal): boolean {
    return this.host.signal(containerId, name);
  }

  sabotage(containerId: string, logDirectory: string, lastWords: string): void {
    const waiting = this.waiting.get(containerId);
    if (waiting) waiting.launch = { ...waiting.launch, lastWords };
    else this.host.sabotage(containerId, logDirectory, lastWords);
  }

  readNote(containerId: string): Uint8Array | undefined {
    return this.host.readNote?.(containerId);
  }

  isFetchingFiles(containerId: string): boolean {
    return this.waiting.has(containerId);
  }

  remove(directories: readonly string[]): void {
    this.host.remove(directories);
  }

  /** Once all is adopted, removes the leases that a crash left behind. */
  sweep(): void {
    this.leases.removeUnclaimed();
  }

  /** The next NodeManager ends the containers that were still waiting. */
  async close(): Promise<void> {
    this.closed = true;
    for (const { cancellation } of this.waiting.values()) cancellation.abort();
    await this.cache.close();
  }

  private async launchWithFiles(launch: Launch, files: JobFile[], ended: Ended): Promise<void> {
    const { containerId } = launch;
    const waiting = { launch, cancellation: new AbortController() };
    this.waiting.set(containerId, waiting);
    let failure: Ending | undefined;
    let submitter: Launch['submitter'];
    let { start } = launch;
    try {
      if (start.spec?.hadoop) start = (await import('../hadoop/credentials.ts')).withTokenFile(start);
      submitter = await this.localize(launch, files, waiting.cancellation.signal);
      waiting.cancellation.signal.throwIfAborted();
    } catch (error) {
      failure = this.failure(containerId, error, waiting.cancellation.signal.aborted);
      // Its other files are no longer wanted.
      waiting.cancellation.abort();
    }
    if (failure?.exitStatus === ExitStatus.DISKS_FAILED) await pause(DISK_FAILURE_PAUSE_MS);
    this.waiting.delete(containerId);
    if (this.closed) return;
    if (failure) ended(failure);
    else this.host.launch({ ...withFilesVariable({ ...waiting.launch, start }), submitter }, ended);
  }

  private async localize(launch: Launch, files: JobFile[], cancelled: AbortSignal): Promise<Launch['submitter']> {
    const { containerId, workDirectory, logDirectory } = launch;
    this.leases.write(containerId, []);
    // Readers of its logs may come as soon as the container is reported.
    mkdirSync(logDirectory, { recursive: true, mode: 0o700 });
    // A stop does not wait for a fetch that others share. It does wait for the links, which must not outlast it.
    const stopped = once(cancelled, 'abort').then(() => undefined);
    const account = await Promise.race([this.options.accounts?.find(launch.start.grant?.user ?? ''), stopped]);
    cancelled.throwIfAborted();
    const cached = (await Promise.race([this.localizer.fetch(launch, account, files, cancelled), stopped])) ?? [];
    const submitter = account && { account, links: await offerFiles(cached) };
    if (!submitter) await linkFiles(workDirectory, cached);
    cancelled.throwIfAborted();
    const directories = cached.map(({ directory }) => directory);
    if (directories.length > 0) this.leases.write(containerId, directories);
    else this.leases.remove(containerId);
    return submitter;
  }

  private releasing(containerId: string, ended: Ended): Ended {
    return (ending) => {
      ended(ending);
      this.cache.release(containerId);
      this.leases.remove(containerId);
    };
  }

  private failure(containerId: string, error: unknown, wasStopped: boolean): Ending {
    const ending = emptyEnding(this.options.clock.now());
    if (wasStopped) return ending;
    this.options.log.warn({ containerId, reason: messageOf(error) }, "could not localize a container's files");
    if (!(error instanceof Error && 'syscall' in error)) return { ...ending, launchFailure: reasonOf(error) };
    const launchFailure = explain({ code: 'LOCALIZATION_DISK_FAILED', detail: error.message });
    return { ...ending, launchFailure, exitStatus: ExitStatus.DISKS_FAILED };
  }
}

function withFilesVariable(launch: Launch): Launch {
  const { start, workDirectory } = launch;
  const spec = start.spec ?? LaunchSpec.create();
  if (spec.files.length === 0) return launch;
  const literalEnvironment = { ...spec.literalEnvironment, [FILES_VARIABLE]: workDirectory };
  return { ...launch, start: { ...start, spec: { ...spec, literalEnvironment } } };
}
