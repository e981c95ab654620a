import { authorize } from '../lib/auth/access.ts';
import type { Cancel, Clock } from '../lib/clock.ts';
import { silentLog } from '../lib/log.ts';
import { ExitStatus } from '../lib/protocol/exit-status.ts';
import type {
  ContainerRefusals,
  ContainerStart,
  FaultRequest,
  FromNode,
  NodeDescription,
  StartContainersRequest,
  StopContainersRequest,
  ToNode,
} from '../lib/protocol/messages.ts';
import { explain, HeddleError } from '../lib/reasons/reasons.ts';
import type { Wire, WireListener } from '../lib/stream/wire.ts';
import type { Ending, Launch } from '../services/nodemanager/core/effects.ts';
import { NEVER_FULL } from '../services/nodemanager/core/fullness.ts';
import type { NodeRecord } from '../services/nodemanager/core/records.ts';
import { EXIT_CODE_OF } from '../services/nodemanager/core/signals.ts';
import type { ContainerHost, RecordStore } from '../services/nodemanager/ports.ts';
import { NodeRuntime } from '../services/nodemanager/runtime.ts';
import { SimulatedProcess } from './process.ts';

/** Starts a pretend process, and returns how to kill it. */
type Run = (
  start: ContainerStart,
  exit: (code: number, stderr?: string) => void,
  note: (bytes: Uint8Array) => void,
) => Cancel;

export interface SimulatedNodeOptions {
  description: NodeDescription;
  clock: Clock;
  dial(listener: WireListener<ToNode>, daemon: SimulatedProcess): Wire<FromNode>;
  run: Run;
  /** True if unset. Without its records, a restart would lose its containers. */
  keepsRecords?: boolean;
}

const BY_RESTART = { exitStatus: ExitStatus.ABORTED, launchFailure: explain({ code: 'MACHINE_RESTARTED' }) };
const SHUTDOWN_PATIENCE_MS = 5000;
const NO_RECORDS: RecordStore = { values: () => [], set() {}, delete() {} };

/** The real NodeManager runtime on an in-memory machine. It starts, and dials, as it is made. */
export class SimulatedNode {
  readonly disk = new Map<string, NodeRecord>();
  private readonly host: MemoryHost;
  private daemon: { runtime: NodeRuntime; process: SimulatedProcess } | undefined;

  constructor(private readonly options: SimulatedNodeOptions) {
    this.host = new MemoryHost(options.clock, options.run);
    this.restart();
  }

  /** Its NodeManager's, while there is one. */
  get process(): SimulatedProcess | undefined {
    return this.daemon?.process;
  }

  /** Throws, as a call would, while it has no NodeManager. */
  get runtime(): NodeRuntime {
    if (this.daemon) return this.daemon.runtime;
    const { address } = this.options.description;
    throw new HeddleError({ code: 'UNREACHABLE', service: 'NodeManager', address, detail: 'connection refused' });
  }

  /** The containers whose processes are alive. */
  get running(): string[] {
    return this.host.running;
  }

  /** Throws a HeddleError where the real call would fail. */
  startContainers(request: StartContainersRequest, token: string): ContainerRefusals {
    const { runtime, caller } = this.admit(token, 'NodeManager/StartContainers');
    return runtime.startContainers(request, caller);
  }

  stopContainers(request: StopContainersRequest, token: string): ContainerRefusals {
    const { runtime, caller } = this.admit(token, 'NodeManager/StopContainers');
    return runtime.stopContainers(request, caller);
  }

  changeFaults(change: FaultRequest['change']): void {
    this.daemon?.runtime.changeFaults({ node: this.options.description.name, change });
  }

  /** The daemon dies, and its containers live on. */
  crash(): void {
    this.daemon?.process.kill();
  }

  powerOff(): void {
    this.crash();
    this.host.powerOff();
  }

  restart(): void {
    this.crash();
    const { description, clock, dial } = this.options;
    const process = new SimulatedProcess(clock);
    const { disk } = this;
    const store: RecordStore = {
      values: () => disk.values(),
      set: (id, record) => process.acts() && disk.set(id, record),
      delete: (id) => process.acts() && disk.delete(id),
    };
    const runtime = new NodeRuntime({
      description: withDirectories(description),
      retention: { localMs: 0, logsMs: 0 },
      diskPolicy: NEVER_FULL,
      clock: process,
      dial: (listener) => dial(listener, process),
      host: this.host.portFor(process),
      store: this.options.keepsRecords === false ? NO_RECORDS : store,
      log: silentLog,
      faults: { crash: () => process.kill() },
      onRefused: () => this.shutdown(),
    });
    this.daemon = { runtime, process };
    process.whenKilled(() => {
      this.daemon = undefined;
      runtime.close();
    });
    runtime.connect();
  }

  shutdown(): void {
    const { daemon } = this;
    daemon?.runtime.shutdown(SHUTDOWN_PATIENCE_MS, () => this.daemon === daemon && this.crash());
  }

  private admit(token: string, operation: string) {
    const { runtime } = this;
    const caller = runtime.authenticate(token);
    authorize(caller, operation);
    return { runtime, caller };
  }
}

function withDirectories(description: NodeDescription): NodeDescription {
  const { localDirectories, logDirectories } = description;
  return {
    ...description,
    localDirectories: localDirectories.length > 0 ? localDirectories : [{ path: '/local', type: 'DISK' }],
    logDirectories: logDirectories.length > 0 ? logDirectories : [{ path: '/logs', type: 'DISK' }],
  };
}

interface PretendProcess {
  kill?: Cancel;
  note?: Uint8Array;
  ending?: Ending;
  watcher: SimulatedProcess;
  ended: (ending: Ending) => void;
}

class MemoryHost {
  private readonly processes = new Map<string, PretendProcess>();

  constructor(
    private readonly clock: Clock,
    private readonly run: Run,
  ) {}

  get running(): string[] {
    return [...this.processes].filter(([, { ending }]) => !ending).map(([containerId]) => containerId);
  }

  portFor(watcher: SimulatedProcess): ContainerHost {
    return {
      launch: (launch, ended) => watcher.acts() && this.launch(launch, { watcher, ended }),
      adopt: (containerId, _logDirectory, ended) => {
        const process = this.processes.get(containerId) ?? { ending: { ...this.ending(), ...BY_RESTART } };
        this.processes.set(containerId, { ...process, watcher, ended });
        this.deliver(containerId);
      },
      kill: (containerId) => watcher.acts() && this.interrupt(containerId, EXIT_CODE_OF.SIGTERM),
      signal: (containerId, name) => {
        if (watcher.acts()) this.interrupt(containerId, EXIT_CODE_OF[name]);
        return this.processes.has(containerId);
      },
      sabotage: (containerId, _logDirectory, lastWords) =>
        watcher.acts() && this.interrupt(containerId, EXIT_CODE_OF.SIGKILL, lastWords),
      remove() {},
      readNote: (containerId) => this.processes.get(containerId)?.note,
    };
  }

  powerOff(): void {
    for (const [containerId, { ending, kill }] of this.processes) {
      if (ending) continue;
      this.processes.delete(containerId);
      kill?.();
    }
  }

  private launch({ containerId, start, lastWords }: Launch, process: PretendProcess): void {
    this.processes.set(containerId, process);
    if (lastWords) this.interrupt(containerId, 1, lastWords);
    else
      process.kill = this.run(
        start,
        (code, stderr) => this.exit(containerId, code, stderr),
        (note) => {
          // A NodeManager that adopts the process makes a new record of it.
          Object.assign(this.processes.get(containerId) ?? {}, { note });
        },
      );
  }

  /** As with a real signal, the process dies a moment later. */
  private interrupt(containerId: string, exitCode: number, stderr?: string): void {
    this.clock.soon(() => {
      const process = this.processes.get(containerId);
      if (!process || process.ending) return;
      process.kill?.();
      this.exit(containerId, exitCode, stderr);
    });
  }

  private exit(containerId: string, exitCode: number, stderr?: string): void {
    const process = this.processes.get(containerId);
    if (process && !process.ending) {
      process.ending = this.ending(exitCode, stderr);
      if (process.note) process.ending.note = process.note;
    }
    this.deliver(containerId);
  }

  /** An exit code is kept until a daemon has lived to record it. */
  private deliver(containerId: string): void {
    const { ending, ended, watcher } = this.processes.get(containerId) ?? {};
    if (!ending || !ended) return;
    watcher?.deliver(() => {
      ended(ending);
      if (watcher.isAlive) this.processes.delete(containerId);
    });
  }

  private ending(exitCode?: number, stderr = ''): Ending {
    return { exitCode, stderrTail: stderr, outputBytes: stderr.length, finishedMs: this.clock.now() };
  }
}
