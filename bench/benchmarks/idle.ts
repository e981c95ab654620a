import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { readClusterFile } from '../../client/connection.ts';
import { type LocalCluster, startCluster } from '../../client/start-cluster.ts';
import { allProcesses, HAS_PROC, readText } from '../../lib/system/processes.ts';
import { residentByProc } from '../../services/nodemanager/limits/usage.ts';
import { type Benchmark, describe, judge, resultOf, rounded, scaled, typical, verdict } from '../measure.ts';
import { heddle } from '../programs.ts';
import { Scrape } from '../scrape.ts';

const TARGET = { timesBareNode: 2, percentOfCore: 1 };
/** V8 gives back what a start used only after some seconds of quiet. */
const SETTLE_MS = 30_000;
const ROUND_MS = 5000;
const ROUNDS = 5;

/** A process and its children, such as a node's launcher. */
class Watched {
  readonly megabytes: number[] = [];
  readonly percents: number[] = [];
  private readonly pids: number[];
  private last: { atMs: number; cpuMs: number };

  constructor(
    readonly name: string,
    pid: number | undefined,
  ) {
    this.pids = allProcesses().flatMap((each) => (each.pid === pid || each.parent === pid ? each.pid : []));
    if (this.pids.length === 0) throw new Error(`${name} is not running`);
    this.last = this.clocks();
  }

  sample(): void {
    const [before, now] = [this.last, this.clocks()];
    this.last = now;
    this.percents.push((100 * (now.cpuMs - before.cpuMs)) / (now.atMs - before.atMs));
    this.megabytes.push(sum(this.pids.map(residentMb)));
  }

  private clocks() {
    return { atMs: performance.now(), cpuMs: sum(this.pids.map(cpuMs)) };
  }
}

const sum = (figures: readonly number[]) => figures.reduce((total, figure) => total + figure, 0);
const residentMb = (pid: number) => residentByProc(pid) / 2 ** 20;
const cpuMs = (pid: number) =>
  sum(
    readdirSync(`/proc/${pid}/task`).map((id) => Number.parseInt(readText(`/proc/${pid}/task/${id}/schedstat`), 10)),
  ) / 1e6;

export const benchmark: Benchmark = {
  about: 'the memory and CPU of daemons that have run one job and now have none, beside a bare Node process',
  async run(options) {
    if (!HAS_PROC) return ['not measured: it needs /proc'];
    // The first start after a build also fills the code cache.
    await (await startCluster()).stop();
    const [plain, scraped] = [await startCluster(), await startCluster()];
    // It ends when this process does.
    const bare = spawn(process.execPath, ['-e', 'process.stdin.resume()']);
    try {
      for (const { environment } of [plain, scraped]) await heddle(['shell', '-shell_command', 'true'], environment);
      await Scrape.of(scraped.web, scraped.connection.token);
      await setTimeout(scaled(SETTLE_MS, options));
      const floor = new Watched('bare Node', bare.pid);
      const daemons = [
        new Watched('ResourceManager', pidOf(plain, 'resourcemanager')),
        new Watched('ResourceManager that has served HTTP', pidOf(scraped, 'resourcemanager')),
        new Watched('NodeManager n1', pidOf(plain, 'n1')),
        new Watched('NodeManager n2', pidOf(plain, 'n2')),
      ];
      for (let round = 0; round < ROUNDS; round++) {
        await setTimeout(scaled(ROUND_MS, options));
        for (const watched of [floor, ...daemons]) watched.sample();
      }
      return report(floor, daemons);
    } finally {
      bare.kill();
      await Promise.all([plain.stop(), scraped.stop()]);
    }
  },
};

const pidOf = ({ home }: LocalCluster, name: string) => readClusterFile(home)?.pids[name];

function report(floor: Watched, daemons: readonly Watched[]): string[] {
  const memory = ({ name, megabytes }: Watched) => resultOf(name, megabytes);
  const cpu = ({ name, percents }: Watched) => resultOf(name, percents);
  const verdicts = daemons.flatMap((daemon) => {
    const times = typical(memory(daemon)) / typical(memory(floor));
    // The mean, since a median would leave out work that comes only now and then.
    const percent = sum(daemon.percents) / daemon.percents.length;
    return [
      `${daemon.name}:`,
      `  ${judge(times, "bare Node's memory", { atMost: TARGET.timesBareNode })}`,
      `  ${rounded(percent)}% of a core; the target of under ${TARGET.percentOfCore}% is ${verdict(percent < TARGET.percentOfCore)}`,
    ];
  });
  return [
    ...describe([floor, ...daemons].map(memory), 'MB'),
    ...describe(daemons.map(cpu), '% of a core'),
    ...verdicts,
  ];
}
