// Joins the core to its ports. It holds no promises, so that the simulator can run it on a virtual clock.

import { Keyring } from '../../lib/auth/keyring.ts';
import type { Principal } from '../../lib/auth/tokens.ts';
import type { Cancel, Clock } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import type {
  ContainerRefusals,
  ContainerSignal,
  ContainerStatus,
  FaultList,
  FaultRequest,
  FromNode,
  MetricList,
  NodeDescription,
  NodeInventory,
  NodeKeys,
  NodeRegistered,
  NodeUtilization,
  Reason,
  StartContainersRequest,
  StopContainersRequest,
  ToNode,
} from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { StreamClient } from '../../lib/stream/client.ts';
import type { Dial } from '../../lib/stream/wire.ts';
import type { Retention } from './core/applications.ts';
import { isInside } from './core/directories.ts';
import type { Effect, Ending, Launch } from './core/effects.ts';
import type { DiskPolicy, Reading } from './core/fullness.ts';
import type { Registration } from './core/grants.ts';
import { type Monitored, NodeCore } from './core/node.ts';
import { NOTE_POLL_MS } from './core/notes.ts';
import type { Outcome } from './core/outcome.ts';
import { EXIT_CODE_OF, SIGNALS } from './core/signals.ts';
import { DiskChecks, type DiskProbe } from './health/disk-checks.ts';
import type { ContainerHost, RecordStore } from './ports.ts';

const FAREWELL_WAIT_MS = 2000;
/** Time for the answer to leave. */
const CRASH_DELAY_MS = 50;

/** Carries nothing, and never says so. */
export const DEAD_WIRE = { write: () => false, close() {} };

export interface NodeRuntimeOptions {
  description: NodeDescription;
  retention: Retention;
  diskPolicy: DiskPolicy;
  /** Without one, only a fault takes a directory out of service. */
  probe?: DiskProbe | undefined;
  clock: Clock;
  dial: Dial<FromNode, ToNode>;
  host: ContainerHost;
  store: RecordStore;
  log: Log;
  /** Set on a node that allows faults. `crash` ends the daemon with no clean-up. */
  faults?: { crash(): void };
  onRegistered?: () => void;
  /** Gives the token to call the ResourceManager with from now on. */
  onToken?: (token: string) => void;
  /** The ResourceManager will never have this node. */
  onRefused?: (reason: Reason) => void;
}

export class NodeRuntime {
  private readonly core: NodeCore;
  private readonly stream: StreamClient<FromNode, ToNode>;
  private readonly reminders = new Map<string, Cancel>();
  private readonly endListeners = new Set<(containerId: string) => void>();
  private readonly diskChecks: DiskChecks | undefined;
  private registration: Registration | undefined;
  private sessionEpoch = 0;
  private sessionRegistered = false;
  private outage: Reason | undefined;
  private onFarewell: (() => void) | undefined;
  private cancelWait: Cancel = () => {};
  private cancelNotePoll: Cancel | undefined;
  private closed = false;

  constructor(private readonly options: NodeRuntimeOptions) {
    const { description, retention, diskPolicy, clock, dial, store, probe } = options;
    this.core = new NodeCore(description, retention, diskPolicy, [...store.values()]);
    const { paths } = this.core.condition.disks;
    this.diskChecks = probe && new DiskChecks(probe, paths, (readings) => this.recordDisks(readings));
    const dialUnlessCut: typeof dial = (listener) => (this.isCutOff ? DEAD_WIRE : dial(listener));
    this.stream = new StreamClient(description.name, dialUnlessCut, clock, {
      sessionStarted: (epoch) => this.onSession(epoch),
      received: (order) => this.onOrder(order),
      interrupted: (reason) => this.onInterrupted(reason),
      refused: (reason) => {
        this.onFarewell?.();
        options.onRefused?.(reason);
      },
    });
    this.apply(this.core.resume(clock.now()));
    this.pollNotes();
  }

  connect(): void {
    if (!this.closed) this.stream.connect();
  }

  /** Why the node is not in the cluster, if it is not. */
  get problem(): Reason | undefined {
    if (this.isCutOff) return explain({ code: 'DISCONNECTED_BY_FAULT', node: this.options.description.name });
    if (this.stream.connected && this.sessionRegistered) return undefined;
    return this.outage ?? explain({ code: 'NODE_NOT_REGISTERED', node: this.options.description.name });
  }

  authenticate(token: string | undefined): Principal {
    if (!token) throw new HeddleError({ code: 'NO_TOKEN' });
    const caller = this.requireRegistration().keys.verify(token, this.options.clock.now());
    this.core.applications.requireLive(caller);
    return caller;
  }

  /** Throws until the node is registered. */
  get keys(): Keyring {
    return this.requireRegistration().keys;
  }

  startContainers({ containers }: StartContainersRequest, caller: Principal): ContainerRefusals {
    const registration = this.requireRegistration();
    return this.applyEach(
      containers,
      ({ grant }) => grant?.containerId ?? '',
      (start) => this.core.startForMaster(start, caller, registration, this.options.clock.now()),
    );
  }

  stopContainers({ containerIds }: StopContainersRequest, caller: Principal): ContainerRefusals {
    return this.applyEach(
      containerIds,
      (id) => id,
      (id) => this.core.stopForMaster(id, caller),
    );
  }

  containerStatus(containerId: string, caller: Principal): ContainerStatus {
    return this.core.statusForMaster(containerId, caller);
  }

  changeFaults({ change }: FaultRequest): FaultList {
    const { description, faults, clock, log } = this.options;
    if (!faults) throw new HeddleError({ code: 'FAULTS_DISABLED', node: description.name });
    const wasCutOff = this.isCutOff;
    if (change?.$case === 'inject') {
      const effects = this.core.injectFault(change.value);
      log.warn({ fault: change.value.kind }, 'a fault was injected');
      this.apply(effects);
      if (change.value.kind === 'CRASH') clock.soon(() => clock.after(CRASH_DELAY_MS, faults.crash));
    } else if (change) {
      log.info({}, 'the faults were cleared');
      this.apply(this.core.condition.clearFaults());
    }
    if (this.isCutOff !== wasCutOff) {
      // Closing sends what is queued, so the ResourceManager learns of the fault first.
      this.stream.close();
      this.stream.connect();
    }
    return { faults: this.core.condition.description.faults };
  }

  /** What one checker has found wrong; empty if nothing. The node is healthy while every checker's report is. */
  reportHealth(checker: string, report: string): void {
    const effects = this.core.condition.report(checker, report);
    if (effects.length === 0) return;
    if (report) this.options.log.warn({ checker, report }, 'a health check failed');
    else this.options.log.info({ checker }, 'a health check passes again');
    this.apply(effects);
  }

  get description(): NodeDescription {
    return this.core.condition.description;
  }

  get holdings(): Pick<NodeInventory, 'applications' | 'containers'> {
    return { applications: this.core.applications.held(), containers: this.core.held() };
  }

  ownerOf(applicationId: string): string | undefined {
    return this.core.applications.ownerOf(applicationId);
  }

  checkDisks(done: () => void = () => {}): void {
    if (this.diskChecks) this.diskChecks.request(() => this.closed || done());
    else done();
  }

  metrics(): MetricList {
    return { metrics: this.core.metrics(!this.problem) };
  }

  monitored(): Monitored[] {
    return this.core.monitored();
  }

  /** None is kept for later: the next is as good. */
  reportUtilization(value: NodeUtilization): void {
    if (this.stream.connected && this.sessionRegistered) this.stream.send({ $case: 'utilization', value });
  }

  excessLogsOf(containerId: string): string[] {
    return this.core.excessLogsOf(containerId).filter((path) => !this.isOnHungDisk(path));
  }

  stopOverLimit(containerId: string, outcome: Outcome): void {
    this.options.log.warn({ containerId, reason: outcome.diagnostics }, 'a container passed a limit');
    this.apply(this.core.stop(containerId, outcome));
  }

  /** Whatever touches such a path hangs too. */
  isOnHungDisk(path: string): boolean {
    return this.core.condition.directories.some(
      (root) => root.problem?.code === 'DISK_HUNG' && isInside(path, root.path),
    );
  }

  isRunning(containerId: string): boolean {
    return this.core.isRunning(containerId);
  }

  onContainerEnd(listener: (containerId: string) => void): Cancel {
    this.endListeners.add(listener);
    return () => this.endListeners.delete(listener);
  }

  /** Ends every container, waiting at most `patienceMs` for them, takes leave of the ResourceManager and closes. */
  shutdown(patienceMs: number, done: () => void): void {
    this.apply(this.core.drain());
    if (this.core.idle) {
      this.takeLeave(done);
      return;
    }
    const proceed = () => {
      stopListening();
      this.cancelWait();
      this.takeLeave(done);
    };
    const stopListening = this.onContainerEnd(() => this.core.idle && proceed());
    this.cancelWait = this.options.clock.after(patienceMs, proceed);
  }

  /** Leaves containers as they are. */
  close(): void {
    this.closed = true;
    this.cancelWait();
    this.cancelNotePoll?.();
    for (const cancel of this.reminders.values()) cancel();
    this.stream.close();
  }

  private get isCutOff(): boolean {
    return this.core.condition.has('DISCONNECT');
  }

  private takeLeave(done: () => void): void {
    const finish = () => {
      this.onFarewell = undefined;
      this.close();
      done();
    };
    if (!this.stream.connected) {
      finish();
      return;
    }
    this.onFarewell = finish;
    this.cancelWait = this.options.clock.after(FAREWELL_WAIT_MS, finish);
    this.stream.send({ $case: 'shutdown', value: {} });
  }

  private requireRegistration(): Registration {
    if (this.registration && !this.closed) return this.registration;
    const node = this.options.description.name;
    throw new HeddleError(this.closed ? { code: 'NODE_STOPPING', node } : { code: 'NODE_NOT_REGISTERED', node });
  }

  private onSession(epoch: number): void {
    this.sessionEpoch = epoch;
    this.sessionRegistered = false;
    this.registration &&= { ...this.registration, epoch };
    for (const message of this.core.fullState()) this.stream.send(message);
  }

  private onRegistered({ key, keys, warnings }: NodeRegistered): void {
    const { description, log } = this.options;
    const keyring = new Keyring(keys.length > 0 ? keys : [{ id: 0, key }]);
    this.registration = { node: description.name, keys: keyring, epoch: this.sessionEpoch };
    this.sessionRegistered = true;
    log.info({ node: description.name, epoch: this.sessionEpoch }, 'registered with the ResourceManager');
    for (const { code, message } of warnings) log.warn({ code, reason: message }, 'registered with a warning');
    this.options.onRegistered?.();
  }

  private onKeys({ keys, token }: NodeKeys): void {
    const keyring = new Keyring(keys);
    this.registration &&= { ...this.registration, keys: keyring };
    if (token) this.options.onToken?.(token);
    this.stream.send({ $case: 'holdsKey', value: keyring.newest.id });
  }

  private onInterrupted(reason: Reason): void {
    if (this.onFarewell) {
      this.onFarewell();
      return;
    }
    if (this.outage?.code !== reason.code) {
      this.options.log.warn({ code: reason.code, reason: reason.message }, 'waiting for the ResourceManager');
    }
    this.outage = reason;
  }

  private onOrder(order: ToNode): void {
    const nowMs = this.options.clock.now();
    this.outage = undefined;
    if (order.$case === 'registered') this.onRegistered(order.value);
    else if (order.$case === 'start') this.apply(this.core.startForResourceManager(order.value, nowMs));
    else if (order.$case === 'stop') this.apply(this.core.stopForResourceManager(order.value, nowMs));
    else if (order.$case === 'forget') this.apply(this.core.forget(order.value, nowMs));
    else if (order.$case === 'finishApplication') this.apply(this.core.finishApplication(order.value, nowMs));
    else if (order.$case === 'revoke') this.apply(this.core.revoke(order.value, nowMs));
    else if (order.$case === 'signal') this.signal(order.value);
    else if (order.$case === 'keys') this.onKeys(order.value);
    else if (order.$case === 'finishAttempt') this.core.applications.finishAttempt(order.value);
    else this.onFarewell?.();
  }

  private signal({ containerId, command }: ContainerSignal): void {
    const signal = SIGNALS[command];
    const isDelivered = this.options.host.signal(containerId, signal);
    this.options.log.info({ containerId, signal, isDelivered }, 'signalled a container');
    if (isDelivered || command === 'OUTPUT_THREAD_DUMP') return;
    const diagnostics = explain({ code: 'SIGNALLED_BEFORE_START', signal }).message;
    this.apply(this.core.stop(containerId, { exitStatus: EXIT_CODE_OF[signal], diagnostics }));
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
        this.apply(this.core.noted(id, host.readNote?.(id), this.stream.connected, clock.now()));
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

  /** One container's refusal does not hold up the others. */
  private applyEach<Item>(
    items: Item[],
    idOf: (item: Item) => string,
    decide: (item: Item) => Effect[],
  ): ContainerRefusals {
    const refusals: [string, Reason][] = [];
    for (const item of items) {
      try {
        this.apply(decide(item));
      } catch (error) {
        if (!(error instanceof HeddleError)) throw error;
        refusals.push([idOf(item), error.reason]);
      }
    }
    return { refusals: Object.fromEntries(refusals) };
  }

  private apply(effects: readonly Effect[]): void {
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
          this.stream.send({ $case: 'status', value: effect.status });
          break;
        case 'describe':
          this.stream.send({ $case: 'describe', value: effect.description });
          break;
        case 'neverStarted':
          this.stream.send({ $case: 'neverStarted', value: effect.containerId });
          break;
        case 'prepare':
          this.checkDisks(() => this.apply(this.core.launch(effect.containerId, this.options.clock.now())));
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
