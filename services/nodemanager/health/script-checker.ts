import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import type { Cancel, Clock } from '../../../lib/clock.ts';
import { scriptFlaw } from '../../../lib/config/text-file.ts';
import { explain, messageOf } from '../../../lib/reasons/reasons.ts';
import { findProcess, signalGroup } from '../../../lib/system/processes.ts';
import { killIfOrphaned } from './orphan-guard.ts';
import { ScriptOutput } from './script-output.ts';

/** A script that prints without end is left to block, so that it does not keep the daemon busy until its timeout. */
const MOST_READ_CHARACTERS = 16 * 2 ** 20;

export interface HealthScript {
  name: string;
  path: string;
  arguments: string[];
  /** 0 to run it once. */
  intervalMs: number;
  timeoutMs: number;
}

/** Such a script would mostly fail, and one that fails leaves its node healthy. */
function requireUnixText(path: string): void {
  let flaw: string | undefined;
  try {
    flaw = scriptFlaw(path);
  } catch {
    // A program may be executable without being readable. If it is not, running it says why.
  }
  if (flaw) throw new Error(`it was saved with ${flaw}; convert it with dos2unix`);
}

/** Runs one of YARN's health scripts again and again, never two runs at once. An empty report means healthy. */
export class ScriptChecker {
  private cancelTimer: Cancel = () => {};
  private abandonRun: Cancel = () => {};

  constructor(
    private readonly script: HealthScript,
    private readonly node: string,
    private readonly clock: Clock,
    private readonly onReport: (report: string) => void,
  ) {}

  get isRunnable(): boolean {
    try {
      accessSync(this.script.path, constants.X_OK);
      return statSync(this.script.path).isFile();
    } catch {
      return false;
    }
  }

  /** The first report comes after this has returned. */
  start(): void {
    this.cancelTimer = this.clock.after(0, () => this.check());
  }

  close(): void {
    this.cancelTimer();
    this.abandonRun();
  }

  private check(): void {
    const { path, timeoutMs } = this.script;
    this.cancelTimer = this.clock.after(timeoutMs, () => {
      this.abandonRun();
      this.conclude(explain({ code: 'HEALTH_SCRIPT_TIMED_OUT' }).message);
    });
    const failed = (error: unknown) =>
      this.conclude(explain({ code: 'HEALTH_SCRIPT_CANNOT_RUN', path, detail: messageOf(error) }).message);
    try {
      this.abandonRun = this.run((report) => this.conclude(report), failed);
    } catch (error) {
      failed(error);
    }
  }

  private conclude(report: string): void {
    const { intervalMs } = this.script;
    this.cancelTimer();
    this.abandonRun = () => {};
    if (intervalMs > 0) this.cancelTimer = this.clock.after(intervalMs, () => this.check());
    this.onReport(report);
  }

  /** Returns how to kill the script and all that it started. */
  private run(ended: (report: string) => void, failed: (error: Error) => void): Cancel {
    requireUnixText(this.script.path);
    const { HEDDLE_TOKEN: _secret, ...inherited } = process.env;
    const child = spawn(this.script.path, this.script.arguments, {
      env: { ...inherited, NM_HOST: this.node },
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const output = new ScriptOutput();
    // YARN's rule: a script that fails says nothing of the node, whatever it printed.
    const onClose = (exitCode: number | null) => ended(exitCode === 0 ? output.report : '');
    const onError = (error: Error) => {
      child.off('close', onClose);
      failed(error);
    };
    child.once('close', onClose).once('error', onError);
    let readCharacters = 0;
    // There is no pipe when the daemon has run out of descriptors.
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      output.add(text);
      readCharacters += text.length;
      if (readCharacters > MOST_READ_CHARACTERS) child.stdout.pause();
    });
    const leader = child.pid === undefined ? undefined : findProcess(child.pid);
    if (leader) child.once('close', killIfOrphaned(leader.pid));
    return () => {
      child
        .off('close', onClose)
        .off('error', onError)
        .on('error', () => {});
      if (leader) signalGroup(leader, 'SIGKILL');
      child.stdout?.destroy();
    };
  }
}
