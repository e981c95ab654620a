import { spawn } from 'node:child_process';
import { DRIVER } from '../../parity/hadoop.ts';
import { hadoopArguments } from '../../parity/java.ts';
import { Conversation } from '../peers/conversation.ts';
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
  private readonly driver: Conversation;
  private fullness = 0;

  constructor(
    private readonly work: Work,
    settings: Record<string, string>,
  ) {
    this.driver = new Conversation(spawn('java', [...FLAGS, ...hadoopArguments(DRIVER), MAIN_CLASS]));
    this.driver.say(JSON.stringify({ ...work, settings: { ...work.settings, ...settings } }));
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
    void this.driver.stop();
  }

  private async command(line: object): Promise<number> {
    this.driver.say(JSON.stringify(line));
    return Number(await this.driver.hear(/^\d+$/));
  }
}
