// What a job's attempts say about each node: whether a failure there was the node's fault, or the task's.
import type { Task } from '../task.ts';

const LEAST_SURVIVAL_MS = 10_000;

export interface NodeRecord {
  name: string;
  successes: number;
  /** Of tasks that had never failed. */
  firstTimeSuccesses: number;
  failures: number;
  slowestFailureMs: number;
  /** The tasks that have failed here since it was last given a clean slate. */
  accusers: Set<Task>;
  /** A task's last attempt here was a success. */
  lastSucceeded: boolean;
  state: 'open' | 'listed' | 'probation';
  /** How often it has been listed since a task last succeeded here on probation. */
  listings: number;
  listedAtMs: number;
  listedUntilMs: number;
  isBlamed: boolean;
}

export class Evidence {
  readonly records = new Map<string, NodeRecord>();

  of(name: string): NodeRecord {
    const known = this.records.get(name);
    if (known) return known;
    const record: NodeRecord = {
      name,
      successes: 0,
      failures: 0,
      accusers: new Set(),
      lastSucceeded: false,
      state: 'open',
      listings: 0,
      firstTimeSuccesses: 0,
      slowestFailureMs: 0,
      listedAtMs: 0,
      listedUntilMs: 0,
      isBlamed: false,
    };
    this.records.set(name, record);
    return record;
  }

  isProven(name: string): boolean {
    return (this.records.get(name)?.successes ?? 0) > 0;
  }

  /** Tasks have failed there, and none has succeeded. */
  isSuspect(name: string): boolean {
    return (this.records.get(name)?.failures ?? 0) > 0 && !this.isProven(name);
  }

  /** The accusers that are to be believed. A task that also fails where others succeed is broken, and says nothing of nodes. */
  against({ name, accusers }: NodeRecord): Task[] {
    const isBroken = ({ state, failedOn }: Task) =>
      state !== 'succeeded' && failedOn.some((node) => node !== name && this.isProven(node));
    return [...accusers].filter((task) => !isBroken(task));
  }

  /** How long an attempt must run there to be taken as sound. */
  survivalMs({ slowestFailureMs }: NodeRecord): number {
    return Math.max(3 * slowestFailureMs, LEAST_SURVIVAL_MS);
  }

  /** From 0 to 1. The added success and failure keep one result from counting as certainty. */
  failureRate(name: string): number {
    const { failures = 0, successes = 0 } = this.records.get(name) ?? {};
    return (failures + 1) / (failures + successes + 2);
  }
}
