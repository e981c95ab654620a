import type { Cancel, Clock } from '../../../lib/clock.ts';
import { isAlive, isGroupAlive, isParentAlive, type ProcessFacts, signalGroup } from '../../../lib/system/processes.ts';
import { watchPath } from '../files/watch.ts';
import type { RunFiles, RunState } from '../state/run-files.ts';

/** How often to look for what sends no news, such as a supervisor that was killed. */
const PATROL_MS = 1000;
const LONGEST_LAUNCH_MS = 60_000;
/** From a container's creating its file to its writing in it. */
const LONGEST_BEGINNING_MS = 2000;

/** Follows one container until its whole process group has gone, and kills it when asked. */
export class ContainerWatcher {
  private knownLeader: ProcessFacts | undefined;
  private reportedExitCode: number | undefined;
  /** When to give up on it, if it has still not begun. */
  private beginByMs: number;
  private killAtMs: number | undefined;
  private hadSigterm = false;
  /** The pause between looks while something is about to happen. It doubles each time. */
  private pauseMs = 1;
  private cancelTimer: Cancel;
  private stopWatchingFile: Cancel = () => {};

  constructor(
    private readonly files: RunFiles,
    private readonly clock: Clock,
    private readonly ended: (state: RunState) => void,
  ) {
    this.beginByMs = clock.now() + LONGEST_LAUNCH_MS;
    this.cancelTimer = clock.after(PATROL_MS, () => this.look());
  }

  get leader(): ProcessFacts | undefined {
    this.knownLeader ??= this.files.read().leader;
    return this.knownLeader;
  }

  /** News from its supervisor, which arrives even when the disk is too full for the file. */
  exited(exitCode: number): void {
    this.reportedExitCode = exitCode;
    this.look();
  }

  /** Its launcher is not ours, or has died, so only its file can bring news. */
  orphan(): void {
    this.beginByMs = this.files.forestall() ? 0 : this.clock.now() + LONGEST_BEGINNING_MS;
    this.stopWatchingFile();
    this.stopWatchingFile = watchPath(this.files.processFile, () => this.look());
    this.look();
  }

  kill(delayMs: number): void {
    if (this.killAtMs !== undefined) return;
    this.killAtMs = this.clock.now() + delayMs;
    this.files.markStopping();
    if (this.files.forestall()) this.beginByMs = 0;
    this.look();
  }

  /** SIGKILL, which no trap can turn into a success. One that has not begun gets it as soon as it has. */
  killOutright(): void {
    this.killAtMs = this.clock.now();
    this.look();
  }

  close(): void {
    this.cancelTimer();
    this.stopWatchingFile();
  }

  private look(): void {
    this.cancelTimer();
    const state = this.files.read();
    const waitMs = this.advance(state);
    if (waitMs !== undefined) {
      this.cancelTimer = this.clock.after(waitMs, () => this.look());
      return;
    }
    this.close();
    // Read again, since the supervisor may have written it and left after the first reading.
    this.ended({ ...state, exitCode: this.reportedExitCode ?? state.exitCode ?? this.files.read().exitCode });
  }

  /** Sends the signal that is due. Returns how long to wait for the next look, or nothing once all is over. */
  private advance({ leader, exitCode, isFromEarlierBoot }: RunState): number | undefined {
    const nowMs = this.clock.now();
    const hasExited = (this.reportedExitCode ?? exitCode) !== undefined;
    if (!leader) return hasExited || isFromEarlierBoot || nowMs >= this.beginByMs ? undefined : this.nextPauseMs();
    const isRunning = !hasExited && (isParentAlive(leader) || isAlive(leader));
    if (isRunning && this.killAtMs === undefined) return PATROL_MS;
    if (!isRunning && !isGroupAlive(leader)) return undefined;
    const graceMs = (this.killAtMs ?? 0) - nowMs;
    if (graceMs <= 0) {
      signalGroup(leader, 'SIGKILL');
      return this.nextPauseMs();
    }
    if (!this.hadSigterm) signalGroup(leader, 'SIGTERM');
    this.hadSigterm = true;
    return Math.min(this.nextPauseMs(), graceMs);
  }

  private nextPauseMs(): number {
    this.pauseMs = Math.min(this.pauseMs * 2, PATROL_MS / 4);
    return this.pauseMs;
  }
}
