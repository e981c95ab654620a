import { findConnection, heddleHome } from '../../client/connection.ts';
import { parse } from '../arguments.ts';
import { print, printJson } from '../output.ts';
import { clientCommand, configurationOf, type SessionFlags } from '../session.ts';

const shellWord = (text: string) => (/^[\w.:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export async function run(args: string[]): Promise<undefined> {
  const definition = clientCommand(
    'env',
    'Print the exports that reach the cluster in this home.',
    'eval "$(heddle env)"',
  );
  const { flags } = parse<SessionFlags>(definition, args);
  // Earlier exports are left out, so that running this again replaces them.
  const home = { HEDDLE_HOME: heddleHome(process.env) };
  const { address, token = '' } = findConnection(home, configurationOf(flags));
  const variables = { HEDDLE_RM: address, HEDDLE_TOKEN: token };
  if (flags.json) printJson(variables);
  else print(...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`));
}
