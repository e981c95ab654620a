import { existsSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { Configuration } from '../../lib/config/configuration.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { withHomeLock } from './home-lock.ts';
import {
  type ClusterRecord,
  type DaemonRecord,
  forgetCluster,
  isRunning,
  RESOURCE_MANAGER,
  readRecord,
} from './record.ts';

const GRACE_MS = 10_000;
const CHECK_INTERVAL_MS = 10;

/** False if there was no cluster, or if it was not the one with this id. */
export async function stopClusterIn(home: string, id?: string): Promise<boolean> {
  if (!existsSync(home)) return false;
  return withHomeLock(home, async () => {
    const record = readRecord(home);
    if (!record || (id !== undefined && id !== record.id)) return false;
    await stopCluster(home, record);
    return true;
  });
}

/** The caller holds the lock. The record stays until all is gone, so that another `down` can try again. */
export async function stopCluster(home: string, record: ClusterRecord): Promise<void> {
  await stopProcesses(record);
  forgetCluster(home);
}

/** Nodes go first, so that the ResourceManager learns that their containers were stopped. */
export async function stopProcesses(record: ClusterRecord): Promise<void> {
  const nodes = record.daemons.filter(({ name }) => name !== RESOURCE_MANAGER);
  const outcomes = await Promise.allSettled(nodes.map(stopNode));
  await Promise.all(record.daemons.filter(({ name }) => name === RESOURCE_MANAGER).map(stopDaemon));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

async function stopNode(node: DaemonRecord): Promise<void> {
  const [{ endLeftoverContainers }] = await Promise.all([
    import('../../services/nodemanager/resume.ts'),
    stopDaemon(node),
  ]);
  // The folder's files are not read: they may have changed or gone since `up`.
  await endLeftoverContainers(Configuration.of(node.overrides));
}

export async function stopDaemon(daemon: DaemonRecord): Promise<void> {
  // A suspended process acts on SIGTERM only once it runs again.
  if (await endsAfter(daemon, ['SIGTERM', 'SIGCONT'])) return;
  if (await endsAfter(daemon, ['SIGKILL'])) return;
  throw new HeddleError({ code: 'DAEMON_WILL_NOT_STOP', name: daemon.name, pid: daemon.process.pid });
}

async function endsAfter({ process: target }: DaemonRecord, signals: readonly NodeJS.Signals[]): Promise<boolean> {
  try {
    for (const signal of signals) if (isRunning(target)) process.kill(target.pid, signal);
  } catch {
    // It has just ended, or it is another user's.
    return !isRunning(target);
  }
  for (const deadline = performance.now() + GRACE_MS; isRunning(target); await pause(CHECK_INTERVAL_MS)) {
    if (performance.now() > deadline) return false;
  }
  return true;
}
