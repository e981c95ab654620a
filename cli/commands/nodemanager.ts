import { readPublished } from '../../client/connection.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { nodeManagerKeys } from '../../lib/config/keys/nodemanager.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { tlsKeys } from '../../lib/config/keys/tls.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { namesResourceManagers, resourceManagerAddresses } from '../../lib/config/managers.ts';
import { readSecretFile } from '../../lib/config/text-file.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { nodeTokenFile } from '../../lib/system/credentials.ts';
import { leadsTo } from '../../lib/tls/published.ts';
import { startNodeManager } from '../../services/nodemanager/main.ts';
import { command, parse } from '../arguments.ts';
import { joinDefaults } from '../daemon/network-defaults.ts';
import { type DaemonFlags, runDaemon, withDaemonFlags } from '../daemon/run-daemon.ts';

export function run(args: string[]): Promise<never> {
  const example = 'heddle nodemanager --conf /etc/heddle -D heddle.nodemanager.token-file=node.token';
  const definition = withDaemonFlags(command('nodemanager', 'Run a NodeManager in the foreground.', example)).option(
    '--join <address>',
    'the ResourceManager and its pin, as `heddle join` prints them',
  );
  const { flags } = parse<DaemonFlags & { join?: string }>(definition, args);
  return runDaemon(flags, async ({ folder, overrides, token }, log) => {
    const given = loadConfiguration({ folder, overrides });
    const configuration = await joining(given, flags.join ?? managerInHome(given));
    const node = await startNodeManager({ configuration, token: token ?? findToken(configuration), log });
    const ready = node.registered.then(() => ({ rpc: node.target, web: node.web }));
    return { ready, ended: node.ended, stop: () => node.stop() };
  });
}

async function joining(given: Configuration, target: string | undefined): Promise<Configuration> {
  const configuration = target ? given.with({ [tlsKeys.join.name]: target }, '--join') : given;
  if (!configuration.get(tlsKeys.join)) return configuration;
  return configuration.withDefaults(await joinDefaults(configuration));
}

/** One that serves TLS, unless the node was told where to go. */
function managerInHome(configuration: Configuration): string | undefined {
  if (namesResourceManagers(configuration) || configuration.get(tlsKeys.join)) return undefined;
  const published = readPublished(configuration.get(resourceManagerKeys.stateDirectory));
  return published?.certificateFile && published.rpc;
}

/** HEDDLE_TOKEN, else the token file, else the token of this home's ResourceManager, if that is the one to join. */
function findToken(configuration: Configuration): string {
  const exported = process.env.HEDDLE_TOKEN?.trim();
  if (exported) return exported;
  const directory = configuration.get(resourceManagerKeys.stateDirectory);
  const isOwn = () => leadsTo(readPublished(directory), resourceManagerAddresses(configuration));
  const path = configuration.get(nodeManagerKeys.tokenFile) || (isOwn() && nodeTokenFile(directory));
  const token = path && readSecretFile(path);
  if (!token) throw new HeddleError({ code: 'NO_NODE_TOKEN', key: nodeManagerKeys.tokenFile.name });
  return token;
}
