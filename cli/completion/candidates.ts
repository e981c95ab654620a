// What may come next on a command line. Flags are read from the command's own help, so they are always the real ones.
import { spawnSync } from 'node:child_process';
import { asksForHelp, COMMANDS, commandNamed } from '../command-list.ts';

export interface Candidate {
  word: string;
  about: string;
}

/** An entry of the help: its terms, then its description, which may wrap. */
const ENTRY = /^ {2}(\S.*?)(?: {2,}(.*(?:\n {4,}.*)*))?$/gm;

/** `words` follow `heddle`, and the last is the one being typed. */
export function candidates(words: readonly string[]): Candidate[] {
  const [first = '', ...args] = words;
  const typed = words.at(-1) ?? '';
  const all = args.length === 0 || asksForHelp(first) ? commands() : withinCommand(first, args.slice(0, -1), typed);
  return all.filter(({ word }) => word.startsWith(typed));
}

const commands = (): Candidate[] => Object.entries(COMMANDS).map(([word, about]) => ({ word, about }));

function withinCommand(first: string, earlier: string[], typed: string): Candidate[] {
  const name = commandNamed(first);
  if (!name) return [];
  // Each program of `jar` has its own flags.
  const entries = helpEntries([name, ...(name === 'jar' ? earlier.slice(0, 2) : [])]);
  const previous = withOneDash(earlier.at(-1) ?? '');
  const awaiting = entries.find(({ flags, takesValue }) => takesValue && flags.map(withOneDash).includes(previous));
  if (awaiting) return choicesIn(awaiting.about);
  if (!typed.startsWith('-')) return entries.flatMap(({ flags, about }) => (flags.length ? [] : choicesIn(about)));
  const spelled = (flag: string) => (typed.startsWith('--') ? flag : withOneDash(flag));
  return entries.flatMap(({ flags, about }) => flags.map((flag) => ({ word: spelled(flag), about })));
}

const withOneDash = (flag: string): string => flag.replace(/^--/, '-');

function helpEntries(command: string[]) {
  const { stdout } = spawnSync(process.execPath, [process.argv[1] ?? '', ...command, '-help'], { encoding: 'utf8' });
  return [...stdout.matchAll(ENTRY)].map(([, terms = '', about = '']) => ({
    flags: terms.startsWith('-') ? (terms.match(/(?<=^|, )-[\w-]+/g) ?? []) : [],
    takesValue: terms.includes('<'),
    about: about.replace(/\s+/g, ' '),
  }));
}

function choicesIn(about: string): Candidate[] {
  const [, choices = ''] = /(?:choices|one of): ([^;)]*)/.exec(about) ?? [];
  return (choices.match(/[\w-]+/g) ?? []).map((word) => ({ word, about: '' }));
}
