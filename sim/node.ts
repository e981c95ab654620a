import { authorize } from '../lib/auth/access.ts';
import type { Cancel, Clock } from '../lib/clock.ts';
import { silentLog } from '../lib/log.ts';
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
import { HeddleError } from '../lib/reasons/reasons.ts';
import type { Dial } from '../lib/stream/wire.ts';
import type { Ending, Launch } from '../services/nodemanager/core/effects.ts';
import { NEVER_FULL } from '../services/nodemanager/core/fullness.ts';
import type { NodeRecord } from '../services/nodemanager/core/records.ts';
import { type ContainerHost, NodeRuntime, type RecordStore } from '../services/nodemanager/runtime.ts';

/** Starts a pretend process, and returns how to kill it. */
type Run = (start: ContainerStart, exit: (code: number, stderr?: string) => void) => Cancel;

export interface SimulatedNodeOptions {
  description: NodeDescription;
  clock: Clock;
  dial: Dial<FromNode, ToNode>;
  run: Run;
  /** True if unset. Without its records, a restart would lose its containers. */
  keepsRecords?: boolean;
}

const EXIT_CODE_OF_SIGTERM = 143;
const EXIT_CODE_OF_SIGKILL = 137;
const SHUTDOWN_PATIENCE_MS = 5000;
const NO_RECORDS: RecordStore = { values: () => [], set() {}, delete() {} };

/** The real NodeManager runtime on an in-memory machine. It starts, and dials, as it is made. */
export class SimulatedNode {
  private readonly disk = new Map<string, NodeRecord>();
  private readonly host: MemoryHost;
  private daemon: { runtime: NodeRuntime; die: () => void } | undefined;

  constructor(private readonly options: SimulatedNodeOptions) {
    this.host = new MemoryHost(options.clock, options.run);
    this.restart();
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
    this.daemon?.die();
    this.daemon = undefined;
    this.host.stopWatching();
  }

  powerOff(): void {
    this.crash();
    this.host.powerOff();
  }

  restart(): void {
    this.crash();
    const { description, clock, dial } = this.options;
    let alive = true;
    const runtime = new NodeRuntime({
      description: withDirectories(description),
      retention: { localMs: 0, logsMs: 0 },
      diskPolicy: NEVER_FULL,
      clock,
      dial(listener) {
        const wire = dial(listener);
        // Closing flushes, which a process that was killed cannot do.
        return { write: (frame) => alive && wire.write(frame), close: (reason) => wire.close(reason) };
      },
      host: this.host,
      store: this.options.keepsRecords === false ? NO_RECORDS : this.disk,
      log: silentLog,
      faults: { crash: () => alive && this.crash() },
      onRefused: () => this.shutdown(),
    });
    const die = () => {
      alive = false;
      runtime.close();
    };
    this.daemon = { runtime, die };
    runtime.connect();
  }

  shutdown(): void {
    const { daemon } = this;
    daemon?.runtime.shutdown(SHUTDOWN_PATIENCE_MS, () => this.daemon === daemon && this.crash());
  }

  private admit(token: string, operation: string) {
    const runtime = this.daemon?.runtime;
    if (!runtime) {
      const { address } = this.options.description;
      throw new HeddleError({ code: 'UNREACHABLE', service: 'NodeManager', address, detail: 'connection refused' });
    }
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
  ending?: Ending;
  /** Unset while no daemon watches. */
  ended?: (ending: Ending) => void;
}

class MemoryHost implements ContainerHost {
  private readonly processes = new Map<string, PretendProcess>();

  constructor(
    private readonly clock: Clock,
    private readonly run: Run,
  ) {}

  launch({ containerId, start, lastWords }: Launch, ended: (ending: Ending) => void): void {
    const process: PretendProcess = { ended };
    this.processes.set(containerId, process);
    if (lastWords) this.interrupt(containerId, 1, lastWords);
    else process.kill = this.run(start, (code, stderr) => this.exit(containerId, code, stderr));
  }

  adopt(containerId: string, _logDirectory: string, ended: (ending: Ending) => void): void {
    this.processes.set(containerId, { ...(this.processes.get(containerId) ?? { ending: this.ending() }), ended });
    this.deliver(containerId);
  }

  kill(containerId: string): void {
    this.interrupt(containerId, EXIT_CODE_OF_SIGTERM);
  }

  sabotage(containerId: string, _logDirectory: string, lastWords: string): void {
    this.interrupt(containerId, EXIT_CODE_OF_SIGKILL, lastWords);
  }

  remove(): void {}

  stopWatching(): void {
    for (const process of this.processes.values()) process.ended = undefined;
  }

  powerOff(): void {
    for (const [containerId, { ending, kill }] of this.processes) {
      if (ending) continue;
      this.processes.delete(containerId);
      kill?.();
    }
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
    if (process) process.ending ??= this.ending(exitCode, stderr);
    this.deliver(containerId);
  }

  private deliver(containerId: string): void {
    const { ending, ended } = this.processes.get(containerId) ?? {};
    if (!ending || !ended) return;
    this.processes.delete(containerId);
    ended(ending);
  }

  private ending(exitCode?: number, stderr = ''): Ending {
    return { exitCode, stderrTail: stderr, outputBytes: stderr.length, finishedMs: this.clock.now() };
  }
}
