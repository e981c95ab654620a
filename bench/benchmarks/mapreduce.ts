import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type LocalCluster, startCluster } from '../../client/start-cluster.ts';
import { TASK_COUNTERS } from '../../lib/mapreduce/task-counters.ts';
import { type Benchmark, millisecondsOf, verdict } from '../measure.ts';
import { heddle } from '../programs.ts';
import { writeRecords, writeWords } from '../workloads/mapreduce-input.ts';

const CONTAINER_MB = 256;
/** So small that both sorts fill the cluster, and the larger gets no more memory. */
const NODE_MB = 1024;
const [SMALL_SORT_MB, LARGE_SORT_MB, WORDS_MB] = [200, 2000, 1000];
const MOST_TIME_RATIO = 12;
/** What counts as the same memory. */
const MOST_MEMORY_RATIO = 1.25;

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

/** The paths are its $1, $2 and so on. */
const bash = (script: string, ...paths: string[]) =>
  promisify(execFile)('bash', ['-o', 'pipefail', '-c', script, 'bash', ...paths], {
    env: { ...process.env, LC_ALL: 'C' },
  });

async function runJob(cluster: LocalCluster, command: string[], args: string[]) {
  const sizes = ['map', 'reduce'].map((type) => `-Dmapreduce.${type}.memory.mb=${CONTAINER_MB}`);
  const startMs = performance.now();
  const report = await heddle([...command, ...sizes, '--json', ...args], cluster.environment);
  const ms = performance.now() - startMs;
  const { counters }: { counters: Record<string, Record<string, number>> } = JSON.parse(report);
  const [mapMb = 0, reduceMb = 0] = [TASK_COUNTERS.peakMapMemoryBytes, TASK_COUNTERS.peakReduceMemoryBytes].map(
    (counter) => {
      const [group = '', name = ''] = counter.split('\t');
      return Math.round((counters[group]?.[name] ?? Number.NaN) / 2 ** 20);
    },
  );
  const summary = `${seconds(ms)}, with at most ${mapMb} MB in a map and ${reduceMb} MB in the reducer`;
  return { ms, peakMb: Math.max(mapMb, reduceMb), summary };
}

async function sort(cluster: LocalCluster, megabytes: number) {
  const [input, output] = [join(cluster.home, 'records'), join(cluster.home, 'sorted')];
  writeRecords(input, megabytes);
  const run = await runJob(
    cluster,
    ['streaming'],
    ['-input', input, '-output', output, '-mapper', 'cat', '-reducer', 'cat'],
  );
  await bash('sort -T "$3" "$1" | cmp - "$2"', input, join(output, 'part-00000'), cluster.home);
  for (const path of [input, output]) rmSync(path, { recursive: true });
  return run;
}

async function sorts(cluster: LocalCluster): Promise<string[]> {
  const small = await sort(cluster, SMALL_SORT_MB);
  const large = await sort(cluster, LARGE_SORT_MB);
  const [time, memory] = [large.ms / small.ms, large.peakMb / small.peakMb];
  return [
    `sort of ${SMALL_SORT_MB} MB: ${small.summary}`,
    `sort of ${LARGE_SORT_MB} MB: ${large.summary}`,
    `${time.toFixed(1)}× the time; the aim of at most ${MOST_TIME_RATIO}× is ${verdict(time <= MOST_TIME_RATIO)}`,
    `${memory.toFixed(2)}× the memory; the aim of at most ${MOST_MEMORY_RATIO}× is ${verdict(memory <= MOST_MEMORY_RATIO)}`,
  ];
}

async function wordCounts(cluster: LocalCluster): Promise<string[]> {
  const { home } = cluster;
  const [input, output, piped] = [join(home, 'words'), join(home, 'counted'), join(home, 'piped')];
  writeWords(input, WORDS_MB);
  const run = await runJob(cluster, ['jar', 'examples.jar', 'wordcount'], [input, output]);
  const pipeMs = await millisecondsOf(() => bash(`tr -s ' ' '\\n' < "$1" | sort | uniq -c > "$2"`, input, piped));
  const expected = readFileSync(piped, 'latin1').replace(/^ *(\d+) (.*)$/gm, '$2\t$1');
  if (readFileSync(join(output, 'part-r-00000'), 'latin1') !== expected) throw new Error('The two counts differ.');
  return [
    `wordcount of ${WORDS_MB} MB: ${run.summary}`,
    `tr | sort | uniq -c: ${seconds(pipeMs)}, with the same counts`,
    `${(pipeMs / run.ms).toFixed(1)}× as fast; the aim of beating it is ${verdict(run.ms < pipeMs)}`,
  ];
}

export const benchmark: Benchmark = {
  about: `a streaming sort and a wordcount, on a real cluster in containers of ${CONTAINER_MB} MB`,
  async run() {
    const cluster = await startCluster({
      settings: {
        'yarn.scheduler.minimum-allocation-mb': `${CONTAINER_MB}`,
        'yarn.nodemanager.resource.memory-mb': `${NODE_MB}`,
      },
    });
    try {
      return [...(await sorts(cluster)), ...(await wordCounts(cluster))];
    } finally {
      await cluster.stop();
    }
  },
};
