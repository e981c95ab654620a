// What the runtime needs of the machine. The daemon and the simulator each supply their own.
import type { Ending, Launch } from './core/effects.ts';
import type { NodeRecord } from './core/records.ts';
import type { Signal } from './core/signals.ts';

/** Runs containers. It calls `ended` once for each, perhaps before it returns. */
export interface ContainerHost {
  launch(launch: Launch, ended: (ending: Ending) => void): void;
  /** Watches a container that an earlier NodeManager launched. */
  adopt(containerId: string, logDirectory: string, ended: (ending: Ending) => void): void;
  /** Does nothing if the container has ended. */
  kill(containerId: string): void;
  /** To its whole process group. False if it has no process, yet or any more. */
  signal(containerId: string, name: Signal): boolean;
  /** Adds a line to its stderr, and kills it with no grace. */
  sabotage(containerId: string, logDirectory: string, lastWords: string): void;
  remove(directories: readonly string[]): void;
  /** The present note of a container that takes them. It is asked once more after `ended`. */
  readNote?(containerId: string): Uint8Array | undefined;
  /** Until that is over, its silence does not count. */
  isFetchingFiles?(containerId: string): boolean;
}

/** Outlives the NodeManager. A Map is one. */
export interface RecordStore {
  values(): Iterable<NodeRecord>;
  set(id: string, record: NodeRecord): void;
  delete(id: string): void;
}
