// What stands in for an application's processes in a simulated cluster.
import type { Cancel } from '../lib/clock.ts';
import type { Ask, LaunchSpec } from '../lib/protocol/messages.ts';
import type { LogLine } from '../services/appmaster/core/effects.ts';
import type { Ports } from '../services/appmaster/runtime.ts';
import type { ScriptedMaster } from './scripted-master.ts';

export interface TaskRun {
  node: string;
  containerId: string;
  /** -1 in a job that does not number its tasks. */
  task: number;
  spec: LaunchSpec | undefined;
}

export interface TaskIo {
  exit(code: number, stderr?: string): void;
  note(bytes: Uint8Array): void;
}

export interface TaskResult {
  /** Infinity to run until it is stopped. */
  durationMs: number;
  exitCode: number;
  stderr?: string;
  /** For a task that does more than wait: it runs in place of the above, and returns how to kill it. */
  body?(io: TaskIo): Cancel;
}

export interface Master {
  /** Called for each attempt. */
  start(attemptId: string, ports: Ports): void;
}

/** What an application's processes do. */
export interface Program<Own extends Master = ScriptedMaster> {
  /** Without it, a task runs until it is stopped. */
  task?(run: TaskRun): TaskResult;
  /** Told of each task that ran to its end. */
  exited?(run: TaskRun, exitCode: number): void;
  /** Without it, the AppMaster is Heddle's own. */
  master?: Own;
  /** Whether the AppMaster exits at once on this node. */
  masterFailsOn?(node: string): boolean;
  /** Changes each of the AppMaster's asks on its way, to stand for a framework that says less. */
  editsAsk?: ((ask: Ask) => Ask) | undefined;
  log?(line: LogLine): void;
}
