// Starting bash costs more than all the rest of a launch. Most commands only name a program and its arguments, and
// those mean the same to the bash that is already running the launch script.
import type { Variables } from './placeholders.ts';

const REFERENCE = /\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}/g;
const SINGLE_QUOTED = /'[^']*'/.source;
const DOUBLE_QUOTED = /"[^"$`\\]*"/.source;
const QUOTED_OR_PLAIN = new RegExp(`${SINGLE_QUOTED}|${DOUBLE_QUOTED}|[\\w./:@%+=, -]+`, 'g');
/** Its time is spent on every launch, so an outsize command is left to bash. */
const LONGEST_COMMAND = 8192;

/** A new bash acts on these as it starts, or gives them values of its own. */
const READ_AT_START = /^(BASH.*|IFS|POSIXLY_CORRECT|SHLVL|OLDPWD|OPTIND|PS\d|LINENO|S?RANDOM|SECONDS|_)$/;

/**
 * Lines that run `command` without a new bash, if it is simple: words, quotes, and variables that the container has.
 * They fall through if it names no program, so that bash runs the builtin or words the error.
 */
export function runningDirectly(command: string, variables: Variables): string[] {
  if (!isSimple(command, variables)) return [];
  const [, exec, words = ''] = /^ *(exec +)?(.*)$/s.exec(command) ?? [];
  return [
    `set -- ${words}`,
    'case $1 in',
    '  time | -*) ;;',
    ...(exec ? [] : ['  true | false | : | echo) "$@"; exit ;;']),
    '  */*) [[ $1 != *=* && -f $1 && -x $1 ]] && exec "$@" </dev/null ;;',
    // Only a program gets into the table, and only if no builtin has its name.
    '  *) { hash "$1" && hash -t "$1"; } >/dev/null 2>&1 && exec "$@" </dev/null ;;',
    'esac',
    'set -- "$BASH"',
  ];
}

function isSimple(command: string, variables: Variables): boolean {
  if (command.length > LONGEST_COMMAND || !variables.has('PATH')) return false;
  for (const name of variables.keys()) if (READ_AT_START.test(name)) return false;
  const known = (reference: string, bare?: string, braced = '') => (variables.has(bare ?? braced) ? '_' : reference);
  return command.replace(REFERENCE, known).replace(QUOTED_OR_PLAIN, '') === '';
}
