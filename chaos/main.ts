// Usage: npm run chaos -- [--faults N] [--seed N] [--keep]
import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { INTERRUPTED_STATUS, interruption } from '../cli/interruption.ts';
import { print, say } from '../cli/output.ts';
import { messageOf } from '../lib/reasons/reasons.ts';
import { counted } from '../lib/reasons/wording.ts';
import { HAS_PROC } from '../lib/system/processes.ts';
import { Random } from '../sim/random.ts';
import { ChaosCluster } from './cluster.ts';
import { Faults } from './faults.ts';
import { JobStream } from './job-stream.ts';
import { findKeptForEver, findLeftovers } from './leftovers.ts';
import { mapReduceJob } from './mapreduce-job.ts';
import { shellJob } from './shell-job.ts';

const JOB_KINDS = [shellJob, shellJob, mapReduceJob];
/** How long jobs may take to end after the last fault. */
const SETTLING_MS = 60_000;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number of up to nine digits.');
  return Number(text);
}

/** Resolves to the violations. */
async function run(cluster: ChaosCluster, count: number, seed: number, signal: AbortSignal): Promise<string[]> {
  await cluster.start();
  const faults = new Faults(cluster, signal, say);
  const stream = new JobStream(cluster, JOB_KINDS, seed);
  try {
    await faults.inflict(count, Random.of(seed));
  } catch (error) {
    await stream.finish(AbortSignal.abort());
    throw error;
  }
  const settled = new AbortController();
  const timer = setTimeout(() => settled.abort(), SETTLING_MS);
  await stream.finish(AbortSignal.any([signal, settled.signal]));
  clearTimeout(timer);
  signal.throwIfAborted();
  const leftovers = await findLeftovers(cluster, signal);
  const { jobs, followed, tasks, reruns, violations } = await stream.judge(faults.absences);
  const kinds = [...faults.tally].sort().map(([kind, times]) => `${kind} ${times}`);
  print(
    `${counted(count, 'fault')}: ${kinds.join(', ')}`,
    `${counted(jobs, 'job')}, ${followed} followed by a client, with ${counted(tasks, 'shell task')}`,
    `${counted(faults.absences.longOnes, 'absence')} long enough to lose a node, ${counted(reruns, 'rerun')}`,
  );
  return [...violations, ...leftovers, ...(await findKeptForEver(cluster, signal))];
}

const command = new Command('npm run chaos --')
  .description('Kill and pause the processes of a throw-away cluster under a stream of jobs.')
  .option('--faults <count>', 'how many kills and pauses', wholeNumber, 200)
  .option('--seed <number>', 'chooses the faults and the jobs; random by default', wholeNumber)
  .option('--keep', "keep the run's directory, with all logs and traces")
  .parse();
if (!HAS_PROC) command.error('Chaos runs need Linux, to find processes through /proc.');
const { faults, seed = randomInt(1e9), keep = false } = command.opts<{ faults: number; seed?: number; keep?: true }>();

// Extra certificates can triple the time that each process takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;
const signal = interruption();
const cluster = new ChaosCluster();
print(`Seed ${seed}, in ${cluster.root}`);
const violations = await run(cluster, faults, seed, signal).catch((error) => [messageOf(error)]);
await cluster.destroy(keep);
const seconds = Math.round(performance.now() / 1000);
if (signal.aborted) {
  print(`Interrupted. The seed was ${seed}.`);
  process.exitCode = INTERRUPTED_STATUS;
} else if (violations.length > 0) {
  print(...violations, `FAILED in ${seconds} s. Try: npm run chaos -- --faults ${faults} --seed ${seed} --keep`);
  process.exitCode = 1;
} else {
  print(`Passed in ${seconds} s, with seed ${seed}.`);
}
