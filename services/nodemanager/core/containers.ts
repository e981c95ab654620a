import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import { type ContainerOnNode, ContainerState, type NodeDescription } from '../../../lib/protocol/messages.ts';
import type { Effect } from './effects.ts';
import { type ContainerRecord, containerOnNode, type NodeRecord } from './records.ts';
import { SpentIds } from './spent.ts';

// A stop does not say when its grant expires. This is six times a grant's usual life.
const EARLY_STOP_KEPT_MS = 3_600_000;
// Longer than any caller goes on repeating a start that got no answer.
const REPEATS_ANSWERED_MS = 600_000;

/** What a container's limits are checked against. */
export interface Monitored {
  containerId: string;
  memoryMb: number;
  /** Every place where it could have logs. */
  logDirectories: string[];
}

/** Every container that a node knows of. Each is running, then complete until it is forgotten, then spent. */
export class Containers {
  readonly running = new Map<string, ContainerRecord>();
  readonly complete = new Map<string, ContainerRecord>();
  readonly spent: SpentIds;

  constructor(
    private readonly description: NodeDescription,
    saved: readonly NodeRecord[],
  ) {
    for (const record of saved.filter((each) => each.kind === 'container')) {
      (record.status.state === ContainerState.COMPLETE ? this.complete : this.running).set(record.id, record);
    }
    this.spent = new SpentIds(saved.filter((each) => each.kind === 'spent'));
  }

  get idle(): boolean {
    return this.running.size === 0;
  }

  all(): ContainerRecord[] {
    return [...this.running.values(), ...this.complete.values()];
  }

  held(): ContainerOnNode[] {
    return this.all().map(containerOnNode);
  }

  /** Those that run, and have not been told to stop. */
  monitored(): Monitored[] {
    return [...this.running.values()]
      .filter(({ stop }) => !stop)
      .map(({ id, applicationId, status }) => ({
        containerId: id,
        memoryMb: status.grant?.resource?.memoryMb ?? Number.POSITIVE_INFINITY,
        logDirectories: this.logDirectoriesOf(applicationId, id),
      }));
  }

  /** The log directories of a container that has ended for their size. None for any other. */
  excessLogsOf(containerId: string): string[] {
    const record = this.complete.get(containerId);
    if (record?.status.exitStatus !== ExitStatus.KILLED_FOR_EXCESS_LOGS) return [];
    return this.logDirectoriesOf(record.applicationId, containerId);
  }

  hasRun(id: string): boolean {
    return this.running.has(id) || this.complete.has(id) || this.spent.get(id)?.ran === true;
  }

  runningOf(applicationId: string): ContainerRecord[] {
    const records: ContainerRecord[] = [];
    for (const record of this.running.values()) if (record.applicationId === applicationId) records.push(record);
    return records;
  }

  /** For one that was stopped or taken back before it came. */
  bar(containerId: string, nowMs: number): Effect[] {
    return this.spent.add({ kind: 'spent', id: containerId, ran: false, untilMs: nowMs + EARLY_STOP_KEPT_MS }, nowMs);
  }

  forget(containerId: string, nowMs: number): Effect[] {
    const record = this.complete.get(containerId);
    if (!record) return [];
    this.complete.delete(containerId);
    const untilMs = Math.max(record.status.grant?.expiresMs ?? 0, nowMs + REPEATS_ANSWERED_MS);
    return this.spent.add(
      { kind: 'spent', id: containerId, ran: true, untilMs, exitStatus: record.status.exitStatus },
      nowMs,
    );
  }

  private logDirectoriesOf(applicationId: string, containerId: string): string[] {
    return this.description.logDirectories.map(({ path }) => `${path}/${applicationId}/${containerId}`);
  }
}
