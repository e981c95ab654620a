// Joins the core to its ports. It holds no promises, so that the simulator can run it on a virtual clock.

import type { Keyring } from '../../lib/auth/keyring.ts';
import type { Principal } from '../../lib/auth/tokens.ts';
import type { Cancel } from '../../lib/clock.ts';
import type {
  ContainerRefusals,
  ContainerSignal,
  ContainerStatus,
  FaultList,
  FaultRequest,
  MetricList,
  NodeDescription,
  NodeInventory,
  NodeUtilization,
  Reason,
  StartContainersRequest,
  StopContainersRequest,
} from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import type { Retention } from './core/applications.ts';
import type { Monitored } from './core/containers.ts';
import type { Effect } from './core/effects.ts';
import type { DiskPolicy } from './core/fullness.ts';
import type { Registration } from './core/grants.ts';
import { NodeCore } from './core/node.ts';
import type { Outcome } from './core/outcome.ts';
import { EXIT_CODE_OF, SIGNALS } from './core/signals.ts';
import { Executor, type ExecutorOptions } from './executor.ts';
import { type LinkOptions, ManagerLink, type Order } from './manager-link.ts';

/** Time for the answer to leave. */
const CRASH_DELAY_MS = 50;

/** Carries nothing, and never says so. */
export const DEAD_WIRE = { write: () => false, close() {} };

export interface NodeRuntimeOptions extends LinkOptions, ExecutorOptions {
  description: NodeDescription;
  retention: Retention;
  diskPolicy: DiskPolicy;
  /** Set on a node that allows faults. `crash` ends the daemon with no clean-up. */
  faults?: { crash(): void };
}

export class NodeRuntime {
  private readonly core: NodeCore;
  private readonly link: ManagerLink;
  private readonly executor: Executor;
  private cancelWait: Cancel = () => {};
  private closed = false;

  constructor(private readonly options: NodeRuntimeOptions) {
    const { description, retention, diskPolicy, store } = options;
    this.core = new NodeCore(description, retention, diskPolicy, [...store.values()]);
    const dial: LinkOptions['dial'] = (listener) => (this.isCutOff ? DEAD_WIRE : options.dial(listener));
    const node = { fullState: () => this.core.fullState(), obey: (order: Order) => this.obey(order) };
    this.link = new ManagerLink(description.name, node, { ...options, dial });
    this.executor = new Executor(this.core, this.link, options);
  }

  connect(): void {
    if (!this.closed) this.link.connect();
  }

  /** Why the node is not in the cluster, if it is not. */
  get problem(): Reason | undefined {
    if (this.isCutOff) return explain({ code: 'DISCONNECTED_BY_FAULT', node: this.options.description.name });
    return this.link.problem;
  }

  authenticate(token: string | undefined): Principal {
    if (!token) throw new HeddleError({ code: 'NO_TOKEN' });
    const caller = this.requireRegistration().keys.verify(token, this.options.clock.now());
    this.core.applications.requireLive(caller);
    return caller;
  }

  /** For a caller whose stream may have outlasted its token. */
  requireStillGood(caller: Principal): void {
    const { keyId = 0, expiresMs: expiredMs = Number.POSITIVE_INFINITY } = caller;
    this.keys.keyWith(keyId);
    if (expiredMs <= this.options.clock.now()) throw new HeddleError({ code: 'TOKEN_EXPIRED', expiredMs });
    this.core.applications.requireLive(caller);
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
    // The ResourceManager learns of the fault first.
    if (this.isCutOff !== wasCutOff) this.link.reconnect();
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
    return { applications: this.core.applications.held(), containers: this.core.containers.held() };
  }

  ownerOf(applicationId: string): string | undefined {
    return this.core.applications.ownerOf(applicationId);
  }

  checkDisks(done: () => void = () => {}): void {
    this.executor.checkDisks(done);
  }

  metrics(): MetricList {
    return { metrics: this.core.metrics(!this.problem) };
  }

  monitored(): Monitored[] {
    return this.core.containers.monitored();
  }

  /** None is kept for later: the next is as good. */
  reportUtilization(value: NodeUtilization): void {
    if (this.link.isRegistered) this.link.send({ $case: 'utilization', value });
  }

  excessLogsOf(containerId: string): string[] {
    return this.core.containers.excessLogsOf(containerId).filter((path) => !this.isOnHungDisk(path));
  }

  stopOverLimit(containerId: string, outcome: Outcome): void {
    this.options.log.warn({ containerId, reason: outcome.diagnostics }, 'a container passed a limit');
    this.apply(this.core.stop(containerId, outcome));
  }

  isOnHungDisk(path: string): boolean {
    return this.executor.isOnHungDisk(path);
  }

  onContainerEnd(listener: (containerId: string) => void): Cancel {
    return this.executor.onContainerEnd(listener);
  }

  isRunning(containerId: string): boolean {
    return this.core.containers.running.has(containerId);
  }

  /** Ends every container, waiting at most `patienceMs` for them, takes leave of the ResourceManager and closes. */
  shutdown(patienceMs: number, done: () => void): void {
    this.apply(this.core.drain());
    if (this.core.containers.idle) {
      this.takeLeave(done);
      return;
    }
    const proceed = () => {
      stopListening();
      this.cancelWait();
      this.takeLeave(done);
    };
    const stopListening = this.onContainerEnd(() => this.core.containers.idle && proceed());
    this.cancelWait = this.options.clock.after(patienceMs, proceed);
  }

  /** Leaves containers as they are. */
  close(): void {
    this.closed = true;
    this.cancelWait();
    this.executor.close();
    this.link.close();
  }

  private get isCutOff(): boolean {
    return this.core.condition.has('DISCONNECT');
  }

  private takeLeave(done: () => void): void {
    this.link.takeLeave(() => {
      this.close();
      done();
    });
  }

  private requireRegistration(): Registration {
    const { registration } = this.link;
    if (registration && !this.closed) return registration;
    const node = this.options.description.name;
    throw new HeddleError(this.closed ? { code: 'NODE_STOPPING', node } : { code: 'NODE_NOT_REGISTERED', node });
  }

  private obey(order: Order): void {
    const nowMs = this.options.clock.now();
    if (order.$case === 'start') this.apply(this.core.startForResourceManager(order.value, nowMs));
    else if (order.$case === 'stop') this.apply(this.core.stopForResourceManager(order.value, nowMs));
    else if (order.$case === 'forget') this.apply(this.core.containers.forget(order.value, nowMs));
    else if (order.$case === 'finishApplication') this.apply(this.core.finishApplication(order.value, nowMs));
    else if (order.$case === 'revoke') this.apply(this.core.revoke(order.value, nowMs));
    else if (order.$case === 'signal') this.signal(order.value);
    else this.core.applications.finishAttempt(order.value);
  }

  private signal({ containerId, command }: ContainerSignal): void {
    const signal = SIGNALS[command];
    const isDelivered = this.options.host.signal(containerId, signal);
    this.options.log.info({ containerId, signal, isDelivered }, 'signalled a container');
    if (isDelivered || command === 'OUTPUT_THREAD_DUMP') return;
    const diagnostics = explain({ code: 'SIGNALLED_BEFORE_START', signal }).message;
    this.apply(this.core.stop(containerId, { exitStatus: EXIT_CODE_OF[signal], diagnostics }));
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
    this.executor.apply(effects);
  }
}
