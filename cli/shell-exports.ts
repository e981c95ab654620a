// What a shell needs to reach a cluster, for `env` and `join`.
import { type Connection, heddleHome, readClusterFile, readPublished } from '../client/connection.ts';
import type { Configuration } from '../lib/config/configuration.ts';
import { resourceManagerKeys } from '../lib/config/keys/resourcemanager.ts';
import { addressesOfManagers } from '../lib/config/managers.ts';
import { printable } from '../lib/reasons/wording.ts';
import { shellWord } from '../lib/text/shell-word.ts';
import { siteOf, splitTarget } from '../lib/tls/target.ts';
import { print, printJson } from './output.ts';

interface Web {
  sites: string[];
  certificateFile?: string | undefined;
}

/** Undefined if the ResourceManager at this address did not start in this home. */
export function webInHome(address: string, configuration: Configuration): Web | undefined {
  const local = readClusterFile(heddleHome(process.env));
  if (local?.rpc === address) return { sites: [local.web] };
  const published = readPublished(configuration.get(resourceManagerKeys.stateDirectory));
  return published?.rpc === address ? published : undefined;
}

export function configuredSites(address: string, configuration: Configuration): string[] {
  const { pin } = splitTarget(address);
  const addresses = addressesOfManagers(configuration, resourceManagerKeys.webAddress);
  return addresses.map((httpAddress) => siteOf({ httpAddress, pin }));
}

export function printExports(
  { address, token = '' }: Connection,
  { sites, certificateFile }: Web,
  json = false,
  more: Record<string, string> = {},
): void {
  const variables = { HEDDLE_RM: address, HEDDLE_TOKEN: token, ...more };
  // A browser sends a fragment to no server, so the token reaches no log.
  const links = sites.map((site) => `${site}/cluster${token && `#token=${encodeURIComponent(token)}`}`);
  if (json) printJson({ ...variables, HEDDLE_DASHBOARD: links.join() });
  else
    print(
      ...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`),
      ...(certificateFile ? [`# For curl --cacert: ${printable(certificateFile)}`] : []),
      ...links.map((link) => `# Dashboard: ${printable(link)}`),
    );
}
