import type { Cancel, Clock } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import { isInside } from './core/directories.ts';
import type { Effect, Ending, Launch } from './core/effects.ts';
import type { Reading } from './core/fullness.ts';
import type { NodeCore } from './core/node.ts';
import { NOTE_POLL_MS } from './core/notes.ts';
import { DiskChecks, type DiskProbe } from './health/disk-checks.ts';
import type { ManagerLink } from './manager-link.ts';
import type { ContainerHost, RecordStore } from './ports.ts';

export interface ExecutorOptions {
  /** Without one, only a fault takes a directory out of service. */
  probe?: DiskProbe | undefined;
  clock: Clock;
  host: ContainerHost;
  store: RecordStore;
  log: Log;
}

/** Carries out the core's effects, and tells it what comes of them: endings, notes and readings of the disks. */
export class Executor {
  private readonly reminders = new Map<string, Cancel>();
  private readonly endListeners = new Set<(containerId: string) => void>();
  private readonly diskChecks: DiskChecks | undefined;
  private cancelNotePoll: Cancel | undefined;
  private closed = false;

  constructor(
    private readonly core: NodeCore,
    private readonly link: ManagerLink,
    private readonly options: ExecutorOptions,
  ) {
    const { probe, clock } = options;
    this.diskChecks = probe && new DiskChecks(probe, core.condition.disks.paths, (read) => this.recordDisks(read));
    this.apply(core.resume(clock.now()));
    this.pollNotes();
  }

  checkDisks(done: () => void = () => {}): void {
    if (this.diskChecks) this.diskChecks.request(() => this.closed || done());
    else done();
  }

  /** Whatever touches such a path hangs too. */
  isOnHungDisk(path: string): boolean {
    return this.core.condition.directories.some(
      (root) => root.problem?.code === 'DISK_HUNG' && isInside(path, root.path),
    );
  }

  onContainerEnd(listener: (containerId: string) => void): Cancel {
    this.endListeners.add(listener);
    return () => this.endListeners.delete(listener);
  }

  close(): void {
    this.closed = true;
    this.cancelNotePoll?.();
    for (const cancel of this.reminders.values()) cancel();
  }

  apply(effects: readonly Effect[]): void {
    const { host, store } = this.options;
    for (const effect of effects) {
      switch (effect.kind) {
        case 'save':
          store.set(effect.record.id, effect.record);
          break;
        case 'erase':
          store.delete(effect.id);
          this.cancelReminder(effect.id);
          break;
        case 'report':
          this.link.send({ $case: 'status', value: effect.status });
          break;
        case 'describe':
          this.link.send({ $case: 'describe', value: effect.description });
          break;
        case 'neverStarted':
          this.link.send({ $case: 'neverStarted', value: effect.containerId });
          break;
        case 'prepare':
          this.prepare(effect.containerId);
          break;
        case 'abandon':
          this.conclude(effect.containerId, effect.ending);
          break;
        case 'launch':
          this.launch(effect.launch);
          break;
        case 'adopt':
          host.adopt(effect.containerId, effect.logDirectory, this.onEnded.bind(this, effect.containerId));
          break;
        case 'kill':
          host.kill(effect.containerId);
          break;
        case 'sabotage':
          host.sabotage(effect.containerId, effect.logDirectory, effect.lastWords);
          break;
        case 'remove':
          host.remove(effect.directories.filter((path) => !this.isOnHungDisk(path)));
          break;
        case 'remind':
          this.remind(effect.applicationId, effect.atMs);
          break;
      }
    }
  }

  private prepare(containerId: string): void {
    const { clock } = this.options;
    const launch = () => this.closed || this.apply(this.core.launch(containerId, clock.now()));
    if (this.diskChecks) this.diskChecks.beforeLaunch(clock.now(), launch);
    else launch();
  }

  private launch(launch: Launch): void {
    const { containerId, applicationDirectories, logDirectories } = launch;
    this.options.host.launch(launch, (ending) => {
      const isDiskError = ending.exitStatus === ExitStatus.DISKS_FAILED;
      if (isDiskError) this.diskChecks?.suspect([...applicationDirectories, ...logDirectories]);
      this.onEnded(containerId, ending);
    });
    if (launch.start.spec?.takesNotes) this.pollNotes();
  }

  /** The timer runs only while some container takes notes. */
  private pollNotes(): void {
    const { host, clock } = this.options;
    if (this.cancelNotePoll || this.closed || this.core.notes.containerIds.length === 0) return;
    this.cancelNotePoll = clock.after(NOTE_POLL_MS, () => {
      this.cancelNotePoll = undefined;
      for (const id of this.core.notes.containerIds) {
        if (host.isFetchingFiles?.(id)) continue;
        this.apply(this.core.noted(id, host.readNote?.(id), this.link.connected, clock.now()));
      }
      this.pollNotes();
    });
  }

  private onEnded(containerId: string, given: Ending): void {
    if (this.closed) return;
    const { notes } = this.core;
    const note =
      notes.has(containerId) && (given.note ?? this.options.host.readNote?.(containerId) ?? notes.latest(containerId));
    const ending = note ? { ...given, note } : given;
    // Now, so that it cannot time out while the disks are checked.
    notes.forget(containerId);
    if (this.core.isSuspect(containerId, ending)) this.checkDisks(() => this.conclude(containerId, ending));
    else this.conclude(containerId, ending);
  }

  private conclude(containerId: string, ending: Ending): void {
    this.apply(this.core.ended(containerId, ending, this.options.clock.now()));
    if (this.endListeners.size === 0) return;
    for (const listener of [...this.endListeners]) listener(containerId);
  }

  private recordDisks(readings: ReadonlyMap<string, Reading>): void {
    if (this.closed) return;
    const { condition } = this.core;
    const { log } = this.options;
    const before = condition.directories;
    this.apply(this.core.recordDisks(readings, this.options.clock.now()));
    for (const [index, { path, problem }] of condition.directories.entries()) {
      if (problem?.code === before[index]?.problem?.code) continue;
      if (problem) log.warn({ path, reason: problem.message }, 'a directory is out of service');
      else log.info({ path }, 'a directory is in service again');
    }
  }

  private remind(applicationId: string, atMs: number): void {
    const { clock } = this.options;
    this.cancelReminder(applicationId);
    const cancel = clock.after(atMs - clock.now(), () => this.apply(this.core.tidy(applicationId, clock.now())));
    this.reminders.set(applicationId, cancel);
  }

  private cancelReminder(applicationId: string): void {
    this.reminders.get(applicationId)?.();
    this.reminders.delete(applicationId);
  }
}
