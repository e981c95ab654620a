import type { Principal } from '../../../lib/auth/tokens.ts';
import { formatAttemptId, parseAttemptId } from '../../../lib/ids.ts';
import type { ApplicationOnNode, NodeDescription } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { applicationPath } from './directories.ts';
import type { Effect } from './effects.ts';
import type { ApplicationRecord } from './records.ts';

export interface Retention {
  /** How long work directories outlive their application. At 0, each goes with its container. */
  localMs: number;
  logsMs: number;
}

// Long enough for any start that was on its way to be refused, and for a removal cut short to be redone.
const REMEMBERED_AFTER_REMOVAL_MS = 3_600_000;
export const MOST_FINISHED_APPLICATIONS = 10_000;

/** The applications that have had containers here, and when their files go. */
export class Applications {
  private readonly active = new Map<string, ApplicationRecord>();
  /** Oldest first. */
  private readonly finished = new Map<string, ApplicationRecord>();
  /** The latest of each that is over. The ResourceManager says so again at each registration. */
  private readonly endedAttempts = new Map<string, number>();
  /** The ages at which something is removed, in order. */
  private readonly stagesMs: number[];

  constructor(
    private readonly description: NodeDescription,
    private readonly retention: Retention,
    saved: readonly ApplicationRecord[],
  ) {
    this.stagesMs = [retention.localMs, retention.logsMs].filter(Number.isFinite).sort((a, b) => a - b);
    for (const record of saved.toSorted((a, b) => (a.finishedMs ?? 0) - (b.finishedMs ?? 0))) {
      (record.finishedMs === undefined ? this.active : this.finished).set(record.id, record);
    }
  }

  activeIds(): string[] {
    return [...this.active.keys()];
  }

  finishedIds(): string[] {
    return [...this.finished.keys()];
  }

  ownerOf(id: string): string | undefined {
    return (this.active.get(id) ?? this.finished.get(id))?.user;
  }

  /** Those that have had a container here. */
  held(): ApplicationOnNode[] {
    return [...this.finished.values(), ...this.active.values()].flatMap(({ id, user, finishedMs }) =>
      user === undefined ? [] : { id, user, finished: finishedMs !== undefined },
    );
  }

  isFinished(id: string): boolean {
    return this.finished.has(id);
  }

  finishAttempt(attemptId: string): void {
    const { applicationId, attempt } = parseAttemptId(attemptId);
    this.endedAttempts.set(applicationId, attempt);
  }

  /** A token dies with the application or attempt that it was made for. */
  requireLive({ subject: applicationId = '', attempt }: Principal): void {
    if (this.finished.has(applicationId)) throw new HeddleError({ code: 'APPLICATION_OVER', applicationId });
    if (attempt !== undefined && attempt <= (this.endedAttempts.get(applicationId) ?? 0))
      throw new HeddleError({ code: 'ATTEMPT_OVER', attemptId: formatAttemptId({ applicationId, attempt }) });
  }

  hold(id: string, user: string): Effect[] {
    if (this.active.has(id)) return [];
    const record: ApplicationRecord = { kind: 'application', id, user };
    this.active.set(id, record);
    return [{ kind: 'save', record }];
  }

  finish(id: string, nowMs: number): Effect[] {
    const record: ApplicationRecord = { kind: 'application', id, ...this.active.get(id), finishedMs: nowMs };
    this.active.delete(id);
    this.endedAttempts.delete(id);
    this.finished.set(id, record);
    const [oldest] = this.finished.size > MOST_FINISHED_APPLICATIONS ? this.finished.values() : [];
    return [{ kind: 'save', record }, ...(oldest ? this.drop(oldest) : [])];
  }

  /** Removes what is due of a finished application that has no running container. Repeating it is harmless. */
  tidy(id: string, nowMs: number, hasFailedDisk: boolean): Effect[] {
    const record = this.finished.get(id);
    if (record?.finishedMs === undefined) return [];
    const ageMs = nowMs - record.finishedMs;
    const { stagesMs } = this;
    // It is remembered while a disk is away, so that the removal can be repeated there.
    const lastMs = Math.max(stagesMs.at(-1) ?? 0, hasFailedDisk ? ageMs : 0) + REMEMBERED_AFTER_REMOVAL_MS;
    if (ageMs >= lastMs) return this.drop(record);
    const nextMs = stagesMs.find((stageMs) => stageMs > ageMs) ?? lastMs;
    const effects = this.removal(record, ageMs);
    effects.push({ kind: 'remind', applicationId: id, atMs: record.finishedMs + nextMs });
    return effects;
  }

  private drop(record: ApplicationRecord): Effect[] {
    this.finished.delete(record.id);
    return [...this.removal(record, Number.MAX_VALUE), { kind: 'erase', id: record.id }];
  }

  private removal({ id, user }: ApplicationRecord, ageMs: number): Effect[] {
    if (user === undefined) return [];
    const { localDirectories, logDirectories } = this.description;
    const directories: string[] = [];
    if (ageMs >= this.retention.localMs)
      for (const { path } of localDirectories) directories.push(`${path}/${applicationPath(user, id)}`);
    if (ageMs >= this.retention.logsMs) for (const { path } of logDirectories) directories.push(`${path}/${id}`);
    return directories.length > 0 ? [{ kind: 'remove', directories }] : [];
  }
}
