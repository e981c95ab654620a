// YARN's placeholders. YARN replaces every `{{` and `}}`, which breaks JSON and awk; here only `{{NAME}}` counts.
import { quotingOf, spliced } from './quoting.ts';

export type Variables = ReadonlyMap<string, string>;

const IN_COMMAND = /<LOG_DIR>|<CPS>|\{\{([A-Za-z_]\w*)\}\}/g;
const IN_VALUE = /<LOG_DIR>|<CPS>|\\\$|\{\{([A-Za-z_]\w*)\}\}|\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)/g;

/** Other variables split into words, as `{{JAVA_OPTS}}` must. */
export const PATH_VARIABLES = new Set(['PWD', 'HOME', 'LOCAL_DIRS', 'LOCAL_USER_DIRS', 'LOG_DIRS']);

/** Variables stay references, so that no secret appears in a process's arguments. */
export function expandCommand(command: string, logDirectory: string, variables: Variables): string {
  if (command.search(IN_COMMAND) < 0) return command;
  const quotingAt = quotingOf(command);
  return command.replace(IN_COMMAND, (placeholder, name: string | undefined, index: number) => {
    const quoting = quotingAt[index] ?? 'none';
    if (name === undefined) return placeholder === '<CPS>' ? ':' : spliced(logDirectory, quoting);
    // In '{{print}}' the braces are awk's.
    if (quoting === 'single') return variables.has(name) ? `'"\${${name}}"'` : placeholder;
    return quoting === 'none' && PATH_VARIABLES.has(name) ? `"\${${name}}"` : `\${${name}}`;
  });
}

/** Values may refer to each other in any order. One that refers to itself gets its value in `known`. */
export function expandValues(given: Variables, logDirectory: string, known: Variables): Variables {
  const expanded = new Map<string, string>();
  const begun = new Set<string>();
  const lookUp = (name: string): string => {
    const value = given.get(name);
    if (value === undefined || begun.has(name)) return expanded.get(name) ?? known.get(name) ?? '';
    begun.add(name);
    const result = value.replace(IN_VALUE, (match, braced?: string, curly?: string, bare?: string) => {
      const reference = braced ?? curly ?? bare;
      if (reference !== undefined) return lookUp(reference);
      return match === '<LOG_DIR>' ? logDirectory : match === '<CPS>' ? ':' : '$';
    });
    expanded.set(name, result);
    return result;
  };
  for (const name of given.keys()) lookUp(name);
  return expanded;
}
