// What a cluster whose jobs have all ended must not still have.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileKeys } from '../lib/config/keys/files.ts';
import { nodeManagerKeys } from '../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../lib/config/keys/resourcemanager.ts';
import { findProcess } from '../lib/system/processes.ts';
import { type ChaosCluster, NODES } from './cluster.ts';
import { commandOf, processesIn } from './processes.ts';

const TIDYING_MS = 15_000;
/** Whole or partial, it is named by its checksum. */
const JOB_FILE = /^[\da-f]{64}-/;

/** With these, the daemons must know all that they have kept to be due. */
const NO_RETENTION = {
  [nodeManagerKeys.logRetentionSeconds.name]: '0',
  [resourceManagerKeys.keptApplications.name]: '1',
  [fileKeys.abandonedAfterMs.name]: '1000',
  [fileKeys.cacheTargetMb.name]: '0',
};

export function findLeftovers(cluster: ChaosCluster, signal: AbortSignal): Promise<string[]> {
  return lasting(signal, async () => [
    ...strayProcesses(cluster),
    ...inUserCaches(cluster, 'appcache'),
    ...inNodes(cluster, 'state/running'),
    ...(await cluster.client.cluster.listNodes({})).nodes
      .filter(({ state, used }) => state !== 'RUNNING' || used?.memoryMb)
      .map(({ description, state, used }) => `${description?.name}, ${state} with ${used?.memoryMb} MB in use`),
  ]);
}

/** Stops the cluster, and starts it once more. It then forgets its jobs, so judge them first. */
export async function findKeptForEver(cluster: ChaosCluster, signal: AbortSignal): Promise<string[]> {
  await cluster.stop();
  const afterDown = await lasting(signal, () => strayProcesses(cluster));
  await cluster.start(NO_RETENTION);
  // The last job is always remembered, so let it be one without files.
  const { status, stderr } = await cluster.heddle(['shell', '-shell_command', 'true'], signal);
  if (status !== 0) return [...afterDown, `a job failed after the last start: ${stderr.trim()}`];
  const kept = await lasting(signal, () => [
    ...inNodes(cluster, 'disk1/logs'),
    ...inUserCaches(cluster, 'filecache'),
    ...readdirSync(cluster.jobFiles)
      .filter((name) => JOB_FILE.test(name))
      .map((name) => join(cluster.jobFiles, name)),
  ]);
  return [...afterDown, ...kept];
}

async function lasting(signal: AbortSignal, look: () => Promise<string[]> | string[]): Promise<string[]> {
  for (const deadlineMs = performance.now() + TIDYING_MS; ; await pause(100, undefined, { signal })) {
    const found = await look();
    if (found.length === 0 || performance.now() > deadlineMs) return found.map((what) => `left behind: ${what}`);
  }
}

const inNodes = (cluster: ChaosCluster, path: string): string[] =>
  NODES.flatMap((name) => entriesOf(join(cluster.directory, 'nodes', name, path)));

const inUserCaches = (cluster: ChaosCluster, cache: string): string[] =>
  inNodes(cluster, 'disk1/local/usercache').flatMap((user) => entriesOf(join(user, cache)));

/** All but the daemons, and the launcher that each NodeManager has as its child. */
function strayProcesses(cluster: ChaosCluster): string[] {
  const daemons = [...cluster.daemons().values()];
  const isLauncher = (pid: number) => daemons.includes(findProcess(pid)?.parent ?? 0);
  return processesIn(cluster.root)
    .filter((pid) => !daemons.includes(pid) && !isLauncher(pid))
    .map((pid) => `process ${pid}, ${JSON.stringify(commandOf(pid).join(' ').slice(-80))}`);
}

const entriesOf = (directory: string): string[] =>
  existsSync(directory) ? readdirSync(directory).map((name) => join(directory, name)) : [];
