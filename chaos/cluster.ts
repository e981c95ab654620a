// The cluster under test, in a temporary directory that holds everything that a run writes.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { planCluster } from '../cli/local/plan.ts';
import { readRecord, runningDaemons } from '../cli/local/record.ts';
import { HeddleClient } from '../client/client.ts';
import { EXECUTABLE, type LocalCluster, startCluster } from '../client/start-cluster.ts';
import { fileKeys } from '../lib/config/keys/files.ts';
import { resourceManagerKeys as keys } from '../lib/config/keys/resourcemanager.ts';
import { propertiesXml } from '../lib/config/properties-xml.ts';
import { findProcess, killProcess } from '../lib/system/processes.ts';
import { processesIn } from './processes.ts';

export const NODES = ['n1', 'n2', 'n3'];
export const HEARTBEAT_MS = 200;
/** Of nodes and of AppMasters. */
export const EXPIRY_MS = 5000;

const SETTINGS = {
  [keys.heartbeatMs.name]: `${HEARTBEAT_MS}`,
  [keys.nodeExpiryMs.name]: `${EXPIRY_MS}`,
  [keys.masterExpiryMs.name]: `${EXPIRY_MS}`,
  // Killing AppMasters is the point, so no job may run out of them.
  [keys.masterAttempts.name]: '1000',
  [keys.keptApplications.name]: '1000000',
};

export interface CommandResult {
  status: number | null;
  stdout: string;
  stderr: string;
}

export class ChaosCluster {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'heddle-chaos-')));
  readonly jobFiles = join(this.root, 'job-files');
  private readonly home = join(this.root, 'home');
  private readonly folder = join(this.root, 'cluster');
  private running: { cluster: LocalCluster; client: HeddleClient } | undefined;

  async start(settings: Record<string, string> = {}): Promise<void> {
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(join(this.folder, 'cluster.yaml'), JSON.stringify({ nodes: NODES.map((name) => ({ name })) }));
    writeFileSync(join(this.folder, 'capacity-scheduler.xml'), QUEUES);
    const cluster = await startCluster({
      folder: this.folder,
      home: this.home,
      settings: { ...SETTINGS, [fileKeys.directory.name]: this.jobFiles, ...settings },
    });
    this.running = { cluster, client: new HeddleClient(cluster.connection) };
  }

  get client(): HeddleClient {
    if (!this.running) throw new Error('The cluster is not running');
    return this.running.client;
  }

  /** Holds the daemons' state and logs. */
  get directory(): string {
    return planCluster(this.home, this.folder, {}).directory;
  }

  /** The pids of the daemons that are alive, by name. */
  daemons(): Map<string, number> {
    return new Map(runningDaemons(readRecord(this.home)).map(({ name, process }) => [name, process.pid]));
  }

  /** Runs a command to its end. `signal` kills it. */
  async heddle(args: readonly string[], signal: AbortSignal): Promise<CommandResult> {
    signal.throwIfAborted();
    const child = spawn(process.execPath, [EXECUTABLE, ...args], {
      cwd: this.root,
      env: { ...this.running?.cluster.environment, HEDDLE_HOME: this.home, HADOOP_CONF_DIR: undefined },
      stdio: ['ignore', 'pipe', 'pipe'],
      signal,
      killSignal: 'SIGKILL',
    });
    const [[status], stdout, stderr] = await Promise.all([
      once(child, 'close'),
      text(child.stdout),
      text(child.stderr),
    ]);
    return { status, stdout, stderr };
  }

  async stop(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    running?.client.close();
    await running?.cluster.stop();
  }

  /** Ends every process, even those that the cluster should have ended itself. */
  async destroy(keepsFiles: boolean): Promise<void> {
    try {
      await this.stop();
    } finally {
      for (const leftover of processesIn(this.root).flatMap((pid) => findProcess(pid) ?? [])) killProcess(leftover);
      if (!keepsFiles) rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

/** One queue, with room for many AppMasters at once. */
const QUEUES = propertiesXml({
  'yarn.scheduler.capacity.root.queues': 'default',
  'yarn.scheduler.capacity.root.default.capacity': 100,
  'yarn.scheduler.capacity.maximum-am-resource-percent': 0.5,
});
