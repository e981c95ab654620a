import { Outrun } from '../../measure.ts';
import type { Scratch } from '../../scratch.ts';
import type { Driver } from '../driver.ts';
import { installHadoop } from './install.ts';
import { startMiniCluster } from './mini-cluster.ts';
import type { SetUp } from './set-ups.ts';

/** An answer comes only once the AppMaster has gone, and that of MapReduce lingers for five seconds. */
const EXIT_ALLOWANCE_MS = 7000;

/** A mini cluster that starts, and is warmed up, when it is first given work. */
export class Hadoop {
  private started: Promise<Driver> | undefined;
  private slowestMs = 0;

  constructor(
    readonly setUp: SetUp,
    private readonly scratch: Scratch,
    private readonly warmUp: (cluster: Driver) => Promise<unknown>,
  ) {}

  /** The milliseconds of one of Jobs.java's requests. */
  async time(...request: (string | number)[]): Promise<number> {
    const ms = await (await this.cluster()).time(...request);
    this.slowestMs = Math.max(this.slowestMs, ms);
    return ms;
  }

  /** As `time`, but gives up once it has taken longer than any round of `rival`. That saves minutes. */
  async timeAgainst(rival: Hadoop, ...request: (string | number)[]): Promise<number> {
    if (rival.slowestMs === 0) return this.time(...request);
    const cluster = await this.cluster();
    let isOutrun = false;
    const timer = setTimeout(() => {
      isOutrun = true;
      void cluster.stop();
    }, rival.slowestMs + EXIT_ALLOWANCE_MS);
    try {
      return await this.time(...request);
    } catch (error) {
      if (!isOutrun) throw error;
      throw new Outrun(`unfinished after the ${(rival.slowestMs / 1000).toFixed(1)} s that "${rival.setUp.name}" took`);
    } finally {
      clearTimeout(timer);
    }
  }

  private cluster(): Promise<Driver> {
    this.started ??= installHadoop(this.setUp).then(async (installation) => {
      const cluster = await startMiniCluster(this.setUp, installation, this.scratch);
      await this.warmUp(cluster);
      return cluster;
    });
    return this.started;
  }
}
