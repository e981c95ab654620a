import type { ContainerStart, ContainerStatus, Reason } from '../../../lib/protocol/messages.ts';
import type { NodeRecord } from './records.ts';

/** An accepted container, with all that the node chose for it. */
export interface Launch {
  containerId: string;
  start: ContainerStart;
  workDirectory: string;
  logDirectory: string;
  /** The application's directory on each local disk. */
  applicationDirectories: string[];
  userDirectories: string[];
  /** Unset on a node that has none. */
  gpus: number[] | undefined;
}

/** How a container's processes ended, once all of them have. */
export interface Ending {
  /** Unset if it could not be launched, or left no exit code. */
  exitCode?: number;
  launchFailure?: Reason;
  stderrTail: string;
  outputBytes: number;
  finishedMs: number;
}

/** To be carried out in order. */
export type Effect =
  | { kind: 'save'; record: NodeRecord }
  | { kind: 'erase'; id: string }
  | { kind: 'report'; status: ContainerStatus }
  | { kind: 'neverStarted'; containerId: string }
  | { kind: 'launch'; launch: Launch }
  | { kind: 'adopt'; containerId: string; logDirectory: string }
  | { kind: 'kill'; containerId: string }
  | { kind: 'remove'; directories: string[] }
  /** Call `tidy` for this application then. */
  | { kind: 'remind'; applicationId: string; atMs: number };
