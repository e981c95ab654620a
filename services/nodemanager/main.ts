import { heddleHome } from '../../client/connection.ts';
import { every } from '../../lib/clock.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { resourceManagerAddresses } from '../../lib/config/managers.ts';
import type { Log } from '../../lib/log.ts';
import { isExpulsion } from '../../lib/protocol/expulsion.ts';
import { CallersDefinition, FilesDefinition, ResourceTrackerDefinition } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';
import { siteOf, withPin } from '../../lib/tls/target.ts';
import { ThreadProbe } from './health/disk-probe.ts';
import { ScriptChecker } from './health/script-checker.ts';
import { Callers } from './http/callers.ts';
import { requireIsolation } from './isolation/readiness.ts';
import { listen } from './listeners.ts';
import { Opened } from './opened.ts';
import { drain, resume } from './resume.ts';
import type { NodeRuntime } from './runtime.ts';
import { PROGRAMS } from './script/node-environment.ts';
import { type NodeSettings, readSettings } from './settings.ts';
import { openState, requireDirectories, runDirectoryIn } from './state/directory.ts';
import { OwnToken } from './state/own-token.ts';

export { endLeftoverContainers } from './resume.ts';

export interface NodeManagerOptions {
  configuration: Configuration;
  token: string;
  log: Log;
}

export interface NodeManager {
  name: string;
  /** host:port */
  rpc: string;
  /** `rpc`, with its pin under TLS. */
  target: string;
  /** A URL. */
  web: string;
  /** Stays pending while the ResourceManager is away. Rejects if it refuses the node first. */
  registered: Promise<void>;
  /** Settles once the node has stopped. Rejects if the ResourceManager refused it for good. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

export async function startNodeManager(options: NodeManagerOptions): Promise<NodeManager> {
  const { configuration, token, log } = options;
  const settings = readSettings(configuration);
  const resourceManager = resourceManagerAddresses(configuration);
  await checkIsolation(options, settings);
  const opened = new Opened();
  const [registered, ended] = [deferred(), deferred()];
  let runtime: NodeRuntime | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (refusal?: HeddleError) => {
    stopping ??= (async () => {
      if (runtime && (isExpulsion(refusal?.reason) || !settings.supervised)) await drain(runtime, settings);
      await opened.closeAll();
      if (refusal) for (const { reject } of [registered, ended]) reject(refusal);
      ended.resolve();
    })();
    return stopping;
  };
  try {
    const state = opened.add(await openState(settings.stateDirectory, log));
    const probe = settings.diskChecks && opened.add(new ThreadProbe(settings.diskChecks.timeoutMs, clock));
    const channel = opened.add(new RpcChannel('ResourceManager', resourceManager));
    const own = new OwnToken(token, settings.stateDirectory, log);
    const { identify, checkViewer } = own.stub(channel, CallersDefinition);
    const callers = new Callers(identify, clock);
    const description = await listen(options, settings, () => runtime, callers, checkViewer, opened);
    runtime = resume(options, { ...settings, description }, state, opened, {
      probe,
      dial: own.stub(channel, ResourceTrackerDefinition).heartbeat,
      fetch: own.stub(channel, FilesDefinition).fetch,
      faults: settings.allowsFaults ? { crash: () => process.kill(process.pid, 'SIGKILL') } : undefined,
      onRegistered: registered.resolve,
      onToken: (renewed) => own.renew(renewed),
      onRefused: (reason) => void stop(new HeddleError(reason)),
    });
    await watchDisks(runtime, settings, opened);
    const { name, address: rpc } = description;
    const web = siteOf(description);
    log.info({ node: name, rpc, web, hadoop: description.hadoopAddress, resourceManager }, 'NodeManager started');
    joinCluster(runtime, settings, log, opened);
    const target = withPin(rpc, description.pin);
    return { name, rpc, target, web, registered: registered.promise, ended: ended.promise, stop: () => stop() };
  } catch (error) {
    await opened.closeAll();
    throw error;
  }
}

async function checkIsolation(
  { configuration, log }: NodeManagerOptions,
  { accountPolicy, description, stateDirectory }: NodeSettings,
): Promise<void> {
  if (!accountPolicy) {
    log.info({ exposes: explain({ code: 'ACCOUNT_IS_SHARED' }).message }, "containers share the daemon's account");
    return;
  }
  const disks = [...description.localDirectories, ...description.logDirectories].map(({ path }) => path);
  await requireIsolation({
    homes: [heddleHome(process.env), configuration.get(clusterKeys.home) ?? []].flat(),
    directories: [...disks, stateDirectory, runDirectoryIn(stateDirectory)],
    programs: [process.execPath, ...Object.values(PROGRAMS)],
  });
  log.info({ ...accountPolicy }, 'containers run as their submitters');
}

/** The first check comes before the node joins, so that it never offers a directory that it cannot use. */
async function watchDisks(runtime: NodeRuntime, { diskChecks }: NodeSettings, opened: Opened): Promise<void> {
  if (!diskChecks) return;
  await new Promise<void>((resolve) => runtime.checkDisks(resolve));
  requireDirectories(runtime.description);
  opened.add({ close: every(clock, diskChecks.intervalMs, () => runtime.checkDisks()) });
}

/** Starts the health checks, and connects. It returns at once, so that a node can be stopped while a script hangs. */
function joinCluster(runtime: NodeRuntime, settings: NodeSettings, log: Log, opened: Opened): void {
  const { healthScripts, checksHealthFirst, description } = settings;
  const unheard = new Set<string>();
  for (const script of healthScripts) {
    const checker = new ScriptChecker(script, description.name, clock, (report) => {
      runtime.reportHealth(script.name, report);
      if (unheard.delete(script.name) && unheard.size === 0) runtime.connect();
    });
    if (!checker.isRunnable) {
      log.warn({ script: script.name, path: script.path }, 'skipped a health script that is not an executable file');
      continue;
    }
    if (checksHealthFirst) unheard.add(script.name);
    opened.add(checker).start();
  }
  if (unheard.size === 0) runtime.connect();
}

function deferred() {
  let resolve = () => {};
  let reject = (_error: Error) => {};
  const promise = new Promise<void>((...settlers) => {
    [resolve, reject] = settlers;
  });
  // A caller may wait on only one of the two.
  promise.catch(() => {});
  return { promise, resolve, reject };
}
