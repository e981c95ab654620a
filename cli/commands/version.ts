import manifest from '../../package.json' with { type: 'json' };
import { command, parse } from '../arguments.ts';
import { print, printJson } from '../output.ts';

export async function run(args: string[]): Promise<undefined> {
  const definition = command('version', "Prints Heddle's version.", 'heddle version').option('--json', 'as JSON');
  if (parse<{ json?: boolean }>(definition, args).flags.json) printJson({ version: manifest.version });
  else print(`Heddle ${manifest.version}`);
}
