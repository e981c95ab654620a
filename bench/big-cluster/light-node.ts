// Says to the ResourceManager all that a NodeManager would, and does none of the work behind it.
import { type Cancel, every } from '../../lib/clock.ts';
import { parseContainerId } from '../../lib/ids.ts';
import { ExitStatus } from '../../lib/protocol/exit-status.ts';
import type {
  ContainerStatus,
  FromNode,
  Grant,
  LaunchSpec,
  NodeDescription,
  StorageChoice,
  ToNode,
} from '../../lib/protocol/messages.ts';
import { StreamClient } from '../../lib/stream/client.ts';
import type { Dial } from '../../lib/stream/wire.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';

/** Starts a pretend process, and returns how to kill it. */
export type Run = (grant: Grant, spec: LaunchSpec, exit: (code: number) => void) => Cancel;

/** The default of yarn.nodemanager.resource-monitor.interval-ms. */
const MONITOR_MS = 3000;
const IN_USE = { physicalMemoryMb: 9000, virtualMemoryMb: 20_000, vcores: 7.5 };
const ON_DISK: StorageChoice = { asked: { type: 'DISK', ensure: false }, given: 'DISK' };

export class LightNode {
  private readonly stream: StreamClient<FromNode, ToNode>;
  /** Until the ResourceManager says to forget them. */
  private readonly containers = new Map<string, { status: ContainerStatus; kill: Cancel }>();

  constructor(
    private readonly description: NodeDescription,
    dial: Dial<FromNode, ToNode>,
    private readonly run: Run,
    private readonly registered: () => void,
  ) {
    this.stream = new StreamClient(description.name, dial, clock, {
      sessionStarted: () => this.sendFullState(),
      received: (order) => this.obey(order),
      interrupted() {},
      refused({ message }) {
        throw new Error(message);
      },
    });
    this.stream.connect();
    const report = () => this.stream.send({ $case: 'utilization', value: { machine: IN_USE, containers: IN_USE } });
    clock.after(Math.random() * MONITOR_MS, () => every(clock, MONITOR_MS, report));
  }

  start(grant: Grant, spec: LaunchSpec): void {
    const { containerId } = grant;
    if (this.containers.has(containerId)) return;
    const folder = `${parseContainerId(containerId).applicationId}/${containerId}`;
    const status: ContainerStatus = {
      grant: { ...grant, nodeToken: '' },
      tag: spec.tag,
      state: 'RUNNING',
      exitStatus: ExitStatus.INVALID,
      diagnostics: '',
      startedMs: clock.now(),
      finishedMs: 0,
      workDirectory: `/disk/local/usercache/${grant.user}/appcache/${folder}`,
      logDirectory: `/disk/logs/${folder}`,
      localStorage: ON_DISK,
      logStorage: ON_DISK,
    };
    this.stream.send({ $case: 'status', value: status });
    this.containers.set(containerId, { status, kill: this.run(grant, spec, (code) => this.end(containerId, code)) });
  }

  private end(containerId: string, exitStatus: number, diagnostics = ''): void {
    const container = this.containers.get(containerId);
    if (container?.status.state !== 'RUNNING') return;
    const finishedMs = clock.now();
    container.status = { ...container.status, state: 'COMPLETE', exitStatus, diagnostics, finishedMs, outputBytes: 0 };
    this.stream.send({ $case: 'status', value: container.status });
  }

  private obey({ $case, value }: ToNode): void {
    if ($case === 'registered') this.registered();
    else if ($case === 'forget') this.containers.delete(value);
    else if ($case === 'start' && value.grant && value.spec) this.start(value.grant, value.spec);
    else if ($case === 'stop') {
      this.containers.get(value.containerId)?.kill();
      this.end(value.containerId, value.exitStatus, value.diagnostics);
    }
  }

  private sendFullState(): void {
    this.stream.send({ $case: 'describe', value: this.description });
    for (const { status } of this.containers.values()) this.stream.send({ $case: 'status', value: status });
    this.stream.send({ $case: 'synced', value: {} });
  }
}
