import type { Principal } from '../../../lib/auth/tokens.ts';
import { isUserName } from '../../../lib/ids.ts';
import { Endings } from '../../../lib/metrics/endings.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import type { Metric } from '../../../lib/protocol/messages.ts';
import {
  type ContainerOnNode,
  type ContainerStart,
  ContainerState,
  ContainerStatus,
  type ContainerStop,
  type Fault,
  type FromNode,
  Grant,
  type NodeDescription,
  type Reason,
} from '../../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../../lib/reasons/reasons.ts';
import { NOTHING, namedAmount } from '../../../lib/resources.ts';
import { isFull, type StorageNeeds, storageNeedsIn } from '../../../lib/storage.ts';
import { Applications, type Retention } from './applications.ts';
import { Condition } from './condition.ts';
import { ownDirectories } from './directories.ts';
import type { Effect, Ending } from './effects.ts';
import type { DiskPolicy, Reading } from './fullness.ts';
import { type Registration, requireCurrent, requireGenuine, requireOwnContainer } from './grants.ts';
import { metricsOf } from './metrics.ts';
import { Notes } from './notes.ts';
import {
  type Outcome,
  outcomeOf,
  STOPPED_BY_MASTER,
  STOPPED_WITH_APPLICATION,
  STOPPED_WITH_NODE,
  timedOut,
} from './outcome.ts';
import { type Placed, Placer } from './placer.ts';
import { type ContainerRecord, containerOnNode, type NodeRecord, newRecord } from './records.ts';
import { SpentIds } from './spent.ts';

export const GPU = 'gpu';

// A stop does not say when its grant expires. This is six times a grant's usual life.
const EARLY_STOP_KEPT_MS = 3_600_000;
// Longer than any caller goes on repeating a start that got no answer.
const REPEATS_ANSWERED_MS = 600_000;
// Only reached if the ResourceManager is away for long, since it answers each ending with `forget`.
const MOST_CONTAINERS = 100_000;

/** An accepted start that waits for a check of the disks. */
interface Preparation {
  start: ContainerStart;
  grant: Grant;
  needs: StorageNeeds;
  gpus: number[] | undefined;
}

/** What a container's limits are checked against. */
export interface Monitored {
  containerId: string;
  memoryMb: number;
  /** Every place where it could have logs. */
  logDirectories: string[];
}

/** One node's containers, from grant to forgetting. A refusal is a HeddleError, and changes nothing. */
export class NodeCore {
  readonly condition: Condition;
  readonly notes = new Notes();
  readonly applications: Applications;
  private readonly running = new Map<string, ContainerRecord>();
  private readonly complete = new Map<string, ContainerRecord>();
  private readonly spent: SpentIds;
  private readonly preparing = new Map<string, Preparation>();
  private readonly placer: Placer;
  private readonly endings = new Endings();
  private draining = false;

  constructor(
    private readonly description: NodeDescription,
    private readonly retention: Retention,
    diskPolicy: DiskPolicy,
    saved: readonly NodeRecord[],
  ) {
    for (const record of saved.filter((each) => each.kind === 'container')) {
      (record.status.state === ContainerState.COMPLETE ? this.complete : this.running).set(record.id, record);
    }
    this.condition = new Condition(description, diskPolicy);
    this.spent = new SpentIds(saved.filter((each) => each.kind === 'spent'));
    const applications = saved.filter((each) => each.kind === 'application');
    this.applications = new Applications(description, retention, applications);
    this.placer = new Placer(this.condition);
  }

  get idle(): boolean {
    return this.running.size === 0;
  }

  isRunning(containerId: string): boolean {
    return this.running.has(containerId);
  }

  metrics(isConnected: boolean): Metric[] {
    return metricsOf(this.condition.description, [...this.running.values()], this.endings, isConnected);
  }

  held(): ContainerOnNode[] {
    return [...this.running.values(), ...this.complete.values()].map(containerOnNode);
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

  /** Takes up what the last NodeManager left unfinished. */
  resume(nowMs: number): Effect[] {
    const effects = this.applications.finishedIds().flatMap((id) => this.finishApplication(id, nowMs));
    for (const record of this.running.values()) {
      const { id, status, stop } = record;
      this.notes.watch(record, nowMs);
      effects.push({ kind: 'adopt', containerId: id, logDirectory: status.logDirectory });
      if (stop) effects.push({ kind: 'kill', containerId: id });
    }
    return effects;
  }

  fullState(): FromNode[] {
    const containers = [...this.running.values(), ...this.complete.values()];
    return [
      { $case: 'describe', value: this.condition.description },
      ...containers.map((record): FromNode => ({ $case: 'status', value: this.statusOf(record) })),
      ...this.applications.activeIds().map((value): FromNode => ({ $case: 'holdsApplication', value })),
      { $case: 'synced', value: {} },
    ];
  }

  startForMaster(start: ContainerStart, caller: Principal, registration: Registration, nowMs: number): Effect[] {
    const grant = start.grant ?? Grant.create();
    const { containerId } = grant;
    requireOwnContainer(caller, containerId, grant.isAppMaster);
    requireGenuine(grant, registration);
    if (this.hasRun(containerId)) return [];
    if (this.spent.get(containerId)) throw new HeddleError({ code: 'GRANT_TAKEN_BACK', containerId });
    requireCurrent(grant, registration, nowMs);
    return this.accept(start, grant, nowMs);
  }

  /** An order needs no signature and has no answer, so a refusal is reported as the container's ending. */
  startForResourceManager(start: ContainerStart, nowMs: number): Effect[] {
    const { grant } = start;
    if (!grant || this.hasRun(grant.containerId) || this.spent.get(grant.containerId)) return [];
    const record = newRecord(start, grant);
    try {
      return this.accept(start, grant, nowMs);
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
      const exitStatus = error.reason.retryable ? ExitStatus.ABORTED : ExitStatus.LAUNCH_FAILED;
      return this.conclude(record, { exitStatus, diagnostics: error.message, finishedMs: nowMs });
    }
  }

  stopForMaster(containerId: string, caller: Principal): Effect[] {
    requireOwnContainer(caller, containerId, this.running.get(containerId)?.status.grant?.isAppMaster ?? false);
    if (!this.hasRun(containerId) && !this.spent.get(containerId)) {
      throw new HeddleError({ code: 'CONTAINER_NOT_ON_NODE', containerId, node: this.description.name });
    }
    return this.stop(containerId, STOPPED_BY_MASTER);
  }

  statusForMaster(containerId: string, caller: Principal): ContainerStatus {
    requireOwnContainer(caller, containerId, false);
    const record = this.running.get(containerId) ?? this.complete.get(containerId);
    if (record) return this.statusOf(record);
    const exitStatus = this.spent.get(containerId)?.exitStatus;
    if (exitStatus !== undefined)
      return ContainerStatus.create({ grant: { containerId }, state: ContainerState.COMPLETE, exitStatus });
    throw new HeddleError({ code: 'CONTAINER_NOT_ON_NODE', containerId, node: this.description.name });
  }

  stopForResourceManager({ containerId, ...outcome }: ContainerStop, nowMs: number): Effect[] {
    return this.hasRun(containerId) ? this.stop(containerId, outcome) : this.bar(containerId, nowMs);
  }

  stop(containerId: string, outcome: Outcome): Effect[] {
    const known = this.running.get(containerId);
    if (!known || known.stop) return [];
    const record = { ...known, stop: { containerId, ...outcome } };
    this.running.set(containerId, record);
    return [
      { kind: 'save', record },
      { kind: 'kill', containerId },
    ];
  }

  revoke(containerId: string, nowMs: number): Effect[] {
    return this.hasRun(containerId) ? [] : [...this.bar(containerId, nowMs), { kind: 'neverStarted', containerId }];
  }

  /** Follows the check that `prepare` asked for, so the ResourceManager hears of a bad disk before any refusal. */
  launch(containerId: string, nowMs: number): Effect[] {
    const [known, preparation] = [this.running.get(containerId), this.preparing.get(containerId)];
    if (!known || !preparation) return [];
    this.preparing.delete(containerId);
    const { start, grant, needs, gpus } = preparation;
    const ending = { stderrTail: '', outputBytes: 0, finishedMs: nowMs };
    if (known.stop) return [{ kind: 'abandon', containerId, ending }];
    let placed: Placed;
    try {
      placed = this.placer.place(grant, known.applicationId, needs, start.spec);
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
      const refusal = { launchFailure: error.reason, exitStatus: ExitStatus.DISKS_FAILED };
      return [{ kind: 'abandon', containerId, ending: { ...ending, ...refusal } }];
    }
    const record = { ...known, roots: placed.roots, status: Object.assign({ ...known.status }, placed.status) };
    const lastWords = grant.isAppMaster ? undefined : this.condition.lastWordsOfTasks;
    this.running.set(containerId, record);
    this.notes.watch(record, nowMs);
    return [
      { kind: 'save', record },
      { kind: 'report', status: record.status },
      { kind: 'launch', launch: { containerId, start, gpus, lastWords, ...placed.directories } },
    ];
  }

  /** Without `canReport`, a change is kept for later, so that an outage queues up no stale notes. */
  noted(containerId: string, note: Uint8Array | undefined, canReport: boolean, nowMs: number): Effect[] {
    const record = this.running.get(containerId);
    const limitMs = record?.notes?.silenceLimitMs ?? 0;
    if (!record) return [];
    const silentMs = this.notes.look(containerId, note, nowMs);
    if (limitMs > 0 && silentMs > limitMs) return this.stop(containerId, timedOut(record.status.tag, limitMs));
    return canReport && this.notes.takeNews(containerId) ? [{ kind: 'report', status: this.statusOf(record) }] : [];
  }

  recordDisks(readings: ReadonlyMap<string, Reading>, nowMs: number): Effect[] {
    const { disks } = this.condition;
    const hadFailed = disks.failedPaths;
    const effects = this.condition.recordDisks(readings);
    for (const lostRoot of disks.noticeReplaced(readings)) {
      for (const known of this.running.values()) {
        if (!known.roots?.includes(lostRoot)) continue;
        const record = { ...known, lostRoot };
        this.running.set(record.id, record);
        effects.push({ kind: 'save', record });
      }
    }
    for (const { path, problem } of this.condition.directories) {
      if (!problem || !isFull(problem)) continue;
      for (const known of this.running.values())
        if (known.notes && known.roots?.includes(path)) this.running.set(known.id, { ...known, fullness: problem });
    }
    if (hadFailed.every((path) => disks.failedPaths.includes(path))) return effects;
    return [...effects, ...this.applications.finishedIds().flatMap((id) => this.tidy(id, nowMs))];
  }

  /** Whether a disk could be to blame for this ending, so that a check must come first. */
  isSuspect(containerId: string, { exitCode }: Ending): boolean {
    const record = this.running.get(containerId);
    return exitCode !== 0 && record?.roots !== undefined && !record.stop;
  }

  ended(containerId: string, ending: Ending, nowMs: number): Effect[] {
    const record = this.running.get(containerId);
    if (!record) return [];
    this.running.delete(containerId);
    const { outputBytes, note } = ending;
    // A file's time comes from a coarser clock than ours.
    const finishedMs = Math.max(ending.finishedMs, record.status.startedMs);
    const problems: Reason[] = [];
    for (const { path, problem } of this.condition.directories)
      if (problem && record.roots?.includes(path)) problems.push(problem);
    if (record.fullness && problems.length === 0) problems.push(record.fullness);
    if (record.lostRoot) problems.unshift(explain({ code: 'DISK_REPLACED', path: record.lostRoot }));
    const { exitStatus, diagnostics } = outcomeOf(ending, record, problems);
    const effects = this.conclude(record, { exitStatus, diagnostics, outputBytes, finishedMs, ...(note && { note }) });
    const directories = this.retention.localMs === 0 ? ownDirectories(record, this.description) : [];
    if (directories.length > 0) effects.push({ kind: 'remove', directories });
    return [...effects, ...this.tidy(record.applicationId, nowMs)];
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

  finishApplication(applicationId: string, nowMs: number): Effect[] {
    return [
      ...(this.applications.isFinished(applicationId) ? [] : this.applications.finish(applicationId, nowMs)),
      ...this.runningOf(applicationId).flatMap(({ id }) => this.stop(id, STOPPED_WITH_APPLICATION)),
      ...this.tidy(applicationId, nowMs),
    ];
  }

  tidy(applicationId: string, nowMs: number): Effect[] {
    if (!this.applications.isFinished(applicationId) || this.runningOf(applicationId).length > 0) return [];
    return this.applications.tidy(applicationId, nowMs, this.condition.disks.failedPaths.length > 0);
  }

  injectFault(fault: Fault): Effect[] {
    const effects = this.condition.inject(fault);
    const lastWords = this.condition.lastWordsOfTasks;
    if (effects.length === 0 || fault.kind !== 'TASKS_FAIL' || !lastWords) return effects;
    for (const { id, status, stop } of this.running.values()) {
      if (stop || status.grant?.isAppMaster || this.preparing.has(id)) continue;
      effects.push({ kind: 'sabotage', containerId: id, logDirectory: status.logDirectory, lastWords });
    }
    return effects;
  }

  /** Stops every container, and starts no more. */
  drain(): Effect[] {
    this.draining = true;
    return [...this.running.keys()].flatMap((id) => this.stop(id, STOPPED_WITH_NODE));
  }

  private statusOf({ id, status }: ContainerRecord): ContainerStatus {
    const note = this.notes.latest(id);
    return note ? { ...status, note } : status;
  }

  private logDirectoriesOf(applicationId: string, containerId: string): string[] {
    return this.description.logDirectories.map(({ path }) => `${path}/${applicationId}/${containerId}`);
  }

  private bar(containerId: string, nowMs: number): Effect[] {
    return this.spent.add({ kind: 'spent', id: containerId, ran: false, untilMs: nowMs + EARLY_STOP_KEPT_MS }, nowMs);
  }

  private hasRun(id: string): boolean {
    return this.running.has(id) || this.complete.has(id) || this.spent.get(id)?.ran === true;
  }

  private runningOf(applicationId: string): ContainerRecord[] {
    const records: ContainerRecord[] = [];
    for (const record of this.running.values()) if (record.applicationId === applicationId) records.push(record);
    return records;
  }

  private accept(start: ContainerStart, grant: Grant, nowMs: number): Effect[] {
    const record = newRecord(start, grant);
    const { applicationId } = record;
    const node = this.description.name;
    if (!isUserName(grant.user)) throw new HeddleError({ code: 'GRANT_USER_INVALID', user: grant.user });
    if (this.applications.isFinished(applicationId)) throw new HeddleError({ code: 'APPLICATION_OVER', applicationId });
    if (this.draining) throw new HeddleError({ code: 'NODE_STOPPING', node });
    if (this.running.size + this.complete.size >= MOST_CONTAINERS) {
      throw new HeddleError({ code: 'NODE_BACKLOG', node, containers: MOST_CONTAINERS });
    }
    const needs = storageNeedsIn({ ...start.spec?.environment, ...start.spec?.literalEnvironment });
    const gpus = this.freeGpus(namedAmount(grant.resource ?? NOTHING, GPU));
    record.gpus = gpus ?? [];
    record.status.state = ContainerState.RUNNING;
    record.status.startedMs = nowMs;
    this.running.set(record.id, record);
    this.preparing.set(record.id, { start, grant, needs, gpus });
    return [
      ...this.applications.hold(applicationId, grant.user),
      { kind: 'save', record },
      { kind: 'prepare', containerId: record.id },
    ];
  }

  private freeGpus(wanted: number): number[] | undefined {
    const total = namedAmount(this.description.resource ?? NOTHING, GPU);
    if (wanted === 0) return total > 0 ? [] : undefined;
    const taken = new Set([...this.running.values()].flatMap(({ gpus }) => gpus));
    const free: number[] = [];
    for (let index = 0; index < total && free.length < wanted; index++) if (!taken.has(index)) free.push(index);
    if (free.length === wanted) return free;
    throw new HeddleError({ code: 'GPUS_BUSY', node: this.description.name, wanted, free: free.length });
  }

  private conclude(known: ContainerRecord, result: Outcome & Partial<ContainerStatus>): Effect[] {
    const record = { ...known, status: Object.assign({ ...known.status, state: ContainerState.COMPLETE }, result) };
    this.complete.set(record.id, record);
    this.endings.add(record.status.exitStatus);
    return [
      { kind: 'save', record },
      { kind: 'report', status: record.status },
    ];
  }
}
