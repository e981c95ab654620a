// What a cluster whose jobs have all ended must not still have.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { nodeManagerKeys } from '../lib/config/keys/nodemanager.ts';
import { findProcess } from '../lib/system/processes.ts';
import { type ChaosCluster, NODES } from './cluster.ts';
import { commandOf, processesIn } from './processes.ts';

const TIDYING_MS = 15_000;

/** Stops the cluster, and starts it once more. */
export async function findLeftovers(cluster: ChaosCluster, signal: AbortSignal): Promise<string[]> {
  const lasting = async (look: () => Promise<string[]> | string[]) => {
    for (const deadlineMs = performance.now() + TIDYING_MS; ; await pause(100, undefined, { signal })) {
      const found = await look();
      if (found.length === 0 || performance.now() > deadlineMs) return found.map((what) => `left behind: ${what}`);
    }
  };
  const nodes = NODES.map((name) => join(cluster.directory, 'nodes', name));
  const inNodes = (path: string) => nodes.flatMap((node) => entriesOf(join(node, path)));
  const whileUp = await lasting(async () => [
    ...strayProcesses(cluster),
    ...inNodes('disk1/local/usercache').flatMap((user) => entriesOf(join(user, 'appcache'))),
    ...inNodes('state/running'),
    ...(await cluster.client.cluster.listNodes({})).nodes
      .filter(({ state, used }) => state !== 'RUNNING' || used?.memoryMb)
      .map(({ description, state, used }) => `${description?.name}, ${state} with ${used?.memoryMb} MB in use`),
  ]);
  await cluster.stop();
  const afterDown = await lasting(() => strayProcesses(cluster));
  // Clients needed the logs until now. With no retention, each node must know every one of them to be due.
  await cluster.start({ [nodeManagerKeys.logRetentionSeconds.name]: '0' });
  return [...whileUp, ...afterDown, ...(await lasting(() => inNodes('disk1/logs')))];
}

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
