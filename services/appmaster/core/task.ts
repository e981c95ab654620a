export interface Failure {
  node: string;
  exitStatus: number;
  diagnostics: string;
}

export interface Task {
  index: number;
  state: 'waiting' | 'running' | 'succeeded' | 'failed';
  /** Attempts that this AppMaster has started. */
  started: number;
  /** Where each counted failure happened, in order. */
  failedOn: string[];
  /** Launches in a row that a node refused or never answered. */
  refusedLaunches: number;
  /** While it waits to run again: when it became due, or will. */
  notBeforeMs: number;
}

export interface Attempt {
  id: string;
  task: Task;
  containerId: string;
  node: string;
  startedMs: number;
  /** Set if its start got no sure answer. It stands unless the container turns out to have started. */
  refusal?: Failure;
}

export function newTask(index: number): Task {
  return { index, state: 'waiting', started: 0, failedOn: [], refusedLaunches: 0, notBeforeMs: 0 };
}
