// A workload once its ranges are drawn, and a cluster to run it on. Times count from the start of the run.
import type { Configuration } from '../../lib/config/configuration.ts';
import type { NodeDescription } from '../../lib/protocol/messages.ts';
import type { SchedulerConfig } from '../../lib/queues/queue-config.ts';
import type { Resource } from '../../lib/resources.ts';

/** Tasks that one ask stands for. */
export interface TaskKind {
  count: number;
  size: Resource;
  /** Lower goes first. */
  priority: number;
  /** A stage is asked for once every earlier one has ended. */
  stage: number;
  /** From the start of its stage until it is asked for. */
  delayMs: number;
  /** Of its nth task, the same at every attempt. Infinity for one that never ends. */
  durationMs(task: number): number;
}

export interface PlannedJob {
  name: string;
  atMs: number;
  user: string;
  groups: string[];
  /** Only if the workload says who submits it. A recorded job was let in already, and its groups are unknown. */
  obeysAcls?: boolean;
  /** What is undefined is left to the configuration. */
  queue: string | undefined;
  label: string | undefined;
  masterLabel: string | undefined;
  priority: number | undefined;
  /** 0 for the queue's default. */
  lifetimeMs: number;
  masterSize: Resource;
  kinds: TaskKind[];
}

export const NODE_ACTIONS = ['leave', 'crash', 'restart', 'fail', 'mend'] as const;
export type NodeAction = (typeof NODE_ACTIONS)[number];

/** What a refresh read: a folder, and the settings laid over it since. */
export interface QueueFiles {
  folder: string;
  edits: Record<string, string>;
}

export type Change =
  | { kind: 'join'; nodes: NodeDescription[] }
  | { kind: NodeAction; names: string[] }
  | { kind: 'relabel'; labels: Record<string, string> }
  /** `read` is given the files that the cluster last accepted, if any. It throws a HeddleError if the new ones do not load. */
  | { kind: 'refresh'; read(accepted: QueueFiles | undefined): { files: QueueFiles; queues: SchedulerConfig } };

export interface PlannedEvent {
  atMs: number;
  title: string;
  change: Change;
}

export interface Setup {
  configuration: Configuration;
  nodes: NodeDescription[];
  events: PlannedEvent[];
}
