import { Argument } from 'commander';
import { command, parse } from '../arguments.ts';
import { candidates } from '../completion/candidates.ts';
import { SCRIPTS } from '../completion/scripts.ts';
import { print } from '../output.ts';

/** How the scripts ask what may follow: the words after `heddle` come next, and the last is the one being typed. */
const QUERY = '--after';

export async function run(args: string[]): Promise<undefined> {
  if (args[0] === QUERY) {
    for (const { word, about } of candidates(args.slice(1))) print(`${word}\t${about}`);
    return;
  }
  const definition = command(
    'completion',
    "Print a script that completes Heddle's commands and flags.",
    'source <(heddle completion bash)',
  ).addArgument(new Argument('<shell>', 'yours').choices(Object.keys(SCRIPTS)));
  print(SCRIPTS[parse(definition, args).operands[0] as keyof typeof SCRIPTS]);
}
