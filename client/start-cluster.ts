import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { clusterKeys } from '../lib/config/keys/cluster.ts';
import { hadoopKeys } from '../lib/config/keys/hadoop.ts';
import { resourceManagerKeys } from '../lib/config/keys/resourcemanager.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';
import { makeTemporaryDirectory } from '../lib/system/temporary.ts';
import { type Connection, clusterFilePath, readClusterFile, sparkVariables } from './connection.ts';

/** The same path from this source file and from its bundle. */
export const EXECUTABLE = fileURLToPath(new URL('../dist/heddle.js', import.meta.url));

/** Keeps a throw-away cluster off the usual ports. */
export const FREE_PORT_FLAGS = [
  clusterKeys.resourceManagerAddress,
  resourceManagerKeys.webAddress,
  hadoopKeys.resourceManagerAddress,
].map(({ name }) => `-D${name}=127.0.0.1:0`);

export interface ClusterOptions {
  /** A cluster folder. Without one, the cluster has two nodes and the queue `default`. */
  folder?: string;
  /** Without one, a temporary home is made, and `stop` deletes it. */
  home?: string;
  /** Configuration keys, as with -D. */
  settings?: Record<string, string>;
  /** As with `up --hadoop`. `environment` then has HADOOP_CONF_DIR and SPARK_LOCAL_IP, for Spark. */
  hadoop?: boolean;
}

export interface LocalCluster {
  home: string;
  /** For `new HeddleClient`. */
  connection: Connection;
  web: string;
  /** Where Hadoop's RPC is served, if it is. */
  hadoop: string | undefined;
  /** This process's variables, changed so that `heddle` commands reach this cluster. */
  environment: NodeJS.ProcessEnv;
  stop(): Promise<void>;
}

/**
 * Starts a cluster of real processes on free ports, and resolves once every node has registered.
 * The cluster stops by itself if this process ends first, however it ends.
 */
export async function startCluster({
  folder,
  home: given,
  settings,
  hadoop,
}: ClusterOptions = {}): Promise<LocalCluster> {
  const home = resolve(given ?? makeTemporaryDirectory('heddle-'));
  const { HEDDLE_RM: _address, HEDDLE_TOKEN: _token, ...inherited } = process.env;
  const environment = { ...inherited, HEDDLE_HOME: home, ...(hadoop && sparkVariables(home, inherited)) };
  const definitions = [
    ...FREE_PORT_FLAGS,
    ...(hadoop ? ['--hadoop'] : []),
    ...Object.entries(settings ?? {}).map(([key, value]) => `-D${key}=${value}`),
  ];
  // In a session of its own, `up` outlives a Ctrl-C for long enough to stop the cluster.
  const up = spawn(process.execPath, [EXECUTABLE, 'up', ...definitions, ...(folder ? [resolve(folder)] : [])], {
    env: environment,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const messages = up.stderr ? text(up.stderr) : Promise.resolve('');
  const deleteHome = () => given === undefined && rmSync(home, { recursive: true, force: true });
  const file = (await isReady(up)) ? readClusterFile(home) : undefined;
  if (!file) {
    const detail = await messages;
    deleteHome();
    throw new HeddleError({ code: 'CLUSTER_DID_NOT_START', detail });
  }
  async function stop(): Promise<void> {
    up.kill('SIGTERM');
    await messages;
    // The caller may have run `down` and `up` in this home since.
    if (existsSync(clusterFilePath(home))) {
      await promisify(execFile)(process.execPath, [EXECUTABLE, 'down'], { env: environment });
    }
    deleteHome();
  }
  return {
    home,
    connection: { address: file.rpc, token: file.token },
    web: file.web,
    hadoop: file.hadoop,
    environment,
    stop,
  };
}

function isReady(up: ChildProcess): Promise<boolean> {
  return new Promise((settle, fail) => {
    up.once('message', () => settle(true));
    up.once('exit', () => settle(false));
    up.once('error', fail);
  });
}
