// What both schedulers are given, and what each answers. The driver reads and writes these as JSON.
import type { NodeLabel } from '../lib/protocol/messages.ts';

export interface Size {
  memoryMb: number;
  vcores: number;
}

export interface PlannedAsk extends Size {
  count: number;
  label?: string;
}

export interface PlannedApplication {
  user: string;
  queue: string;
  label?: string;
  priority?: number;
  master: Size & { label?: string };
  /** In order of priority. */
  asks: PlannedAsk[];
}

export interface Hardware {
  labels: NodeLabel[];
  nodes: (Size & { label: string })[];
}

export interface Scenario extends Hardware {
  name: string;
  settings: Record<string, string>;
  /**
   * A wave's applications are submitted together. Once the cluster has settled, every AppMaster that has a container
   * asks for its tasks, and it settles again. No container ever ends.
   */
  waves: PlannedApplication[][];
}

export interface Standing {
  state: 'refused' | 'waiting' | 'active';
  /** Their places in `asks`. */
  refusedAsks: number[];
  /** With the AppMaster's: in the default partition, then on each label. */
  containers: number[];
}

/** Where each application stands after the last wave. */
export type Outcome = Standing[];

export interface Answer {
  /** Why the configuration is refused, if it is. */
  refusal?: string;
  /** By `path@label`, for each label that a queue can access: guarantee and ceiling in MB, then in cores if they count. */
  shares: Record<string, number[]>;
  /** Heddle has one. Hadoop has each different one that its orders of heartbeats led to. */
  outcomes: Outcome[];
  /** How many of Hadoop's, from the first, came of orders in which the partitions' heartbeats interleave. */
  interleaved?: number;
}
