import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Report } from '../../cli/simulate/report.ts';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { type Benchmark, verdict } from '../measure.ts';
import { node } from '../programs.ts';
import { writeDay } from '../simulated-day.ts';

const NODES = 1000;
const MOST_SECONDS = 180;
const MOST_MB = 1024;

// Loaded into the command's own process, which alone knows its peak memory.
const RECORD_USAGE = `import { writeFileSync } from 'node:fs';
process.on('exit', () => writeFileSync(process.env.USAGE_FILE, JSON.stringify(process.resourceUsage())));`;

export const benchmark: Benchmark = {
  about: '`heddle simulate` of a day of 1,000 nodes, 10,000 jobs and a million containers',
  async run() {
    const folder = mkdtempSync(join(tmpdir(), 'heddle-bench-'));
    try {
      const environment = { ...process.env, USAGE_FILE: join(folder, 'usage.json') };
      const preload = ['--import', `data:text/javascript,${encodeURIComponent(RECORD_USAGE)}`];
      const command = [EXECUTABLE, 'simulate', folder, writeDay(folder, NODES), '--json'];
      const startMs = performance.now();
      const { runs }: Report = JSON.parse(await node([...preload, ...command], environment));
      const seconds = Math.round((performance.now() - startMs) / 1000);
      const usage: NodeJS.ResourceUsage = JSON.parse(readFileSync(environment.USAGE_FILE, 'utf8'));
      const cpuSeconds = Math.round((usage.userCPUTime + usage.systemCPUTime) / 1e6);
      const peakMb = Math.round(usage.maxRSS / 1024);
      return [
        ...runs.map(
          (run) =>
            `${run.jobs.succeeded} jobs succeeded, in ${run.containers} containers, of which ${run.preemptions} were preempted`,
        ),
        `${seconds} s (${cpuSeconds} s of CPU); the aim of under ${MOST_SECONDS} s is ${verdict(seconds < MOST_SECONDS)}`,
        `${peakMb} MB resident at the peak; the aim of under ${MOST_MB} MB is ${verdict(peakMb < MOST_MB)}`,
      ];
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
};
