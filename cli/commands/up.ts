import { setTimeout as pause } from 'node:timers/promises';
import { heddleHome } from '../../client/connection.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { counted, listed, partitionName, printable } from '../../lib/reasons/wording.ts';
import { command, parse, withDefinitions } from '../arguments.ts';
import { INTERRUPTED_STATUS, interruption } from '../interruption.ts';
import { withHomeLock } from '../local/home-lock.ts';
import { logDirectory } from '../local/launch.ts';
import { resolveFolder } from '../local/plan.ts';
import { isRunning, readRecord, runningDaemons, type Settings } from '../local/record.ts';
import { type Started, startMissing } from '../local/start.ts';
import { stopClusterIn, stopProcesses } from '../local/stop.ts';
import { print, printJson, say } from '../output.ts';

const NOTHING_MISSING =
  'Everything was running already. `heddle rmadmin -refreshQueues` applies changes to the queues; others need `heddle down`.';
const WATCH_INTERVAL_MS = 250;

interface Flags {
  detach?: boolean;
  define?: Settings;
  hadoop?: boolean;
  json?: boolean;
}

export async function run(args: string[]): Promise<number> {
  const definition = command(
    'up',
    'Start a cluster on this machine, or what is missing of it.',
    'heddle up examples/labels',
  )
    .argument('[folder]', 'holds any of cluster.yaml, capacity-scheduler.xml, yarn-site.xml and the like')
    .option('-d, --detach', 'return once every node has registered, and leave the cluster running')
    .option('--hadoop', "also serve Hadoop's RPC, for Spark; any local user can then act under any name")
    .option('--json', 'print the addresses and process ids as JSON');
  const { flags, operands } = parse<Flags>(withDefinitions(definition), args);
  const home = heddleHome(process.env);
  const folder = operands[0] === undefined ? undefined : resolveFolder(operands[0]);
  const signal = interruption();
  const request = {
    home,
    folder,
    settings: { ...flags.define, ...(flags.hadoop && { [hadoopKeys.isEnabled.name]: 'true' }) },
    signal,
    warn: (text: string) => say(`warning: ${text}`),
  };
  let started: Started;
  try {
    started = await withHomeLock(home, () => startMissing(request), signal);
  } catch (error) {
    if (signal.aborted) return INTERRUPTED_STATUS;
    throw error;
  }
  describe(started, flags);
  if (flags.detach) return 0;
  // `startCluster` waits for this.
  process.send?.('ready', () => {});
  say('Press Ctrl-C to stop it. Submit jobs from another terminal.');
  await watch(home, started, signal);
  await stopClusterIn(home, started.record.id);
  say('The cluster is stopped.');
  return 0;
}

function describe({ record, plan, file: { rpc, web, hadoop, pids }, names }: Started, { json }: Flags): void {
  const logs = logDirectory(plan.directory);
  const elsewhere = process.env.HEDDLE_RM?.trim();
  if (elsewhere && elsewhere !== rpc) say(`warning: ${explain({ code: 'EXPORTS_OUTDATED', elsewhere }).message}`);
  if (json) {
    printJson({ rpc, web, hadoop, pids, folder: record.folder, logs, started: names });
    return;
  }
  if (names.length === 0) say(NOTHING_MISSING);
  else if (names.length < record.daemons.length) say(`Started what was missing: ${listed(names)}.`);
  const partitions = [...new Set(plan.nodes.map(({ label }) => label))].map((label) => {
    const members = plan.nodes.filter((node) => node.label === label).map(({ name }) => name);
    return `  ${listed(members)} in ${partitionName(label)}`;
  });
  print(
    `Heddle is up at ${rpc}, with ${counted(plan.nodes.length, 'node')}.`,
    ...partitions,
    `Dashboard: ${web}/cluster (\`heddle env\` prints a link that signs in)`,
    ...(hadoop ? [`Hadoop's RPC: ${hadoop} (\`heddle env\` exports HADOOP_CONF_DIR for Spark)`] : []),
    `Logs: ${printable(logs)}`,
  );
}

/** Tells of daemons that die, until Ctrl-C or `down`. Another `up` may have started some, so not all are children. */
async function watch(home: string, started: Started, signal: AbortSignal): Promise<void> {
  let record = started.record;
  let running = record.daemons;
  while (await pause(WATCH_INTERVAL_MS, true, { signal }).catch(() => false)) {
    const dead = running.filter((daemon) => !isRunning(daemon.process));
    // `down` holds the lock, so the daemons that it stops are not taken for dead.
    const current = dead.length > 0 ? await withHomeLock(home, async () => readRecord(home)) : readRecord(home);
    // If the home was deleted, nothing else could stop them.
    if (current?.id !== record.id) return runningDaemons(record).length > 0 ? stopProcesses(record) : undefined;
    const logs = logDirectory(started.plan.directory);
    for (const { name } of dead) say(explain({ code: 'DAEMON_DIED', name, logs }).message);
    record = current;
    running = runningDaemons(record);
  }
}
