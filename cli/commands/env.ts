import { findConnection, heddleHome } from '../../client/connection.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { command, parse, withDefinitions } from '../arguments.ts';
import { print, printJson } from '../output.ts';

interface Flags {
  define?: Record<string, string>;
  json?: boolean;
}

const shellWord = (text: string) => (/^[\w.:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export async function run(args: string[]): Promise<undefined> {
  const definition = command('env', 'Print the exports that reach the cluster in this home.', 'eval "$(heddle env)"');
  const { flags } = parse<Flags>(withDefinitions(definition).option('--json', 'print them as one object'), args);
  // Earlier exports are left out, so that running this again replaces them.
  const home = { HEDDLE_HOME: heddleHome(process.env) };
  const { address, token = '' } = findConnection(home, Configuration.of(flags.define ?? {}));
  const variables = { HEDDLE_RM: address, HEDDLE_TOKEN: token };
  if (flags.json) printJson(variables);
  else print(...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`));
}
