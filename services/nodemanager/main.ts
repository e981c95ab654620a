import { hostname } from 'node:os';
import { join } from 'node:path';
import { heddleHome } from '../../client/connection.ts';
import { type Address, formatAddress } from '../../lib/address.ts';
import { every } from '../../lib/clock.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { nodeManagerKeys as keys } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerAddresses } from '../../lib/config/managers.ts';
import { serveHttp } from '../../lib/http/server.ts';
import type { Log } from '../../lib/log.ts';
import { isExpulsion } from '../../lib/protocol/expulsion.ts';
import {
  CallersDefinition,
  FilesDefinition,
  type NodeDescription,
  ResourceTrackerDefinition,
} from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { RpcServer } from '../../lib/rpc/server.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';
import { protectionOf } from '../../lib/tls/identity.ts';
import { siteOf } from '../../lib/tls/target.ts';
import { ThreadProbe } from './health/disk-probe.ts';
import { ScriptChecker } from './health/script-checker.ts';
import { Callers } from './http/callers.ts';
import { requireIsolation } from './isolation/readiness.ts';
import { Opened } from './opened.ts';
import { type CheckViewer, nodeOperations } from './operations/operations.ts';
import { drain, resume } from './resume.ts';
import type { NodeRuntime } from './runtime.ts';
import { type NodeSettings, PROGRAMS, readSettings } from './settings.ts';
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
    return { name, rpc, web, registered: registered.promise, ended: ended.promise, stop: () => stop() };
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

/** Returns the description with the addresses that were bound. */
async function listen(
  { configuration, log }: NodeManagerOptions,
  { description: node, limits, stateDirectory }: NodeSettings,
  runtime: () => NodeRuntime | undefined,
  callers: Callers,
  checkViewer: CheckViewer,
  opened: Opened,
): Promise<NodeDescription> {
  const place = {
    directory: join(stateDirectory, 'tls'),
    hosts: [configuration.get(keys.webAddress).host, hostname()],
  };
  const protection = await protectionOf(configuration, place, clock.now());
  const endpoint = (key: Key<Address>) => {
    const { host, port } = configuration.get(key);
    return { address: { host: configuration.get(keys.bindHost) || host, port }, key: key.name, ...protection };
  };
  const advertised = (key: Key<Address>, port: number) => {
    const { host } = configuration.get(key);
    return formatAddress({ host: ['0.0.0.0', '::'].includes(host) ? hostname() : host, port });
  };
  const starting = explain({ code: 'NODE_NOT_REGISTERED', node: node.name });
  const operations = nodeOperations(node, runtime, limits.memory !== undefined, checkViewer, configuration);
  const problem = () => (runtime() ?? { problem: starting }).problem?.message;
  const port = await opened.add(new RpcServer(operations, log, () => !problem())).listen(endpoint(keys.address));
  const web = await serveHttp(endpoint(keys.webAddress), {
    quotas: operations.quotas,
    problem,
    loadRoutes: async () => (await import('./http/routes.ts')).routesOf({ operations, callers, configuration, log }),
  });
  opened.add(web);
  let hadoopAddress: string | undefined;
  if (configuration.get(hadoopKeys.isEnabled)) {
    const key = hadoopKeys.nodeManagerAddress;
    const keyring = () => {
      const running = runtime();
      if (!running) throw new HeddleError(starting);
      return running.keys;
    };
    // Its host is the node's identity, so the bind host does not replace a host that is given for it alone.
    const address = configuration.get(key);
    const isUsualHost = address.host === configuration.get(keys.address).host;
    const where = isUsualHost ? endpoint(key) : { ...endpoint(key), address };
    const { listenForHadoop } = await import('./hadoop/listener.ts');
    const listener = opened.add(await listenForHadoop(where, { operations, keys: keyring, stateDirectory, log }));
    hadoopAddress = advertised(key, listener.port);
  }
  return {
    ...node,
    address: advertised(keys.address, port),
    httpAddress: advertised(keys.webAddress, web.port),
    hadoopAddress,
    pin: protection.identity?.pin ?? '',
  };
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
