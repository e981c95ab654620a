import type {
  ContainerStart,
  ContainerStatus,
  NodeDescription,
  Reason,
  StorageType,
} from '../../../lib/protocol/messages.ts';
import type { NodeRecord } from './records.ts';

export interface LaunchDirectories {
  workDirectory: string;
  logDirectory: string;
  /** The application's directory on each local disk that the container may use, its own disk first. */
  applicationDirectories: string[];
  userDirectories: string[];
  /** The type of each of those disks. */
  localTypes: StorageType[];
  /** The container's directory on each log disk that it may use, `logDirectory` first. */
  logDirectories: string[];
}

/** A Unix account. */
export interface Account {
  uid: number;
  gid: number;
  groups: number[];
  /** Unset unless it exists, and is the account's. */
  home?: string | undefined;
}

export interface Link {
  /** Its path in the work directory. */
  name: string;
  target: string;
}

/** An accepted container, with all that the node chose for it. */
export interface Launch extends LaunchDirectories {
  containerId: string;
  start: ContainerStart;
  /** Unset on a node that has none. */
  gpus: number[] | undefined;
  /** If set, the process writes this line on stderr and exits with 1, in place of its command. */
  lastWords?: string;
  /** Set if it runs as its submitter. Then it makes its own work directory and links, since root must not write there. */
  submitter?: { account: Account; links: Link[] };
}

/** How a container's processes ended, once all of them have. */
export interface Ending {
  /** Unset if it could not be launched, or left no exit code. */
  exitCode?: number;
  launchFailure?: Reason;
  /** For a launch failure that is not the container's own. */
  exitStatus?: number;
  stderrTail: string;
  outputBytes: number;
  finishedMs: number;
  /** Its last. */
  note?: Uint8Array | undefined;
}

/** The ending of a container that never had a process, or whose process left nothing to read. */
export const emptyEnding = (finishedMs: number): Ending => ({ stderrTail: '', outputBytes: 0, finishedMs });

/** To be carried out in order. */
export type Effect =
  | { kind: 'save'; record: NodeRecord }
  | { kind: 'erase'; id: string }
  | { kind: 'report'; status: ContainerStatus }
  | { kind: 'describe'; description: NodeDescription }
  | { kind: 'neverStarted'; containerId: string }
  /** Check the disks, then call `launch`. */
  | { kind: 'prepare'; containerId: string }
  /** It will have no process, so end it as a host would. */
  | { kind: 'abandon'; containerId: string; ending: Ending }
  | { kind: 'launch'; launch: Launch }
  | { kind: 'adopt'; containerId: string; logDirectory: string }
  | { kind: 'kill'; containerId: string }
  /** Kill it as an accident would: the ending is the process's own, with no stop's status in its place. */
  | { kind: 'sabotage'; containerId: string; logDirectory: string; lastWords: string }
  | { kind: 'remove'; directories: string[] }
  /** Call `tidy` for this application then. */
  | { kind: 'remind'; applicationId: string; atMs: number };
