// The cluster on which Heddle and Hadoop are compared.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type LocalCluster, startCluster } from '../../client/start-cluster.ts';
import { millisecondsOf } from '../measure.ts';
import { heddle } from '../programs.ts';
import type { Scratch } from '../scratch.ts';

export const NODES = 3;
/** The scheduler's minimum, in both. */
export const CONTAINER_MB = 1024;
export const CONTAINERS_PER_NODE = 3;
export const NODE_MB = CONTAINERS_PER_NODE * CONTAINER_MB;
/** The AppMaster takes one container. */
export const TASKS_AT_ONCE = NODES * CONTAINERS_PER_NODE - 1;

function clusterFolder(scratch: Scratch): string {
  const folder = scratch.folder('cluster');
  const node = (_: unknown, place: number) => ({ name: `n${place + 1}`, memory: NODE_MB, vcores: CONTAINERS_PER_NODE });
  writeFileSync(join(folder, 'cluster.yaml'), JSON.stringify({ nodes: Array.from({ length: NODES }, node) }));
  return folder;
}

export async function startHeddle(scratch: Scratch): Promise<LocalCluster> {
  const cluster = await startCluster({ folder: clusterFolder(scratch), home: scratch.folder('heddle') });
  scratch.atEnd(cluster.stop);
  return cluster;
}

/** `heddle shell`, from the start of the command to its exit. It fails unless every task succeeds. */
export const timeShell = ({ environment }: LocalCluster, tasks: number, command: string): Promise<number> =>
  millisecondsOf(() => heddle(['shell', '-num_containers', `${tasks}`, '-shell_command', command], environment));
