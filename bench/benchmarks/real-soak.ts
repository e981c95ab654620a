import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { planCluster } from '../../cli/local/plan.ts';
import { RESOURCE_MANAGER } from '../../cli/local/record.ts';
import { HeddleClient } from '../../client/client.ts';
import { readClusterFile } from '../../client/connection.ts';
import { followJob, type JobListener } from '../../client/follow.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { startCluster } from '../../client/start-cluster.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { HAS_PROC } from '../../lib/system/processes.ts';
import { type Benchmark, verdict } from '../measure.ts';

const JOBS = 1000;
const JOBS_PER_SAMPLE = 100;
const AT_ONCE = 4;
const KEPT_APPLICATIONS = 50;
const LOG_RETENTION_SECONDS = 1;
/** The most that a figure's peak may grow from the first half of the run to the second. */
const LEVEL_RATIO = 1.15;

const SETTINGS = {
  [resourceManagerKeys.keptApplications.name]: `${KEPT_APPLICATIONS}`,
  [nodeManagerKeys.logRetentionSeconds.name]: `${LOG_RETENTION_SECONDS}`,
};

type Sample = Record<string, number>;

export const benchmark: Benchmark = {
  about: `what the daemons hold over ${JOBS} real jobs; of two nodes, the larger figure`,
  async run() {
    if (!HAS_PROC) return ['This needs Linux, to read /proc.'];
    const cluster = await startCluster({ settings: SETTINGS });
    const client = new HeddleClient(cluster.connection);
    const samples: Sample[] = [];
    try {
      while (samples.length < JOBS / JOBS_PER_SAMPLE) {
        await runJobs(client, JOBS_PER_SAMPLE);
        await pause((LOG_RETENTION_SECONDS + 1) * 1000);
        samples.push(sample(cluster.home));
      }
    } finally {
      client.close();
      await cluster.stop();
    }
    return tabulate(samples);
  },
};

const DEAF: JobListener = { report() {}, event() {}, async output() {}, async outputEnded() {} };

/** Each is followed to its end, so that watches and reads of logs count too. */
async function runJobs(client: HeddleClient, count: number): Promise<void> {
  const submission = shellSubmission({ command: 'echo "$CONTAINER_ID"', taskCount: 2 }, Configuration.of({}));
  let left = count;
  const lane = async () => {
    while (left-- > 0) {
      const { id, finalStatus, diagnostics } = await followJob(client, (await client.submit(submission)).id, DEAF);
      if (finalStatus !== 'SUCCEEDED') throw new Error(`${id} ended as ${finalStatus}: ${diagnostics}`);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
}

function sample(home: string): Sample {
  const { directory, stateDirectory, nodes } = planCluster(home, undefined, {});
  const pids = readClusterFile(home)?.pids ?? {};
  const proc = (name: string, leaf: string) => `/proc/${pids[name]}/${leaf}`;
  const residentMb = (name: string) =>
    Number(/VmRSS:\s*(\d+)/.exec(readFileSync(proc(name, 'status'), 'utf8'))?.[1]) / 1024;
  const descriptors = (name: string) => readdirSync(proc(name, 'fd')).length;
  const rootOf = (name: string) => join(directory, 'nodes', name);
  const ofNodes = (measure: (name: string) => number) => Math.max(...nodes.map(({ name }) => measure(name)));
  return {
    'RM memory, MB': residentMb(RESOURCE_MANAGER),
    'RM descriptors': descriptors(RESOURCE_MANAGER),
    'Store, KB': kilobytesOf(pathsUnder(stateDirectory)),
    'Node memory, MB': ofNodes(residentMb),
    'Node descriptors': ofNodes(descriptors),
    'Node journal, KB': ofNodes((name) => kilobytesOf([join(rootOf(name), 'state', 'journal')])),
    'Node files and folders': ofNodes((name) => pathsUnder(rootOf(name)).length),
  };
}

const pathsUnder = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((path) => join(directory, path));

const kilobytesOf = (paths: string[]) => paths.reduce((sum, path) => sum + statSync(path).size, 0) / 1024;

function tabulate(samples: Sample[]): string[] {
  const row = (title: string, values: number[]) =>
    title.padEnd(24) + values.map((value) => value.toFixed(0).padStart(6)).join('');
  const rows = Object.keys(samples[0] ?? {}).map((title) => {
    const values = samples.map((each) => each[title] ?? 0);
    const half = values.length / 2;
    const growth = Math.max(...values.slice(half)) / Math.max(...values.slice(0, half));
    return `${row(title, values)}  ${growth.toFixed(2)}×, ${verdict(growth <= LEVEL_RATIO)}`;
  });
  const jobs = samples.map((_, index) => (index + 1) * JOBS_PER_SAMPLE);
  return [`${row('Jobs', jobs)}  growth of the peak (aim: at most ${LEVEL_RATIO}×)`, ...rows];
}
