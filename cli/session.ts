// What every command that talks to a cluster shares: its flags, and connecting and closing.
import type { Command } from 'commander';
import { HeddleClient } from '../client/client.ts';
import { configurationFolder, findConnection } from '../client/connection.ts';
import { Configuration } from '../lib/config/configuration.ts';
import { address as addressType } from '../lib/config/key.ts';
import { loadConfiguration } from '../lib/config/load.ts';
import { namesResourceManagers, resourceManagerAddresses } from '../lib/config/managers.ts';
import { HeddleError } from '../lib/reasons/reasons.ts';
import { command, lacks, withDefinitions } from './arguments.ts';

export interface SessionFlags {
  conf?: string;
  define?: Record<string, string>;
  json?: boolean;
}

/** A command that takes the SessionFlags. */
export function clientCommand(name: string, description: string, example: string): Command {
  const target = withDefinitions(command(name, description, example))
    .option('--conf <folder>', "a folder of Hadoop's XML files, or one file (default: $HADOOP_CONF_DIR)")
    .option('--jt <host:port>', 'the ResourceManager')
    .option('--json', 'print the result as JSON');
  return target.on('option:jt', (address: string) => {
    target.setOptionValue('define', { ...target.getOptionValue('define'), ...trackerSetting(address) });
  });
}

/** What `-jt` stands for. */
export function trackerSetting(address: string | undefined): Record<string, string> {
  if (address === 'local') lacks('jt local', 'local runner');
  if (address === undefined) return {};
  if (!addressType.parse(address)) throw new HeddleError({ code: 'BAD_TRACKER', given: address });
  return { 'yarn.resourcemanager.address': address };
}

export function configurationOf({ conf, define }: SessionFlags): Configuration {
  return loadConfiguration({ folder: conf ?? configurationFolder(process.env), overrides: define });
}

export async function withClient<T>(
  flags: SessionFlags,
  work: (client: HeddleClient) => Promise<T>,
  configuration = configurationOf(flags),
): Promise<T> {
  const client = new HeddleClient(
    findConnection({ ...process.env, ...namedAddress(flags, configuration) }, configuration),
  );
  try {
    return await work(client);
  } finally {
    client.close();
  }
}

/** An address in a file yields to a running local cluster, but one on the command line yields to nothing. */
function namedAddress({ define = {} }: SessionFlags, configuration: Configuration): { HEDDLE_RM?: string } {
  const given = Configuration.of(define);
  if (!namesResourceManagers(given)) return {};
  return { HEDDLE_RM: resourceManagerAddresses(configuration) };
}
