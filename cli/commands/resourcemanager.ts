import { readFileSync } from 'node:fs';
import { loadConfiguration } from '../../lib/config/load.ts';
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { nodeTokenFile, writePrivately } from '../../lib/system/credentials.ts';
import { startResourceManager } from '../../services/resourcemanager/main.ts';
import { command, parse } from '../arguments.ts';
import { type DaemonFlags, runDaemon, withDaemonFlags } from '../daemon.ts';

export function run(args: string[]): Promise<never> {
  const definition = withDaemonFlags(
    command('resourcemanager', 'Run a ResourceManager in the foreground.', 'heddle resourcemanager --conf /etc/heddle'),
  ).option('--node-token-file <file>', 'also write the token that nodes join with here, apart from the secret');
  const { flags } = parse<DaemonFlags & { nodeTokenFile?: string }>(definition, args);
  return runDaemon(flags, async ({ folder, overrides }, log) => {
    const load = () => loadConfiguration({ folder, overrides });
    const tokensWritten = (stateDirectory: string) => {
      if (flags.nodeTokenFile) shareNodeToken(stateDirectory, flags.nodeTokenFile);
    };
    const manager = await startResourceManager({ load, log, tokensWritten });
    const ready = Promise.resolve({ rpc: manager.rpc, web: manager.web });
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
