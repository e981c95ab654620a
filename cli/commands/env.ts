import { findConnection, heddleHome, readClusterFile, readPublished } from '../../client/connection.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { addressesOfManagers } from '../../lib/config/managers.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { shellWord } from '../../lib/shell-word.ts';
import { siteOf, splitTarget } from '../../lib/tls/target.ts';
import { parse } from '../arguments.ts';
import { print, printJson } from '../output.ts';
import { clientCommand, configurationOf, type SessionFlags } from '../session.ts';

export async function run(args: string[]): Promise<undefined> {
  const definition = clientCommand(
    'env',
    'Print the exports that reach the cluster in this home, and a link that signs in to its dashboard.',
    'eval "$(heddle env)"',
  );
  const { flags } = parse<SessionFlags>(definition, args);
  // Earlier exports are left out, so that running this again replaces them.
  const home = { HEDDLE_HOME: heddleHome(process.env) };
  const configuration = configurationOf(flags);
  const { address, token = '' } = findConnection(home, configuration);
  const variables = { HEDDLE_RM: address, HEDDLE_TOKEN: token };
  const local = readClusterFile(home.HEDDLE_HOME);
  const published = local ? undefined : readPublished(configuration.get(resourceManagerKeys.stateDirectory));
  const configured = addressesOfManagers(configuration, resourceManagerKeys.webAddress).map((httpAddress) =>
    siteOf({ httpAddress, pin: splitTarget(address).pin }),
  );
  const sites = local ? [local.web] : published?.rpc === address ? published.sites : configured;
  // A browser sends a fragment to no server, so the token reaches no log.
  const links = sites.map((site) => `${site}/cluster${token && `#token=${encodeURIComponent(token)}`}`);
  if (flags.json) printJson({ ...variables, HEDDLE_DASHBOARD: links.join() });
  else
    print(
      ...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`),
      ...(published ? [`# For curl --cacert: ${printable(published.certificateFile)}`] : []),
      ...links.map((link) => `# Dashboard: ${printable(link)}`),
    );
}
