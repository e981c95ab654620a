import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '../../../lib/clock.ts';
import type { Log } from '../../../lib/log.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import { type Cause, explain, HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';
import { type ProcessFacts, signalGroup } from '../../../lib/system/processes.ts';
import { type Ending, emptyEnding, type Launch } from '../core/effects.ts';
import type { Signal } from '../core/signals.ts';
import { Remover } from '../files/remover.ts';
import { giveFolders } from '../isolation/folders.ts';
import type { ContainerHost } from '../ports.ts';
import { launchScript, type NodeEnvironment } from '../script/launch-script.ts';
import { RunFiles, type RunState } from '../state/run-files.ts';
import { Launcher } from './launcher.ts';
import { appendToStderr, outputBytes, stderrTail } from './output.ts';
import { ContainerWatcher } from './watcher.ts';

export interface ProcessHostOptions {
  /** Holds the run files, and nothing else. */
  directory: string;
  environment: NodeEnvironment;
  killDelayMs: number;
  runsAsSubmitter: boolean;
  isOnHungDisk(path: string): boolean;
  clock: Clock;
  log: Log;
}

/** Runs containers as process groups on this machine. */
export class ProcessHost implements ContainerHost {
  private readonly watchers = new Map<string, ContainerWatcher>();
  private readonly remover: Remover;
  private launcher: Launcher | undefined;
  /** Set while the containers of a launcher that could not start are being ended. */
  private launcherFailure: Error | undefined;

  constructor(private readonly options: ProcessHostOptions) {
    this.remover = new Remover(options.log, options.runsAsSubmitter);
  }

  launch(launch: Launch, ended: (ending: Ending) => void): void {
    const { containerId, workDirectory, logDirectory, logDirectories, applicationDirectories } = launch;
    const account = launch.submitter?.account;
    const files = new RunFiles(this.options.directory, containerId);
    try {
      if (account) giveFolders(launch, account);
      else
        for (const directory of [...logDirectories, ...applicationDirectories, join(workDirectory, 'tmp')])
          mkdirSync(directory, { recursive: true, mode: 0o700 });
      if (launch.start.spec?.takesNotes) files.makeNoteFolder(account);
      files.writeScript(launchScript(launch, this.options.environment, files.noteFile), account);
      this.launcher ??= this.startLauncher();
      this.launcher.launch(containerId);
    } catch (error) {
      ended(this.failedLaunch(containerId, error));
      return;
    }
    this.watch(containerId, (state) => ended(this.endingOf(containerId, logDirectory, state)));
  }

  adopt(containerId: string, logDirectory: string, ended: (ending: Ending) => void): void {
    this.watch(containerId, (state) => {
      if (!hasBegun(state)) ended(this.interrupted({ code: 'LAUNCH_INTERRUPTED' }));
      else if (state.isFromEarlierBoot && state.exitCode === undefined)
        ended(this.interrupted({ code: 'MACHINE_RESTARTED' }));
      else ended(this.endingOf(containerId, logDirectory, state));
    }).orphan();
  }

  kill(containerId: string): void {
    this.watchers.get(containerId)?.kill(this.options.killDelayMs);
  }

  signal(containerId: string, name: Signal): boolean {
    const leader = this.leaderOf(containerId);
    if (leader) signalGroup(leader, name);
    return leader !== undefined;
  }

  sabotage(containerId: string, logDirectory: string, lastWords: string): void {
    appendToStderr(logDirectory, lastWords);
    this.watchers.get(containerId)?.killOutright();
  }

  readNote(containerId: string): Uint8Array | undefined {
    return new RunFiles(this.options.directory, containerId).readNote();
  }

  remove(directories: readonly string[]): void {
    for (const directory of directories) this.remover.remove(directory);
  }

  /** Its first process, once it has begun. */
  leaderOf(containerId: string): ProcessFacts | undefined {
    return this.watchers.get(containerId)?.leader;
  }

  /** Once its ending is in the journal, and no sooner. */
  release(containerId: string): void {
    const { directory, runsAsSubmitter } = this.options;
    new RunFiles(directory, containerId).remove(runsAsSubmitter ? (path) => this.remover.remove(path) : undefined);
  }

  /** Once all is adopted, removes the run files that a crash left behind. */
  sweep(isRunning: (containerId: string) => boolean): void {
    for (const id of RunFiles.containerIdsIn(this.options.directory)) if (!isRunning(id)) this.release(id);
  }

  /** Containers run on. */
  async close(): Promise<void> {
    for (const watcher of this.watchers.values()) watcher.close();
    this.watchers.clear();
    this.launcher?.close();
    this.launcher = undefined;
    await this.remover.finished();
  }

  private watch(containerId: string, ended: (state: RunState) => void): ContainerWatcher {
    const { directory, clock } = this.options;
    const files = new RunFiles(directory, containerId);
    const watcher = new ContainerWatcher(files, clock, (state) => {
      this.watchers.delete(containerId);
      ended(state);
    });
    this.watchers.set(containerId, watcher);
    return watcher;
  }

  private endingOf(containerId: string, logDirectory: string, state: RunState): Ending {
    const files = new RunFiles(this.options.directory, containerId);
    const { exitCode } = state;
    if (!hasBegun(state)) {
      if (this.launcherFailure) return this.failedLaunch(containerId, this.launcherFailure);
      if (exitCode === 1) return this.failedLaunch(containerId, `could not write ${files.processFile}`);
    }
    const isReadable = !this.options.isOnHungDisk(logDirectory);
    return {
      exitCode,
      stderrTail: exitCode === 0 || !isReadable ? '' : stderrTail(logDirectory),
      outputBytes: isReadable ? outputBytes(logDirectory) : 0,
      finishedMs: (exitCode === undefined ? undefined : files.modifiedMs()) ?? this.options.clock.now(),
    };
  }

  private startLauncher(): Launcher {
    const { directory, environment } = this.options;
    const launcher: Launcher = new Launcher(directory, environment.inherited.LANG ?? '', {
      exited: (containerId, exitCode) => this.watchers.get(containerId)?.exited(exitCode),
      died: (failure) => {
        if (this.launcher !== launcher) return;
        this.launcher = undefined;
        this.options.log.warn({ reason: failure?.message }, 'the launcher died; the next container starts another');
        this.launcherFailure = failure;
        for (const watcher of [...this.watchers.values()]) watcher.orphan();
        this.launcherFailure = undefined;
      },
    });
    return launcher;
  }

  /** What befell the node must cost its task nothing. */
  private interrupted(cause: Cause): Ending {
    return { ...emptyEnding(this.options.clock.now()), launchFailure: explain(cause), exitStatus: ExitStatus.ABORTED };
  }

  private failedLaunch(containerId: string, error: unknown): Ending {
    const launchFailure =
      error instanceof HeddleError ? error.reason : explain({ code: 'CANNOT_LAUNCH', detail: messageOf(error) });
    this.options.log.warn({ containerId, reason: launchFailure.message }, 'could not launch a container');
    const exitStatus = error instanceof Error && isFileError(error) ? ExitStatus.DISKS_FAILED : undefined;
    return { ...emptyEnding(this.options.clock.now()), launchFailure, exitStatus };
  }
}

const hasBegun = ({ leader, isFromEarlierBoot }: RunState) => leader !== undefined || isFromEarlierBoot;

/** A bash that cannot be started is no disk's fault. */
const isFileError = ({ syscall }: NodeJS.ErrnoException) => syscall !== undefined && !syscall.startsWith('spawn');
