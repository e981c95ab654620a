// A workload as it is read, before it meets a configuration.
import type { Place } from '../../lib/config/problems.ts';
import type { Cause } from '../../lib/reasons/reasons.ts';
import type { NodeAction, PlannedJob } from '../../sim/workload/workload.ts';
import type { NodeSpec } from '../local/cluster-yaml.ts';

export const MOST_JOBS = 1_000_000;
export const MOST_SIMULATED_NODES = 20_000;

/** Of a task or an AppMaster that gives no size. */
export const USUAL_MEMORY_MB = 1024;

export type Action =
  | { kind: 'join'; nodes: NodeSpec[] }
  | { kind: NodeAction; names: string[] }
  | { kind: 'relabel'; labels: Record<string, string> }
  | { kind: 'refresh'; folder: string; written: string }
  | { kind: 'set'; settings: Record<string, string> };

export interface WorkloadEvent {
  atMs: number;
  action: Action;
  place: Place;
}

export interface Workload {
  format: 'yaml' | 'sls' | 'apps';
  jobs: PlannedJob[];
  events: WorkloadEvent[];
  /** For a folder that lists none. */
  nodes: NodeSpec[] | undefined;
  /** What is approximated. */
  notes: Cause[];
}
