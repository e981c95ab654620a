import { readFileSync } from 'node:fs';
import { bracketed } from '../../lib/address.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { nodeTokenFile, writePrivately } from '../../lib/system/credentials.ts';
import { startResourceManager } from '../../services/resourcemanager/main.ts';
import { command, parse } from '../arguments.ts';
import { networkDefaults } from '../daemon/network-defaults.ts';
import { type DaemonFlags, runDaemon, withDaemonFlags } from '../daemon/run-daemon.ts';

export function run(args: string[]): Promise<never> {
  const definition = withDaemonFlags(
    command('resourcemanager', 'Run a ResourceManager in the foreground.', 'heddle resourcemanager --conf /etc/heddle'),
  )
    .option('--node-token-file <file>', 'also write the token that nodes join with here, apart from the secret')
    .option('--network [host]', 'serve other machines, over TLS, under this name (default: its outward address)');
  const { flags } = parse<DaemonFlags & { nodeTokenFile?: string; network?: string | true }>(definition, args);
  return runDaemon(flags, async ({ folder, overrides }, log) => {
    const named = typeof flags.network === 'string' && {
      [clusterKeys.resourceManagerHost.name]: bracketed(flags.network),
    };
    const read = () => loadConfiguration({ folder, overrides: { ...overrides, ...named } });
    const defaults = flags.network ? await networkDefaults(read()) : {};
    const load = () => read().withDefaults(defaults);
    const tokensWritten = (stateDirectory: string) => {
      if (flags.nodeTokenFile) shareNodeToken(stateDirectory, flags.nodeTokenFile);
    };
    const manager = await startResourceManager({ load, log, tokensWritten });
    if (flags.network) log.info({}, 'run `heddle join --node NAME` here for the command that adds a machine');
    const ready = Promise.resolve({ rpc: manager.rpc, web: manager.web, hadoop: manager.hadoop });
    return { ready, ended: manager.ended, stop: () => manager.stop() };
  });
}

function shareNodeToken(stateDirectory: string, path: string): void {
  try {
    writePrivately(path, readFileSync(nodeTokenFile(stateDirectory), 'utf8'));
  } catch (error) {
    throw new HeddleError({ code: 'CANNOT_WRITE_TOKEN', path, detail: messageOf(error) });
  }
}
