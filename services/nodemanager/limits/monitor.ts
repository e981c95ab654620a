import { type Cancel, type Clock, every } from '../../../lib/clock.ts';
import { ExitStatus } from '../../../lib/protocol/exit-status.ts';
import { explain } from '../../../lib/reasons/reasons.ts';
import { allProcesses, HAS_PROC, killProcess, type ProcessFacts } from '../../../lib/system/processes.ts';
import type { NodeRuntime } from '../runtime.ts';
import { cutLogs } from './log-cutter.ts';
import { bytesOf, identityOf, isOverLimit, type Member, ProcessTable } from './memory.ts';
import { residentByProc, residentByPs, treeBytes } from './usage.ts';
import { UtilizationMeter } from './utilization.ts';

/** For a node that enforces no memory limit. */
const MEASURE_EVERY_MS = 3000;

interface LogLimits {
  intervalMs: number;
  directoryBytes: number;
  totalBytes: number;
}

/** Each is unset if it is turned off. */
export interface Limits {
  memory: { intervalMs: number } | undefined;
  logs: LogLimits | undefined;
}

/** Stops the containers that take more memory or write more logs than they may, and reports what is in use. */
export class LimitMonitor {
  private readonly timers: Cancel[] = [];
  /** The processes of the last sweep. */
  private seen = new Set<string>();
  private isMeasuringLogs = false;
  private cutting = Promise.resolve();
  private closed = false;

  constructor(
    { memory, logs }: Limits,
    clock: Clock,
    private readonly runtime: NodeRuntime,
    private readonly leaderOf: (containerId: string) => ProcessFacts | undefined,
  ) {
    const meter = new UtilizationMeter(clock.now());
    const sweep = () => runtime.reportUtilization(meter.measure(this.sweepMemory(memory !== undefined), clock.now()));
    this.timers.push(every(clock, memory?.intervalMs ?? MEASURE_EVERY_MS, sweep));
    if (logs) this.timers.push(every(clock, logs.intervalMs, () => void this.sweepLogs(logs)));
    if (logs) runtime.onContainerEnd((containerId) => this.cutExcess(containerId, logs));
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const cancel of this.timers) cancel();
    await this.cutting;
  }

  private cutExcess(containerId: string, { directoryBytes, totalBytes }: LogLimits): void {
    const directories = this.runtime.excessLogsOf(containerId);
    if (directories.length > 0)
      this.cutting = this.cutting.then(() => cutLogs(directories, directoryBytes, totalBytes));
  }

  /** Returns every container's processes. */
  private sweepMemory(enforces: boolean): Member[] {
    const [containers, seenBefore] = [this.runtime.monitored(), this.seen];
    this.seen = new Set();
    if (containers.length === 0) return [];
    const members: Member[] = [];
    const table = new ProcessTable(allProcesses());
    const residentOf = HAS_PROC ? residentByProc : residentByPs();
    for (const { containerId, memoryMb } of containers) {
      const leader = this.leaderOf(containerId);
      if (!leader) continue;
      const tree = table.treeOf(leader).map((each) => ({ ...each, residentBytes: residentOf(each.pid) }));
      for (const each of tree) this.seen.add(identityOf(each));
      members.push(...tree);
      const limitBytes = memoryMb * 2 ** 20;
      if (!enforces || !isOverLimit(tree, seenBefore, limitBytes)) continue;
      const facts = { containerId, pid: leader.pid, processes: tree.length, usedBytes: bytesOf(tree), limitBytes };
      const diagnostics = explain({ code: 'OVER_MEMORY_LIMIT', ...facts }).message;
      // A stop signals only the group.
      for (const each of tree) if (each.group !== leader.pid) killProcess(each);
      this.runtime.stopOverLimit(containerId, { exitStatus: ExitStatus.KILLED_EXCEEDED_PMEM, diagnostics });
    }
    return members;
  }

  private async sweepLogs(limits: LogLimits): Promise<void> {
    if (this.isMeasuringLogs) return;
    this.isMeasuringLogs = true;
    for (const { containerId, logDirectories } of this.runtime.monitored()) {
      const sizes = [0];
      for (const path of logDirectories) if (!this.runtime.isOnHungDisk(path)) sizes.push(await treeBytes(path));
      if (this.closed) return;
      const excess = [
        { limit: 'dir', usedBytes: Math.max(...sizes), limitBytes: limits.directoryBytes },
        { limit: 'total', usedBytes: sizes.reduce((sum, each) => sum + each), limitBytes: limits.totalBytes },
      ].find(({ usedBytes, limitBytes }) => usedBytes > limitBytes);
      if (!excess) continue;
      const diagnostics = explain({ code: 'OVER_LOG_LIMIT', ...excess }).message;
      this.runtime.stopOverLimit(containerId, { exitStatus: ExitStatus.KILLED_FOR_EXCESS_LOGS, diagnostics });
    }
    this.isMeasuringLogs = false;
  }
}
