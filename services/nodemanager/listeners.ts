// Opens a node's ports: gRPC, HTTP and, if it is enabled, Hadoop's RPC.
import { hostname } from 'node:os';
import { join } from 'node:path';
import { type Address, formatAddress } from '../../lib/address.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { nodeManagerKeys as keys } from '../../lib/config/keys/nodemanager.ts';
import { serveHttp } from '../../lib/http/server.ts';
import type { Log } from '../../lib/log.ts';
import type { NodeDescription } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { RpcServer } from '../../lib/rpc/server.ts';
import { systemClock as clock } from '../../lib/system/clock.ts';
import { protectionOf } from '../../lib/tls/identity.ts';
import type { Callers } from './http/callers.ts';
import type { Opened } from './opened.ts';
import { type CheckViewer, nodeOperations } from './operations/operations.ts';
import type { NodeRuntime } from './runtime.ts';
import type { NodeSettings } from './settings.ts';

/** Returns the description with the addresses that were bound. */
export async function listen(
  { configuration, log }: { configuration: Configuration; log: Log },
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
