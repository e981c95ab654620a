import { findConnection, heddleHome, readClusterFile, sparkVariables } from '../../client/connection.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { parse } from '../arguments.ts';
import { clientCommand, configurationOf, type SessionFlags } from '../session.ts';
import { configuredSites, printExports, webInHome } from '../shell-exports.ts';

export async function run(args: string[]): Promise<undefined> {
  const definition = clientCommand(
    'env',
    'Print the exports that reach the cluster in this home, and a link that signs in to its dashboard.',
    'eval "$(heddle env)"',
  );
  const { flags } = parse<SessionFlags>(definition, args);
  const configuration = configurationOf(flags);
  // Earlier exports are left out, so that running this again replaces them.
  const home = heddleHome(process.env);
  const found = findConnection({ HEDDLE_HOME: home }, configuration);
  const connection = { ...found, token: found.token ?? forwardedToken(home, flags) };
  const { address } = connection;
  const noted = webInHome(address, configuration);
  const isWebGiven = flags.define?.[resourceManagerKeys.webAddress.name] !== undefined;
  const web = noted && !isWebGiven ? noted : { ...noted, sites: configuredSites(address, configuration) };
  const more = readClusterFile(home)?.hadoop ? sparkVariables(home, process.env) : undefined;
  printExports(connection, web, flags.json, more);
}

/** An address on the command line is where others reach this home's ResourceManager, such as a port that Docker publishes. */
function forwardedToken(home: string, { conf, define = {} }: SessionFlags): string | undefined {
  const { [clusterKeys.resourceManagerAddress.name]: forwarded, ...others } = define;
  if (forwarded === undefined) return undefined;
  return findConnection({ HEDDLE_HOME: home }, configurationOf({ conf, define: others })).token;
}
