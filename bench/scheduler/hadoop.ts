import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { DRIVER } from '../../parity/hadoop.ts';
import { hadoopArguments } from '../../parity/java.ts';
import { Missing } from '../measure.ts';
import { taskCounts, type Work } from './work.ts';

const MAIN_CLASS = 'org.apache.hadoop.yarn.server.resourcemanager.Churn';
/** The collector with the most throughput, and a heap in which it seldom runs. */
const FLAGS = ['-XX:+UseParallelGC', '-Xms3g', '-Xmx3g'];

export const TUNED = {
  'yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments': '100',
  'yarn.scheduler.capacity.node-locality-delay': '0',
};

/** Hadoop's CapacityScheduler alone, in a JVM of its own. Build `DRIVER` first. */
export class HadoopChurn {
  private readonly driver: ChildProcessByStdio<Writable, Readable, null>;
  private readonly answers: AsyncIterator<string>;
  private fullness = 0;

  constructor(
    private readonly work: Work,
    settings: Record<string, string>,
  ) {
    this.driver = spawn('java', [...FLAGS, ...hadoopArguments(DRIVER), MAIN_CLASS], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    // If it dies, the missing answer says so.
    for (const emitter of [this.driver, this.driver.stdin]) emitter.on('error', () => {});
    this.answers = createInterface(this.driver.stdout)[Symbol.asyncIterator]();
    this.send({ ...work, settings: { ...work.settings, ...settings } });
  }

  /** Fullness can only rise. */
  async fill(fullness: number): Promise<void> {
    if (fullness <= this.fullness) return;
    this.fullness = fullness;
    await this.command({ fill: taskCounts(this.work, fullness) });
  }

  churn(allocations: number): Promise<number> {
    return this.command({ churn: allocations });
  }

  /** It also ends by itself once this process has. */
  close(): void {
    this.driver.kill();
  }

  private send(line: object): void {
    this.driver.stdin.write(`${JSON.stringify(line)}\n`);
  }

  private async command(line: object): Promise<number> {
    this.send(line);
    const { done, value } = await this.answers.next();
    if (done) throw new Missing("the driver of Hadoop's scheduler stopped");
    return Number(value);
  }
}
