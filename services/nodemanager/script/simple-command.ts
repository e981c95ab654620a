// Starting bash costs more than all the rest of a launch. Most commands only name a program and its arguments, and
// those mean the same to the bash that is already running the launch script.
import type { Variables } from './placeholders.ts';

const REFERENCE = /\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}/g;
const SINGLE_QUOTED = /'[^']*'/.source;
const DOUBLE_QUOTED = /"[^"$`\\]*"/.source;
const QUOTED_OR_PLAIN = new RegExp(`${SINGLE_QUOTED}|${DOUBLE_QUOTED}|[\\w./:@%+=, -]+`, 'g');
/** Its time is spent on every launch, so an outsize command is left to bash. */
const LONGEST_COMMAND = 8192;

/** Bash treats these one way when it inherits them, and another when a script sets them. */
const SPECIAL_TO_BASH =
  /^(BASH.*|IFS|POSIXLY_CORRECT|(GLOB|EXEC)IGNORE|GLOBSORT|SHLVL|OLDPWD|OPTIND|OPTERR|PS\d|LINENO|S?RANDOM|SECONDS|_)$/;
const RELATIVE_ENTRY = /(^|:)(?!\/)/;

/**
 * Lines that run `command` without a new bash, if it is simple: words, quotes, and variables that the container has.
 * They fall through if it names no program, so that bash runs the builtin or words the error. So they do for a relative
 * path, which `exec` would make absolute in a script's $0.
 */
export function runningDirectly(command: string, variables: Variables): string[] {
  if (!isSimple(command, variables)) return [];
  const [, exec, words = ''] = /^ *(exec +)?(.*)$/s.exec(command) ?? [];
  // Bash tells a program its path in $_, unless the command says `exec`.
  const running = (path: string) => `${exec ? '' : `_=${path} `}exec "$@" </dev/null`;
  return [
    `set -- ${words}`,
    'case $1 in',
    '  time | -*) ;;',
    ...(exec ? [] : ['  true | false | : | echo) "$@"; exit ;;']),
    `  */*) [[ $1 == /* && -f $1 && -x $1 ]] && ${running('$1')} ;;`,
    // Only a program gets into the table, and only if no builtin has its name. Setting PATH emptied it.
    `  *) { hash "$1" && hash -t "$1"; } >/dev/null 2>&1 && ${running(`\${BASH_CMDS[*]}`)} ;;`,
    'esac',
    'set -- "$BASH"',
  ];
}

function isSimple(command: string, variables: Variables): boolean {
  if (command.length > LONGEST_COMMAND || RELATIVE_ENTRY.test(variables.get('PATH') ?? '')) return false;
  for (const name of variables.keys()) if (SPECIAL_TO_BASH.test(name)) return false;
  const known = (reference: string, bare?: string, braced = '') => (variables.has(bare ?? braced) ? '_' : reference);
  return command.replace(REFERENCE, known).replace(QUOTED_OR_PLAIN, '') === '';
}
