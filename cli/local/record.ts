// What `up` notes in the home about the cluster that runs there, for a later `up` or `down`.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type ClusterFile, clusterFilePath } from '../../client/connection.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { writePrivately } from '../../lib/system/credentials.ts';
import { BOOT_ID, findProcess, isAlive } from '../../lib/system/processes.ts';

/** Its name among the daemons. Every other daemon has its node's name. */
export const RESOURCE_MANAGER = 'resourcemanager';

export type Settings = Record<string, string>;

export interface Addresses {
  rpc: string;
  web: string;
  /** Set if a ResourceManager serves Hadoop's RPC. */
  hadoop?: string | undefined;
}

/** A pid alone could be another process's by now. */
export interface ProcessId {
  pid: number;
  birth: number;
  boot: string;
}

export const identify = (pid: number): ProcessId => ({ pid, birth: findProcess(pid)?.birth ?? -1, boot: BOOT_ID });

export const isRunning = (process: ProcessId): boolean => process.boot === BOOT_ID && isAlive(process);

export interface DaemonRecord {
  name: string;
  process: ProcessId;
  /** What it was started with, on top of the folder's files. */
  overrides: Settings;
  /** Set once it has been ready. */
  addresses?: Addresses;
  /** A node's own loopback address, under `up --hadoop`. */
  hadoopHost?: string;
}

export interface ClusterRecord {
  /** Lasts from a first `up` to `down`. */
  id: string;
  folder: string | undefined;
  /** The user's -D. */
  settings: Settings;
  daemons: DaemonRecord[];
}

const recordPath = (home: string) => join(home, 'daemons.json');

export function readRecord(home: string): ClusterRecord | undefined {
  const path = recordPath(home);
  try {
    const record: ClusterRecord = JSON.parse(readFileSync(path, 'utf8'));
    if (record.daemons.every((daemon) => daemon.process.pid > 1)) return record;
    throw new Error('it names no process');
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw new HeddleError({ code: 'BAD_DAEMON_RECORD', path, detail: messageOf(error) });
  }
}

const writeJson = (path: string, value: object) => writePrivately(path, `${JSON.stringify(value, undefined, 2)}\n`);

export const writeRecord = (home: string, record: ClusterRecord): void => writeJson(recordPath(home), record);

export const writeClusterFile = (home: string, file: ClusterFile): void => writeJson(clusterFilePath(home), file);

export function forgetCluster(home: string): void {
  rmSync(clusterFilePath(home), { force: true });
  rmSync(recordPath(home), { force: true });
}

export const runningDaemons = (record: ClusterRecord | undefined): DaemonRecord[] =>
  record?.daemons.filter((daemon) => isRunning(daemon.process)) ?? [];
