// What the machine, and the containers on it, really use.
import { cpus, freemem, totalmem } from 'node:os';
import type { NodeUtilization } from '../../../lib/protocol/messages.ts';
import { readText } from '../../../lib/system/processes.ts';
import { bytesOf, identityOf, type Member } from './memory.ts';

// Linux counts a process's time in hundredths of a second, whatever the kernel's own tick.
const MS_PER_TICK = 10;

const megabytes = (bytes: number) => Math.round(bytes / 2 ** 20);

const machineBusyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

/** Zeros for a process that has gone, and where there is no /proc. */
function usageOf(pid: number): { busyMs: number; virtualBytes: number } {
  const fields = readText(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ');
  const numberAt = (index: number) => Number(fields[index] ?? 0);
  return { busyMs: (numberAt(11) + numberAt(12)) * MS_PER_TICK, virtualBytes: numberAt(20) };
}

function swappedBytes(): number {
  const text = readText('/proc/meminfo');
  const kilobytes = (name: string) => Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0);
  return (kilobytes('SwapTotal') - kilobytes('SwapFree')) * 1024;
}

export class UtilizationMeter {
  private machineBusyMs = machineBusyMs();
  private busyMsByProcess = new Map<string, number>();

  constructor(private measuredMs: number) {}

  /** A process that began and ended since the last look goes uncounted. */
  measure(processes: readonly Member[], nowMs: number): NodeUtilization {
    const { machineBusyMs: machineBefore, busyMsByProcess: before, measuredMs } = this;
    const cores = (busyMs: number) => Math.max(Math.round((100 * busyMs) / Math.max(nowMs - measuredMs, 1)), 0) / 100;
    [this.machineBusyMs, this.busyMsByProcess, this.measuredMs] = [machineBusyMs(), new Map(), nowMs];
    let [busyMs, virtualBytes] = [0, 0];
    for (const member of processes) {
      const usage = usageOf(member.pid);
      this.busyMsByProcess.set(identityOf(member), usage.busyMs);
      busyMs += Math.max(usage.busyMs - (before.get(identityOf(member)) ?? 0), 0);
      virtualBytes += usage.virtualBytes;
    }
    const usedBytes = totalmem() - freemem();
    const machineCores = cores(this.machineBusyMs - machineBefore);
    return {
      machine: {
        physicalMemoryMb: megabytes(usedBytes),
        virtualMemoryMb: megabytes(usedBytes + swappedBytes()),
        vcores: machineCores,
      },
      containers: {
        physicalMemoryMb: megabytes(bytesOf(processes)),
        virtualMemoryMb: megabytes(virtualBytes),
        // An adopted process brings all of its past to the first look.
        vcores: Math.min(cores(busyMs), machineCores),
      },
    };
  }
}
