import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../../cli/simulate/report.ts';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import { type Benchmark, verdict } from '../measure.ts';
import { node } from '../programs.ts';
import { withScratch } from '../scratch.ts';
import { writeDay } from '../workloads/simulated-day.ts';

const NODES = 1000;
const MOST_SECONDS = 180;
const MOST_MB = 1024;

// Loaded into each of the command's processes, as only a process knows its own peak memory.
const RECORD_USAGE = `import { appendFileSync } from 'node:fs';
process.on('exit', () => appendFileSync(process.env.USAGE_FILE, JSON.stringify(process.resourceUsage()) + '\\n'));`;

export const benchmark: Benchmark = {
  about: '`heddle simulate` of a day of 1,000 nodes, 10,000 jobs and a million containers',
  run: () =>
    withScratch(async (scratch) => {
      const folder = scratch.folder('day');
      const environment = { ...process.env, USAGE_FILE: join(folder, 'usage.json') };
      const preload = ['--import', `data:text/javascript,${encodeURIComponent(RECORD_USAGE)}`];
      const command = [EXECUTABLE, 'simulate', folder, writeDay(folder, NODES), '--json'];
      const startMs = performance.now();
      const { runs }: Report = JSON.parse(await node([...preload, ...command], environment));
      const seconds = Math.round((performance.now() - startMs) / 1000);
      const usages: NodeJS.ResourceUsage[] = readFileSync(environment.USAGE_FILE, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      const sum = (of: (usage: NodeJS.ResourceUsage) => number) =>
        usages.reduce((total, usage) => total + of(usage), 0);
      const cpuSeconds = Math.round(sum((usage) => usage.userCPUTime + usage.systemCPUTime) / 1e6);
      const peakMb = Math.round(sum((usage) => usage.maxRSS) / 1024);
      return [
        ...runs.map(
          (run) =>
            `${run.jobs.succeeded} jobs succeeded, in ${run.containers} containers, of which ${run.preemptions} were preempted`,
        ),
        `${seconds} s (${cpuSeconds} s of CPU); the aim of under ${MOST_SECONDS} s is ${verdict(seconds < MOST_SECONDS)}`,
        `${peakMb} MB resident at the peak; the aim of under ${MOST_MB} MB is ${verdict(peakMb < MOST_MB)}`,
      ];
    }),
};
