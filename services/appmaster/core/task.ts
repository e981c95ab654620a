import type { TaskType } from '../../../lib/ids.ts';

export interface Failure {
  node: string;
  exitStatus: number;
  diagnostics: string;
}

export interface Task {
  type: TaskType;
  index: number;
  state: 'waiting' | 'running' | 'succeeded' | 'failed';
  /** It stays set while a map whose output is gone runs again. */
  hasSucceeded: boolean;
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

export function newTask(type: TaskType, index: number): Task {
  return {
    type,
    index,
    state: 'waiting',
    hasSucceeded: false,
    started: 0,
    failedOn: [],
    refusedLaunches: 0,
    notBeforeMs: 0,
  };
}
