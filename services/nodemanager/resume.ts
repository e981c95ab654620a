// A node's runtime over its real processes and disks. It needs no network, so `heddle down` can use it on a dead node.
import { existsSync } from 'node:fs';
import type { Configuration } from '../../lib/config/configuration.ts';
import { type Log, silentLog } from '../../lib/log.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';
import { ProcessHost } from './containers/process-host.ts';
import { Accounts } from './isolation/accounts.ts';
import { LimitMonitor } from './limits/monitor.ts';
import type { Fetch } from './localization/download.ts';
import { LocalizingHost } from './localization/localizing-host.ts';
import { Opened } from './opened.ts';
import { DEAD_WIRE, NodeRuntime, type NodeRuntimeOptions } from './runtime.ts';
import { nodeEnvironment } from './script/node-environment.ts';
import { type NodeSettings, readSettings } from './settings.ts';
import { type NodeState, openState } from './state/directory.ts';

/** How long a stopping node waits for processes that have had SIGKILL. */
const KILL_WAIT_MS = 5000;

/** Adopts whatever the last NodeManager left running. */
export function resume(
  { configuration, token, log }: { configuration: Configuration; token: string; log: Log },
  { description, retention, diskPolicy, killDelayMs, stateDirectory, limits, accountPolicy }: NodeSettings,
  state: NodeState,
  opened: Opened,
  {
    fetch,
    ...link
  }: Pick<NodeRuntimeOptions, 'dial' | 'probe' | 'faults' | 'onRegistered' | 'onToken' | 'onRefused'> & {
    fetch: Fetch;
  },
): NodeRuntime {
  const environment = nodeEnvironment(configuration, description, token);
  // The runtime adopts containers as it is made, and knows of no hung disk by then.
  let runtime: NodeRuntime | undefined;
  const isOnHungDisk = (path: string) => runtime?.isOnHungDisk(path) ?? false;
  const accounts = accountPolicy && new Accounts(accountPolicy, clock);
  const runsAsSubmitter = accounts !== undefined;
  const runner = opened.add(
    new ProcessHost({
      directory: state.runDirectory,
      environment,
      killDelayMs,
      runsAsSubmitter,
      isOnHungDisk,
      clock,
      log,
    }),
  );
  const host = opened.add(
    new LocalizingHost(runner, { configuration, description, stateDirectory, fetch, accounts, clock, log }),
  );
  runtime = opened.add(
    new NodeRuntime({ description, retention, diskPolicy, clock, host, store: state.journal, log, ...link }),
  );
  runtime.onContainerEnd((containerId) => runner.release(containerId));
  runner.sweep(runtime.isRunning.bind(runtime));
  host.sweep();
  opened.add(new LimitMonitor(limits, clock, runtime, (containerId) => runner.leaderOf(containerId)));
  return runtime;
}

export function drain(runtime: NodeRuntime, { killDelayMs }: NodeSettings): Promise<void> {
  return new Promise((resolve) => runtime.shutdown(killDelayMs + KILL_WAIT_MS, resolve));
}

/** Kills the containers of a NodeManager that is dead. Its next start reports them as aborted. */
export async function endLeftoverContainers(configuration: Configuration): Promise<void> {
  const settings = readSettings(configuration);
  if (!existsSync(settings.stateDirectory)) return;
  const opened = new Opened();
  try {
    const state = opened.add(await openState(settings.stateDirectory, silentLog));
    const link = { dial: () => DEAD_WIRE, async *fetch() {} };
    await drain(resume({ configuration, token: '', log: silentLog }, settings, state, opened, link), settings);
  } finally {
    await opened.closeAll();
  }
}
