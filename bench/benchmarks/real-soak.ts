import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { type Plan, planCluster } from '../../cli/local/plan.ts';
import { RESOURCE_MANAGER } from '../../cli/local/record.ts';
import { HeddleClient } from '../../client/client.ts';
import { readClusterFile } from '../../client/connection.ts';
import { followJob, type JobListener } from '../../client/follow.ts';
import { shellSubmission } from '../../client/shell-job.ts';
import { startCluster } from '../../client/start-cluster.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { silentLog } from '../../lib/log.ts';
import { HAS_PROC } from '../../lib/system/processes.ts';
import { residentByProc } from '../../services/nodemanager/limits/usage.ts';
import { Journal } from '../../services/nodemanager/state/journal.ts';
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

const REMEMBERED = 'Ids that a node remembers';

type Sample = Record<string, number>;

export const benchmark: Benchmark = {
  about: `what the daemons hold over ${JOBS} real jobs; of two nodes, the larger figure`,
  async run() {
    if (!HAS_PROC) return ['This needs Linux, to read /proc.'];
    const cluster = await startCluster({ settings: SETTINGS });
    const client = new HeddleClient(cluster.connection);
    const plan = planCluster(cluster.home, undefined, {});
    const { directory, nodes } = plan;
    const samples: Sample[] = [];
    try {
      while (samples.length < JOBS / JOBS_PER_SAMPLE) {
        // A journal grows and is compacted by turns, so only its peak says anything.
        let journalKb = 0;
        await runJobs(client, JOBS_PER_SAMPLE, () => {
          journalKb = Math.max(journalKb, ...nodes.map(({ name }) => kilobytesOf([journalOf(directory, name)])));
        });
        await pause((LOG_RETENTION_SECONDS + 1) * 1000);
        samples.push({ ...sample(cluster.home, plan), 'Node journal, KB': journalKb });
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
async function runJobs(client: HeddleClient, count: number, afterEach: () => void): Promise<void> {
  const submission = shellSubmission({ command: 'echo "$CONTAINER_ID"', taskCount: 2 }, Configuration.of({}));
  let left = count;
  const lane = async () => {
    while (left-- > 0) {
      const { id, finalStatus, diagnostics } = await followJob(client, (await client.submit(submission)).id, DEAF);
      if (finalStatus !== 'SUCCEEDED') throw new Error(`${id} ended as ${finalStatus}: ${diagnostics}`);
      afterEach();
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
}

function sample(home: string, { directory, stateDirectory, nodes }: Plan): Sample {
  const pids = readClusterFile(home)?.pids ?? {};
  const residentMb = (name: string) => residentByProc(Number(pids[name])) / 2 ** 20;
  const descriptors = (name: string) => readdirSync(`/proc/${pids[name]}/fd`).length;
  const rootOf = (name: string) => join(directory, 'nodes', name);
  const ofNodes = (measure: (name: string) => number) => Math.max(...nodes.map(({ name }) => measure(name)));
  return {
    'RM memory, MB': residentMb(RESOURCE_MANAGER),
    'RM descriptors': descriptors(RESOURCE_MANAGER),
    'Store, KB': kilobytesOf(pathsUnder(stateDirectory)),
    'Node memory, MB': ofNodes(residentMb),
    'Node descriptors': ofNodes(descriptors),
    [REMEMBERED]: ofNodes((name) => [...new Journal(journalOf(directory, name), silentLog).values()].length),
    'Node files and folders': ofNodes((name) => pathsUnder(rootOf(name)).length),
  };
}

const journalOf = (directory: string, node: string) => join(directory, 'nodes', node, 'state', 'journal');

const pathsUnder = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((path) => join(directory, path));

const kilobytesOf = (paths: string[]) => paths.reduce((sum, path) => sum + statSync(path).size, 0) / 1024;

function tabulate(samples: Sample[]): string[] {
  const row = (title: string, values: number[]) =>
    title.padEnd(26) + values.map((value) => value.toFixed(0).padStart(6)).join('');
  const rows = Object.keys(samples[0] ?? {}).map((title) => {
    const values = samples.map((each) => each[title] ?? 0);
    const half = values.length / 2;
    const growth = Math.max(...values.slice(half)) / Math.max(...values.slice(0, half));
    const outcome = title === REMEMBERED ? 'kept for longer than this run' : verdict(growth <= LEVEL_RATIO);
    return `${row(title, values)}  ${growth.toFixed(2)}×, ${outcome}`;
  });
  const jobs = samples.map((_, index) => (index + 1) * JOBS_PER_SAMPLE);
  return [`${row('Jobs', jobs)}  growth of the peak (aim: at most ${LEVEL_RATIO}×)`, ...rows];
}
