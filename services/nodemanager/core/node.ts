import type { Principal } from '../../../lib/auth/tokens.ts';
import { isUserName } from '../../../lib/ids.ts';
import { Endings } from '../../../lib/metrics/endings.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import {
  type ContainerStart,
  ContainerState,
  ContainerStatus,
  type ContainerStop,
  type Fault,
  type FromNode,
  Grant,
  type Metric,
  type NodeDescription,
} from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { type StorageNeeds, storageNeedsIn } from '../../../lib/storage/storage.ts';
import { Applications, type Retention } from './applications.ts';
import { Condition } from './condition.ts';
import { Containers } from './containers.ts';
import { ownDirectories } from './directories.ts';
import { markTrouble, troubleOf } from './disk-trouble.ts';
import { type Effect, type Ending, emptyEnding } from './effects.ts';
import type { DiskPolicy, Reading } from './fullness.ts';
import { gpusFor } from './gpus.ts';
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
import { type ContainerRecord, type NodeRecord, newRecord } from './records.ts';

// Only reached if the ResourceManager is away for long, since it answers each ending with `forget`.
const MOST_CONTAINERS = 100_000;

/** An accepted start that waits for a check of the disks. */
interface Preparation {
  start: ContainerStart;
  grant: Grant;
  needs: StorageNeeds;
  gpus: number[] | undefined;
}

/** One node's containers, in the order of their lives. A refusal is a HeddleError, and changes nothing. */
export class NodeCore {
  readonly condition: Condition;
  readonly containers: Containers;
  readonly notes = new Notes();
  readonly applications: Applications;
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
    this.containers = new Containers(description, saved);
    this.condition = new Condition(description, diskPolicy);
    const applications = saved.filter((each) => each.kind === 'application');
    this.applications = new Applications(description, retention, applications);
    this.placer = new Placer(this.condition);
  }

  /** Takes up what the last NodeManager left unfinished. */
  resume(nowMs: number): Effect[] {
    const effects = this.applications.finishedIds().flatMap((id) => this.finishApplication(id, nowMs));
    for (const record of this.containers.running.values()) {
      const { id, status, stop } = record;
      this.notes.watch(record, nowMs);
      effects.push({ kind: 'adopt', containerId: id, logDirectory: status.logDirectory });
      if (stop) effects.push({ kind: 'kill', containerId: id });
    }
    return effects;
  }

  fullState(): FromNode[] {
    const containers = this.containers.all();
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
    if (this.containers.hasRun(containerId)) return [];
    if (this.containers.spent.get(containerId)) throw new HeddleError({ code: 'GRANT_TAKEN_BACK', containerId });
    requireCurrent(grant, registration, nowMs);
    return this.accept(start, grant, nowMs);
  }

  /** An order needs no signature and has no answer, so a refusal is reported as the container's ending. */
  startForResourceManager(start: ContainerStart, nowMs: number): Effect[] {
    const { grant } = start;
    if (!grant || this.containers.hasRun(grant.containerId) || this.containers.spent.get(grant.containerId)) return [];
    const record = newRecord(start, grant);
    try {
      return this.accept(start, grant, nowMs);
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
      const exitStatus = error.reason.retryable ? ExitStatus.ABORTED : ExitStatus.LAUNCH_FAILED;
      return this.conclude(record, { exitStatus, diagnostics: error.message, finishedMs: nowMs });
    }
  }

  private accept(start: ContainerStart, grant: Grant, nowMs: number): Effect[] {
    const record = newRecord(start, grant);
    const { applicationId } = record;
    const node = this.description.name;
    if (!isUserName(grant.user)) throw new HeddleError({ code: 'GRANT_USER_INVALID', user: grant.user });
    if (this.applications.isFinished(applicationId)) throw new HeddleError({ code: 'APPLICATION_OVER', applicationId });
    if (this.draining) throw new HeddleError({ code: 'NODE_STOPPING', node });
    if (this.containers.running.size + this.containers.complete.size >= MOST_CONTAINERS) {
      throw new HeddleError({ code: 'NODE_BACKLOG', node, containers: MOST_CONTAINERS });
    }
    const needs = storageNeedsIn({ ...start.spec?.environment, ...start.spec?.literalEnvironment });
    const gpus = gpusFor(grant, this.description, this.containers.running.values());
    record.gpus = gpus ?? [];
    record.status.state = ContainerState.RUNNING;
    record.status.startedMs = nowMs;
    this.containers.running.set(record.id, record);
    this.preparing.set(record.id, { start, grant, needs, gpus });
    return [
      ...this.applications.hold(applicationId, grant.user),
      { kind: 'save', record },
      { kind: 'prepare', containerId: record.id },
    ];
  }

  /** Follows the check that `prepare` asked for, so the ResourceManager hears of a bad disk before any refusal. */
  launch(containerId: string, nowMs: number): Effect[] {
    const [known, preparation] = [this.containers.running.get(containerId), this.preparing.get(containerId)];
    if (!known || !preparation) return [];
    this.preparing.delete(containerId);
    const { start, grant, needs, gpus } = preparation;
    const ending = emptyEnding(nowMs);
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
    this.containers.running.set(containerId, record);
    this.notes.watch(record, nowMs);
    return [
      { kind: 'save', record },
      { kind: 'report', status: record.status },
      { kind: 'launch', launch: { containerId, start, gpus, lastWords, ...placed.directories } },
    ];
  }

  /** Without `canReport`, a change is kept for later, so that an outage queues up no stale notes. */
  noted(containerId: string, note: Uint8Array | undefined, canReport: boolean, nowMs: number): Effect[] {
    const record = this.containers.running.get(containerId);
    const limitMs = record?.notes?.silenceLimitMs ?? 0;
    if (!record) return [];
    const silentMs = this.notes.look(containerId, note, nowMs);
    if (limitMs > 0 && silentMs > limitMs) return this.stop(containerId, timedOut(record.status.tag, limitMs));
    return canReport && this.notes.takeNews(containerId) ? [{ kind: 'report', status: this.statusOf(record) }] : [];
  }

  stopForMaster(containerId: string, caller: Principal): Effect[] {
    requireOwnContainer(
      caller,
      containerId,
      this.containers.running.get(containerId)?.status.grant?.isAppMaster ?? false,
    );
    if (!this.containers.hasRun(containerId) && !this.containers.spent.get(containerId)) {
      throw new HeddleError({ code: 'CONTAINER_NOT_ON_NODE', containerId, node: this.description.name });
    }
    return this.stop(containerId, STOPPED_BY_MASTER);
  }

  stopForResourceManager({ containerId, ...outcome }: ContainerStop, nowMs: number): Effect[] {
    return this.containers.hasRun(containerId)
      ? this.stop(containerId, outcome)
      : this.containers.bar(containerId, nowMs);
  }

  stop(containerId: string, outcome: Outcome): Effect[] {
    const known = this.containers.running.get(containerId);
    if (!known || known.stop) return [];
    const record = { ...known, stop: { containerId, ...outcome } };
    this.containers.running.set(containerId, record);
    return [
      { kind: 'save', record },
      { kind: 'kill', containerId },
    ];
  }

  revoke(containerId: string, nowMs: number): Effect[] {
    return this.containers.hasRun(containerId)
      ? []
      : [...this.containers.bar(containerId, nowMs), { kind: 'neverStarted', containerId }];
  }

  /** Whether a disk could be to blame for this ending, so that a check must come first. */
  isSuspect(containerId: string, { exitCode }: Ending): boolean {
    const record = this.containers.running.get(containerId);
    return exitCode !== 0 && record?.roots !== undefined && !record.stop;
  }

  ended(containerId: string, ending: Ending, nowMs: number): Effect[] {
    const record = this.containers.running.get(containerId);
    if (!record) return [];
    this.containers.running.delete(containerId);
    const { outputBytes, note } = ending;
    // A file's time comes from a coarser clock than ours.
    const finishedMs = Math.max(ending.finishedMs, record.status.startedMs);
    const { exitStatus, diagnostics } = outcomeOf(ending, record, troubleOf(record, this.condition.directories));
    const effects = this.conclude(record, { exitStatus, diagnostics, outputBytes, finishedMs, ...(note && { note }) });
    const directories = this.retention.localMs === 0 ? ownDirectories(record, this.description) : [];
    if (directories.length > 0) effects.push({ kind: 'remove', directories });
    return [...effects, ...this.tidy(record.applicationId, nowMs)];
  }

  private conclude(known: ContainerRecord, result: Outcome & Partial<ContainerStatus>): Effect[] {
    const record = { ...known, status: Object.assign({ ...known.status, state: ContainerState.COMPLETE }, result) };
    this.containers.complete.set(record.id, record);
    this.endings.add(record.status);
    return [
      { kind: 'save', record },
      { kind: 'report', status: record.status },
    ];
  }

  finishApplication(applicationId: string, nowMs: number): Effect[] {
    return [
      ...(this.applications.isFinished(applicationId) ? [] : this.applications.finish(applicationId, nowMs)),
      ...this.containers.runningOf(applicationId).flatMap(({ id }) => this.stop(id, STOPPED_WITH_APPLICATION)),
      ...this.tidy(applicationId, nowMs),
    ];
  }

  tidy(applicationId: string, nowMs: number): Effect[] {
    if (!this.applications.isFinished(applicationId) || this.containers.runningOf(applicationId).length > 0) return [];
    return this.applications.tidy(applicationId, nowMs, this.condition.disks.failedPaths.length > 0);
  }

  /** Stops every container, and starts no more. */
  drain(): Effect[] {
    this.draining = true;
    return [...this.containers.running.keys()].flatMap((id) => this.stop(id, STOPPED_WITH_NODE));
  }

  recordDisks(readings: ReadonlyMap<string, Reading>, nowMs: number): Effect[] {
    const { disks } = this.condition;
    const hadFailed = disks.failedPaths;
    const effects = this.condition.recordDisks(readings);
    effects.push(...markTrouble(this.containers.running, disks.noticeReplaced(readings), this.condition.directories));
    if (hadFailed.every((path) => disks.failedPaths.includes(path))) return effects;
    return [...effects, ...this.applications.finishedIds().flatMap((id) => this.tidy(id, nowMs))];
  }

  injectFault(fault: Fault): Effect[] {
    const effects = this.condition.inject(fault);
    const lastWords = this.condition.lastWordsOfTasks;
    if (effects.length === 0 || fault.kind !== 'TASKS_FAIL' || !lastWords) return effects;
    for (const { id, status, stop } of this.containers.running.values()) {
      if (stop || status.grant?.isAppMaster || this.preparing.has(id)) continue;
      effects.push({ kind: 'sabotage', containerId: id, logDirectory: status.logDirectory, lastWords });
    }
    return effects;
  }

  statusForMaster(containerId: string, caller: Principal): ContainerStatus {
    requireOwnContainer(caller, containerId, false);
    const record = this.containers.running.get(containerId) ?? this.containers.complete.get(containerId);
    if (record) return this.statusOf(record);
    const exitStatus = this.containers.spent.get(containerId)?.exitStatus;
    if (exitStatus !== undefined)
      return ContainerStatus.create({ grant: { containerId }, state: ContainerState.COMPLETE, exitStatus });
    throw new HeddleError({ code: 'CONTAINER_NOT_ON_NODE', containerId, node: this.description.name });
  }

  private statusOf({ id, status }: ContainerRecord): ContainerStatus {
    const note = this.notes.latest(id);
    return note ? { ...status, note } : status;
  }

  metrics(isConnected: boolean): Metric[] {
    return metricsOf(this.condition.description, [...this.containers.running.values()], this.endings, isConnected);
  }
}
